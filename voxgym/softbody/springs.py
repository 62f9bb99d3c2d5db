"""Spring forces, their integration, and the strain limit. Arrays end with the worlds of a tile."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.softbody.arrays import (
    TINY,
    dot,
    elementwise,
    greater,
    inverse_length,
    kernel,
    lesser,
    rows,
    total,
)
from voxgym.softbody.constants import (
    DRAG,
    PLANE_FRICTION,
    PLANE_STIFFNESS,
    REST_LENGTH_PULL,
    SLIP,
    STRAIN_BAND,
    STRAIN_GAIN,
    SUBSTEP,
)
from voxgym.softbody.layout import Layout
from voxgym.softbody.scene import Matter

Vectors = tuple[Array, Array]
"""The x and the y components, each `[slots, worlds]`."""


class Surroundings(NamedTuple):
    """What acts on every point for a whole step."""

    weight: Array  # [2, slots, worlds], gravity and the external force
    friction: Array  # [worlds]
    plane: Array  # [worlds], the height of the endless plane


@kernel
def rest_lengths(layout: Layout, x: Vectors, goals: Array) -> Array:
    """Each spring's rest length, which goes only a little way to its goal."""
    length = _length(_spans(layout, x))
    return length + REST_LENGTH_PULL * (goals - length)


def integrate(
    layout: Layout,
    matter: Matter,
    surroundings: Surroundings,
    x: Vectors,
    v: Vectors,
    rest: Array,
    contacts: Vectors,
) -> tuple[Vectors, Vectors]:
    """One Runge-Kutta step. Fixed points move within its stages, and only their last increment is dropped."""
    h = SUBSTEP

    def kicked(duration: float, x_stage: Vectors, v_stage: Vectors) -> Vectors:
        forces = _pulls(layout, x_stage, _tensions(layout, x_stage, matter.stiffness, rest), contacts)
        return _kick(layout, matter.welds, surroundings, v, duration, forces, x_stage[1], v_stage)

    v2 = kicked(h / 2, x, v)
    v3 = kicked(h / 2, _drift(x, h / 2, v), v2)
    v4 = kicked(h, _drift(x, h / 2, v2), v3)
    v5 = kicked(h / 2, _drift(x, h, v3), v4)
    return _combine(matter.free, x, (v, v2, v3, v4, v5))


def limit_strain(layout: Layout, matter: Matter, x: Vectors) -> Array:
    """Moves the ends of all overstretched or crushed springs at once. Returns `[2, slots, worlds]`."""
    moves = _pulls(layout, x, _excess_strain(layout, x, matter.stiffness), (None, None))
    return _move(layout, matter.welds, matter.free, x, moves)


def excess(spans: Array | Vectors, natural_length: Array | float, band: float) -> Array:
    """The share of each spring's length that lies outside its band; negative if it is too short."""
    slack = natural_length * inverse_length(spans)
    share: Array = 1 - lesser(greater((1 - band) * slack, 1), (1 + band) * slack)
    return share


def _spans(layout: Layout, x: Vectors) -> Vectors:
    first, second = layout.spring_ends
    return rows(x[0], second) - rows(x[0], first), rows(x[1], second) - rows(x[1], first)


def _length(spans: Vectors) -> Array:
    return jnp.sqrt(dot(spans, spans) + TINY)


def _welded(layout: Layout, welds: Array, pulls: Array) -> Array:
    """Gives each slot the sum of `_pulls_along` over all the slots of its point."""
    ranks = layout.incidence.ranks
    others = [welds[k] * rows(pulls, ranks[twins]) for k, twins in enumerate(layout.twins)]
    welded: Array = rows(pulls, ranks) + total(others)
    return welded


@kernel
def _tensions(layout: Layout, x: Vectors, stiffness: Array, rest: Array) -> Array:
    """Each spring's force over its length."""
    spans = _spans(layout, x)
    if rest.dtype == np.float64:
        # Slower, but exactly zero at rest. A falling object then keeps its x to the last bit, as the
        # original's does, and meets the edge of a voxel in the same way.
        return (_length(spans) - rest) * stiffness / _length(spans)
    tensions: Array = stiffness * (1 - rest * inverse_length(spans))
    return tensions


@kernel
def _excess_strain(layout: Layout, x: Vectors, stiffness: Array) -> Array:
    natural = jnp.asarray(layout.natural_lengths[:, None], stiffness.dtype)
    return jnp.where(stiffness > 0, STRAIN_GAIN * excess(_spans(layout, x), natural, STRAIN_BAND), 0)


def _pulls(layout: Layout, x: Vectors, tensions: Array, others: Vectors | tuple[None, None]) -> Vectors:
    return _pulls_along(layout, x[0], tensions, others[0]), _pulls_along(layout, x[1], tensions, others[1])


@kernel
def _pulls_along(layout: Layout, x: Array, tensions: Array, others: Array | None) -> Array:
    """In the order of `Incidence.ranks`. Slots gather from springs far faster than springs scatter."""
    sums = []
    for slots, *table in layout.incidence.groups:
        pulls = [
            rows(tensions, springs) * (rows(x, ends) - rows(x, slots))
            for springs, ends in zip(*table, strict=True)
        ]
        sums.append(total(pulls if others is None else [*pulls, rows(others, slots)]))
    return jnp.concatenate(sums)


@kernel
def _kick(
    layout: Layout,
    welds: Array,
    surroundings: Surroundings,
    start: Vectors,
    duration: float,
    forces: Vectors,
    y: Array,
    v: Vectors,
) -> Vectors:
    """The velocities `duration` after `start`, under the acceleration of one stage."""
    depth = surroundings.plane[None] - y
    support = jnp.where(depth > 0, PLANE_STIFFNESS * depth, 0)
    drag = -PLANE_FRICTION * surroundings.friction[None] * support * jnp.tanh(SLIP * support * v[0])

    def along(axis: int, from_plane: Array) -> Array:
        force = _welded(layout, welds, forces[axis]) + surroundings.weight[axis] + from_plane
        return start[axis] + duration * (force - DRAG * v[axis])

    return along(0, drag), along(1, support)


@elementwise
def _drift(x: Vectors, duration: float, v: Vectors) -> Vectors:
    return x[0] + duration * v[0], x[1] + duration * v[1]


@elementwise
def _combine(free: Array, x: Vectors, stages: tuple[Vectors, ...]) -> tuple[Vectors, Vectors]:
    def along(axis: int) -> Vectors:
        v, v2, v3, v4, v5 = (stage[axis] for stage in stages)
        moved = x[axis] + free * (SUBSTEP / 6 * (v + 2 * (v2 + v3) + v4))
        return moved, free * (v + ((v2 - v) + 2 * (v3 - v) + (v4 - v) + (v5 - v)) * (1 / 3))

    (new_x, new_vx), (new_y, new_vy) = along(0), along(1)
    return (new_x, new_y), (new_vx, new_vy)


@kernel
def _move(layout: Layout, welds: Array, free: Array, x: Vectors, moves: Vectors) -> Array:
    return jnp.stack([x[axis] + free * _welded(layout, welds, moves[axis]) for axis in range(2)])
