"""The limit on the sides of rigid voxels. Its order matters, so it runs in rounds of voxels that commute."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym.softbody.arrays import kernel, rows, take
from voxgym.softbody.constants import RIGID_BAND, RIGID_GAIN, VOXEL
from voxgym.softbody.layout import Indices, Layout
from voxgym.softbody.mesh import Ints, Mesh
from voxgym.softbody.scene import Matter
from voxgym.softbody.springs import Vectors, excess
from voxgym.worlds import RIGID


class Job(NamedTuple):
    """Four slots, and which of the sides between them to limit, in turn."""

    slots: list[int]
    sides: int


def rigid_jobs(mesh: Mesh, slot_of_point: Ints) -> list[Job]:
    jobs = []
    rigid = mesh.types == RIGID
    for corners, ends in zip(mesh.corners[rigid], mesh.spring_ends()[mesh.sides[rigid]], strict=True):
        if np.isin(ends, corners).all():
            jobs.append(Job(slot_of_point[corners].tolist(), 0b1111))
        else:  # beside a cut link, a side's spring can end on a neighbour's point
            jobs += [Job(slot_of_point[side].tolist() * 2, 0b1) for side in ends]
    return jobs


def schedule(jobs: Sequence[Job], lanes: int) -> list[list[Job]]:
    """Rounds of at most `lanes` jobs, with each job after all earlier ones that share a slot with it."""
    rounds: list[list[Job]] = []
    ready: dict[int, int] = {}
    for job in jobs:
        turn = max(ready.get(slot, 0) for slot in job.slots)
        while turn < len(rounds) and len(rounds[turn]) == lanes:
            turn += 1
        if turn == len(rounds):
            rounds.append([])
        rounds[turn].append(job)
        ready |= dict.fromkeys(job.slots, turn + 1)
    return rounds


def as_tables(rounds: Sequence[Sequence[Job]], length: int) -> tuple[Indices, Indices]:
    """`Matter.rigid_slots` and `Matter.rigid_sides`, padded with idle jobs."""
    lanes = max(map(len, rounds), default=1)
    slots, sides = np.zeros((length, 4, lanes), np.int32), np.zeros((length, lanes), np.int32)
    for turn, jobs in enumerate(rounds):
        for lane, job in enumerate(jobs):
            slots[turn, :, lane], sides[turn, lane] = job
    return slots, sides


def rounds_in_use(matter: Matter) -> Array:
    turns = jnp.arange(1, len(matter.rigid_sides) + 1, dtype=jnp.int32)
    return jnp.where(matter.rigid_sides.any(axis=(1, 2)), turns, 0).max()


def limit_rigid_sides(layout: Layout, matter: Matter, x: Array, rounds: Array | int) -> Vectors:
    """Takes `[2, slots, worlds]` positions. As in the original, even fixed ends move."""

    def play(turn: Array, flat: Array) -> Array:
        places, sides = _jobs(matter.rigid_slots, matter.rigid_sides, turn)
        corners = _corners(flat, places)
        moves: list[Array] = []
        for _ in range(4):
            moves.append(_limit_next_side(corners, sides, moves))
        places, changes = _changes(flat, places, moves)
        return flat.at[places].add(changes, mode="promise_in_bounds", wrap_negative_indices=False)

    return _follow_welds(layout, matter.welds, lax.fori_loop(0, rounds, play, x.ravel()).reshape(x.shape))


@kernel
def _jobs(slots: Array, sides: Array, turn: Array) -> tuple[Array, Array]:
    worlds = slots.shape[-1]
    places = take(slots, turn) * worlds + jnp.arange(worlds, dtype=jnp.int32)[None, None]
    return places.reshape(4, -1), take(sides, turn).ravel()


@kernel
def _corners(flat: Array, places: Array) -> Array:
    corners: Array = take(flat, _both_axes(flat, places))
    return corners


@kernel
def _limit_next_side(corners: Array, sides: Array, earlier: list[Array]) -> Array:
    """How far the next side's first end moves. Its second end moves back by as much."""
    side = len(earlier)
    span = corners[:, (side + 1) % 4] - corners[:, side]
    if side > 0:
        span += earlier[-1]
    if side == 3:
        span += earlier[0]
    share = jnp.where(sides >> side & 1 != 0, RIGID_GAIN * excess(span, VOXEL, RIGID_BAND), 0)
    return share[None] * span


@kernel
def _changes(flat: Array, places: Array, moves: list[Array]) -> tuple[Array, Array]:
    changes = jnp.stack([moves[corner] - moves[corner - 1] for corner in range(4)], axis=1)
    return _both_axes(flat, places).ravel(), changes.ravel()


def _both_axes(flat: Array, places: Array) -> Array:
    return places[None] + len(flat) // 2 * jnp.arange(2, dtype=jnp.int32)[:, None, None]


@kernel
def _follow_welds(layout: Layout, welds: Array, x: Array) -> Vectors:
    """The jobs moved only the first slot of each point."""

    def along(axis: int) -> Array:
        followed = x[axis]
        for k in reversed(range(len(layout.twins))):
            earlier = np.minimum(layout.twins[k], np.arange(layout.num_slots, dtype=np.int32))
            followed = jnp.where(welds[k] > 0, rows(x[axis], earlier), followed)
        return followed

    return along(0), along(1)
