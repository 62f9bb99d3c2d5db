"""One step of a tile of worlds: thirty substeps, each in the original's seven stages."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym.softbody.arrays import greater, kernel
from voxgym.softbody.constants import SUBSTEP, SUBSTEPS, VOXEL
from voxgym.softbody.contact_search import WIDEST_BOX, Boxes, Whereabouts, voxel_boxes
from voxgym.softbody.contacts import contacts
from voxgym.softbody.layout import Layout
from voxgym.softbody.rigid import rigid_limit
from voxgym.softbody.scene import Matter, Physics
from voxgym.softbody.self_collision import self_collides
from voxgym.softbody.springs import Surroundings, Vectors, integrate, limit_strain, rest_lengths
from voxgym.softbody.terrain import Terrain


class Slots(NamedTuple):
    x: Vectors  # positions
    v: Vectors  # the integrator's velocities
    u: Vectors  # measured velocities


class Inputs(NamedTuple):
    """What a step has gradients for."""

    slots: Slots
    goals: Array  # f[springs], the length that each is drawn to
    physics: Physics


class Context(NamedTuple):
    """The rest of one world."""

    matter: Matter
    whereabouts: Whereabouts
    untouched: Array  # bool[]


class Faults(NamedTuple):
    self_collision: Array  # bool[]
    torn: Array  # bool[], a voxel grew too large for the search of the terrain


def play_step(
    layout: Layout, terrain: Terrain, context: Context, inputs: Inputs, *, reversible: bool = False
) -> tuple[Slots, Faults]:
    """Every array but the terrain ends with the worlds. Only a `reversible` step has gradients."""
    physics, whereabouts = inputs.physics, context.whereabouts
    matter = context.matter._replace(stiffness=context.matter.stiffness * physics.stiffness[None])
    surroundings = _surroundings(layout, physics, whereabouts)
    limit_rigid_sides = rigid_limit(layout, matter, fixed_count=reversible)

    def substep(number: Array, carry: tuple[Slots, Array, Array]) -> tuple[Slots, Array, Array]:
        (x, v, u), collided, widest = carry
        boxes = voxel_boxes(layout, lax.stop_gradient(x))
        at_rest = context.untouched & (number == 0)
        pushes = contacts(layout, matter, terrain, whereabouts, boxes, x, u, physics.friction, at_rest)
        rest = rest_lengths(layout, x, inputs.goals)
        moved, v = integrate(layout, matter, surroundings, x, v, rest, pushes)
        moved = limit_rigid_sides(limit_strain(layout, matter, moved))
        u = _measured_velocities(x, moved)
        collided |= self_collides(layout, matter.surface, boxes)
        return Slots(moved, v, u), collided, _widest(widest, boxes)

    start = (
        inputs.slots,
        jnp.zeros_like(context.untouched),
        jnp.zeros(matter.surface.shape, matter.free.dtype),
    )
    body = jax.checkpoint(substep) if reversible else substep
    slots, collided, widest = lax.fori_loop(0, SUBSTEPS, body, start)
    return slots, Faults(collided, ((widest > WIDEST_BOX) & (matter.surface != 0)).any(axis=0))


def _surroundings(layout: Layout, physics: Physics, whereabouts: Whereabouts) -> Surroundings:
    on_robot = (np.arange(layout.num_slots) < layout.num_robot_slots)[None, :, None]
    gravity = jnp.stack([jnp.zeros_like(physics.gravity), -physics.gravity])
    weight = gravity[:, None] + jnp.where(on_robot, physics.force[:, None], 0)
    return Surroundings(weight, physics.friction, -VOXEL * whereabouts.origin[1].astype(weight.dtype))


@kernel
def _measured_velocities(before: Vectors, after: Vectors) -> Vectors:
    return (after[0] - before[0]) * (1 / SUBSTEP), (after[1] - before[1]) * (1 / SUBSTEP)


@kernel
def _widest(widest: Array, boxes: Boxes) -> Array:
    wider: Array = greater(greater(boxes.high[0] - boxes.low[0], boxes.high[1] - boxes.low[1]), widest)
    return wider
