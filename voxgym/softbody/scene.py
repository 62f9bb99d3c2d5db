"""What a step reads and writes: the compiled scene, the physical parameters and the motion.

A *point* is a mass, in Evolution Gym's order: the robot's first, then the scenery's. Inside a step each
point has one or more *slots*; see `layout`. Shapes below are those of one world.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import jax
import numpy as np

from voxgym.softbody.arrays import AnyArray
from voxgym.softbody.constants import GRAVITY
from voxgym.softbody.layout import Layout
from voxgym.softbody.terrain import Terrain


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Physics:
    """Parameters that may differ from world to world, and from step to step, within one program.

    Attributes:
        gravity: the downward acceleration.
        friction: multiplies all friction.
        stiffness: multiplies that of all springs. Much above 1, the integrator is unstable.
        force: `(x, y)`, acts on each of the robot's points, whose mass is 1.
    """

    gravity: Any = GRAVITY
    friction: Any = 1.0
    stiffness: Any = 1.0
    force: Any = (0.0, 0.0)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return replace(self, **changes)


class Matter(NamedTuple):
    """What the slots, springs and voxels of a layout hold."""

    stiffness: AnyArray  # f[springs], zero where the body has none
    free: AnyArray  # f[slots], 0 where fixed or unused, else 1
    welds: AnyArray  # f[twins, slots], 1 where a slot and that twin are one point
    surface: AnyArray  # i32[voxels], bit k for a side k with no link
    may_touch: AnyArray  # `all_pairs.may_touch` for few voxels, else `near_pairs.shared_corners`
    rigid_slots: AnyArray  # i32[rounds, 4, 1], the corners of the robot's rigid voxels
    rigid_sides: AnyArray  # i32[rounds, 1], bit k where side k is to be limited
    first_contacts: AnyArray  # f[2, slots], the contact forces at rest, found in float64


class Frame(NamedTuple):
    """An object's points at rest, against which its orientation is measured."""

    directions: AnyArray  # f[2, points], unit vectors from the centre
    radii: AnyArray  # f[points]
    can_mirror: AnyArray  # bool[], false if a point lies exactly on the centre
    first_orientation: AnyArray  # f[], which rounding keeps from being zero


class Body(NamedTuple):
    """All that depends on the robot's body. In a population, each array gains a first axis."""

    matter: Matter
    drivers: AnyArray  # i32[2, robot's springs], two actions to average, or -1
    point_of_slot: AnyArray  # i32[slots]
    slot_of_point: AnyArray  # i32[points]
    types: AnyArray  # i32[simulated voxels]
    positions: AnyArray  # f[2, robot's points], at rest, from `Scene.origin`
    frame: Frame
    num_points: AnyArray  # i32[], the robot's, less the padding
    num_actions: AnyArray  # i32[]


class Scene(NamedTuple):
    """A compiled world, in one or more arrangements of the same objects."""

    layout: Layout
    body: Body
    terrain: Terrain
    scenery: AnyArray  # f[arrangements, 2, scenery's points], at rest, from `origin`
    frames: dict[str, Frame]  # of the tracked objects, with a first axis of arrangements
    origin: AnyArray  # i32[2], the first `Motion.origin`

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self.scenery.dtype
        return dtype


class Motion(NamedTuple):
    """Where every point is, and how it moves. In float32 the origin follows the robot, to keep precision."""

    positions: AnyArray  # f[2, points], from the origin
    velocities: AnyArray  # f[2, points], the integrator's
    measured_velocities: AnyArray  # f[2, points], the last substep's displacement over its duration
    origin: AnyArray  # i32[2], in voxels
    arrangement: AnyArray  # i32[]
    untouched: AnyArray  # bool[], whether no step has been played
