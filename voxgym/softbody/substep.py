"""One step of a tile of worlds: thirty substeps, each in the original's seven stages."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym.softbody.all_pairs import AllPairs, has_few_voxels
from voxgym.softbody.arrays import elementwise, greater
from voxgym.softbody.boxes import Boxes, voxel_boxes
from voxgym.softbody.constants import SUBSTEP, SUBSTEPS, VOXEL
from voxgym.softbody.contact_pairs import Moving
from voxgym.softbody.contact_search import WIDEST_BOX, Whereabouts
from voxgym.softbody.contacts import contacts
from voxgym.softbody.layout import Layout
from voxgym.softbody.near_pairs import NearPairs
from voxgym.softbody.neighbours import Neighbours, outdated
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


class _Progress(NamedTuple):
    number: Array  # i32[], of the next substep
    slots: Slots
    collided: Array  # bool[worlds]
    widest: Array  # f[voxels, worlds], the longest side that each box has had


def play_step(
    layout: Layout, terrain: Terrain, context: Context, inputs: Inputs, *, reversible: bool = False
) -> tuple[Slots, Faults]:
    """Every array but the terrain ends with the worlds. Only a `reversible` step has gradients."""
    physics, whereabouts = inputs.physics, context.whereabouts
    matter = context.matter._replace(stiffness=context.matter.stiffness * physics.stiffness[None])
    surroundings = _surroundings(layout, physics, whereabouts)
    limit_rigid_sides = rigid_limit(layout, matter, fixed_count=reversible)
    few = has_few_voxels(layout)

    def neighbours_at(progress: _Progress) -> Neighbours:
        if few:
            return Neighbours.all_distant(layout)
        return Neighbours.of(layout, matter.surface, lax.stop_gradient(progress.slots.x))

    def substep(neighbours: Neighbours, progress: _Progress) -> _Progress:
        number, (x, v, u), collided, widest = progress
        boxes = voxel_boxes(layout, lax.stop_gradient(x))
        at_rest = context.untouched & (number == 0)
        candidates = AllPairs(matter.may_touch) if few else NearPairs(matter.may_touch, neighbours)
        moving = Moving(x, u, physics.friction)
        pushes = contacts(layout, matter, terrain, whereabouts, candidates, boxes, moving, at_rest)
        rest = rest_lengths(layout, x, inputs.goals)
        moved, v = integrate(layout, matter, surroundings, x, v, rest, pushes)
        moved = limit_rigid_sides(limit_strain(layout, matter, moved))
        u = _measured_velocities(x, moved)
        collided |= self_collides(layout, matter.surface, boxes, neighbours)
        return _Progress(number + 1, Slots(moved, v, u), collided, _widest(widest, boxes))

    def with_new_list(_: Array, progress: _Progress) -> _Progress:
        return substep(neighbours_at(progress), progress)

    def until_outdated(progress: _Progress) -> _Progress:
        neighbours = neighbours_at(progress)
        return lax.while_loop(
            lambda now: (now.number < SUBSTEPS) & ~outdated(progress.slots.x, now.slots.x),
            lambda now: substep(neighbours, now),
            progress,
        )

    nothing = jnp.zeros(matter.surface.shape, matter.free.dtype)
    start = _Progress(jnp.int32(0), inputs.slots, jnp.zeros_like(context.untouched), nothing)
    if few or reversible:  # JAX cannot reverse a loop of unknown length
        body = jax.checkpoint(with_new_list) if reversible else with_new_list
        end = lax.fori_loop(0, SUBSTEPS, body, start)
    else:
        end = lax.while_loop(lambda now: now.number < SUBSTEPS, until_outdated, start)
    _, slots, collided, widest = end
    return slots, Faults(collided, ((widest > WIDEST_BOX) & (matter.surface != 0)).any(axis=0))


def _surroundings(layout: Layout, physics: Physics, whereabouts: Whereabouts) -> Surroundings:
    on_robot = (np.arange(layout.num_slots) < layout.num_robot_slots)[None, :, None]
    gravity = jnp.stack([jnp.zeros_like(physics.gravity), -physics.gravity])
    weight = gravity[:, None] + jnp.where(on_robot, physics.force[:, None], 0)
    return Surroundings(weight, physics.friction, -VOXEL * whereabouts.origin[1].astype(weight.dtype))


@elementwise
def _measured_velocities(before: Vectors, after: Vectors) -> Vectors:
    return (after[0] - before[0]) * (1 / SUBSTEP), (after[1] - before[1]) * (1 / SUBSTEP)


@elementwise
def _widest(widest: Array, boxes: Boxes) -> Array:
    wider: Array = greater(greater(boxes.high[0] - boxes.low[0], boxes.high[1] - boxes.low[1]), widest)
    return wider
