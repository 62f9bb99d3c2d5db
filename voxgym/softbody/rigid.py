"""The limit on the sides of rigid voxels. Its order matters, so it runs in rounds of voxels that commute."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym.softbody.arrays import AnyArray, kernel, rows, take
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


def shortest_schedule(jobs: Sequence[Job]) -> list[list[Job]]:
    """The fewest rounds, in the fewest lanes."""
    fewest = len(_schedule(jobs, len(jobs)))
    lanes = len(jobs) // max(1, fewest)
    while len(rounds := _schedule(jobs, lanes)) > fewest:
        lanes += 1
    return rounds


def _schedule(jobs: Sequence[Job], lanes: int) -> list[list[Job]]:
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


def as_tables(rounds: Sequence[Sequence[Job]], length: int = 0) -> tuple[Indices, Indices]:
    """`Matter.rigid_slots` and `Matter.rigid_sides`, padded with idle jobs."""
    length, lanes = max(length, len(rounds)), max(map(len, rounds), default=1)
    slots, sides = np.zeros((length, 4, lanes), np.int32), np.zeros((length, lanes), np.int32)
    for turn, jobs in enumerate(rounds):
        for lane, job in enumerate(jobs):
            slots[turn, :, lane], sides[turn, lane] = job
    return slots, sides


class Rounds(NamedTuple):
    """Jobs, ready to play on a table of positions with x above y."""

    places: Array  # i32[rounds, 2, 4, lanes], rows of the table
    gains: Array  # f[rounds, 4, lanes], zero for a side that is left alone

    @classmethod
    def of(cls, places: AnyArray, sides: AnyArray, half: int, dtype: np.dtype[Any]) -> Self:
        places = places[:, None] + np.array([0, half], np.int32)[None, :, None, None]
        limited = sides[:, None] >> np.arange(4, dtype=np.int32)[None, :, None] & 1
        return cls(places, RIGID_GAIN * limited.astype(dtype))

    def play(self, table: Array, count: Array | int) -> Array:
        def one_round(turn: Array, table: Array) -> Array:
            places, gains = _pick(self, turn)
            changes = _changes(take(table, places), gains).reshape(-1, *table.shape[1:])
            return table.at[places.ravel()].add(
                changes, mode="promise_in_bounds", wrap_negative_indices=False
            )

        played: Array = lax.fori_loop(0, count, one_round, table)
        return played


def rigid_limit(layout: Layout, matter: Matter, *, fixed_count: bool) -> Callable[[Array], Vectors]:
    """The limit for a tile, from `[2, slots, worlds]` positions. As in the original, even fixed ends move."""
    length, (slots, worlds), dtype = len(matter.rigid_sides), matter.free.shape, matter.free.dtype
    places = matter.rigid_slots[:, :, 0] * worlds + np.arange(worlds, dtype=np.int32)[None, None]
    robots = Rounds.of(places, matter.rigid_sides[:, 0], slots * worlds, dtype)
    count = length if fixed_count else matter.rigid_sides.any(axis=(1, 2)).sum(dtype=jnp.int32)
    # The scenery's jobs are the same in every world, and so move whole rows.
    scenery = Rounds.of(layout.rigid_slots, layout.rigid_sides, slots, dtype)

    def limit(x: Array) -> Vectors:
        table = robots.play(x.ravel(), count).reshape(-1, worlds)
        if len(scenery.places):
            table = scenery.play(table, len(scenery.places))
        return _follow_welds(layout, matter.welds, table.reshape(x.shape))

    return limit


@kernel
def _pick(rounds: Rounds, turn: Array) -> tuple[Array, Array]:
    return take(rounds.places, turn), take(rounds.gains, turn)


@kernel
def _changes(corners: Array, gains: Array) -> Array:
    """Limits each side in turn. Its first end moves along it, and its second end moves back by as much."""
    gains = jnp.expand_dims(gains, range(2, corners.ndim - 1))
    moves: list[Array] = []
    for side in range(4):
        span = corners[:, (side + 1) % 4] - corners[:, side]
        if side > 0:
            span += moves[-1]
        if side == 3:
            span += moves[0]
        moves.append((gains[side] * excess(span, VOXEL, RIGID_BAND))[None] * span)
    return jnp.stack([moves[corner] - moves[corner - 1] for corner in range(4)], axis=1)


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
