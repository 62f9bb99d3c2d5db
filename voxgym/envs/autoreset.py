"""Restarts finished worlds, in the way that suits the platform.

`vmap` turns `lax.cond` into a select, which draws a new level for every world on every step. A CPU cannot
afford that, so a batching rule of our own finds the finished worlds and restarts them a chunk at a time. An
accelerator can afford it up to a point, and gains a step that never makes the host wait.
"""

from collections.abc import Callable
from functools import partial, singledispatch
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from voxgym.core.batching import with_batch_axis, with_batch_rule
from voxgym.core.bitset import BitSet
from voxgym.core.kernels import work
from voxgym.core.platforms import Schedule, scheduled

Tree = Any

_SMALLEST_CHUNK = 8
_MOST_ENTRIES_IN_A_CPU_CHUNK = 2**15

_MOST_WORK_TO_START_ALL = 2**30
"""The array entries that an accelerator computes in about the time that restarting one chunk takes."""

_CPU_CHUNKS_IN_AN_ACCELERATOR_CHUNK = 4


def restart_where[StateT](
    finished: Array, state: StateT, start: Callable[..., StateT], *inputs: Tree, chunk_share: float
) -> StateT:
    """`start(*inputs)` if `finished`, else `state`. Reverse-mode gradients cannot pass through it.

    Args:
        finished: `bool[]`.
        state: one world.
        start: makes a new world. It must not close over traced values.
        inputs: pytrees of arrays.
        chunk_share: the share of a batch to restart at once. It changes the speed and never the result.
    """
    start_work = work(jax.make_jaxpr(start)(*inputs).jaxpr)

    def starts_all(schedule: Schedule, size: int) -> bool:
        return schedule is Schedule.ACCELERATOR and size * start_work <= _MOST_WORK_TO_START_ALL

    def restart_one(world: Tree, schedule: Schedule) -> Tree:
        finished, state, inputs = world
        if starts_all(schedule, 1):
            return select(state, start(*inputs), finished)
        return lax.cond(finished, lambda: start(*inputs), lambda: state)

    def restart_batch(size: int, batched: Tree, worlds: Tree, schedule: Schedule) -> Tree:
        (finished, states), inputs = with_batch_axis(size, batched[:2], worlds[:2]), worlds[2]
        if starts_all(schedule, size):
            axes = jax.tree.map(lambda has_axis: 0 if has_axis else None, batched[2])
            return jax.vmap(overwrite_if)(states, jax.vmap(start, axes, axis_size=size)(*inputs), finished)
        chunk = _chunk_size(schedule, size, chunk_share, states)
        return _restart_in_chunks(finished, states, partial(_start_one_of, start, batched[2], inputs), chunk)

    restart = with_batch_rule(
        lambda world: scheduled(partial(restart_one, world)),
        lambda *batch: scheduled(partial(restart_batch, *batch)),
    )
    restarted: StateT = restart((finished, state, inputs))
    return restarted


def select[StateT](old: StateT, new: StateT, condition: Array) -> StateT:
    """`new` if `condition`, else `old`."""
    chosen: StateT = jax.tree.map(partial(lax.select, condition), new, old)
    return chosen


@singledispatch
def overwrite_if(old: Tree, new: Tree, condition: Array) -> Tree:
    """`select`, for which a kind of state with a large array can register a way that moves fewer bytes."""
    return select(old, new, condition)


def _restart_in_chunks(finished: Array, states: Tree, start_at: Callable[[Array], Tree], chunk: int) -> Tree:
    members = BitSet.of(finished)

    def restart_chunk(number: Array, states: Tree) -> Tree:
        ranks = number * chunk + jnp.arange(chunk, dtype=jnp.int32)
        indices = jnp.where(ranks < members.size, members.nth(ranks), len(finished) + ranks)
        return jax.tree.map(partial(_write_rows, indices), states, jax.vmap(start_at)(indices))

    return lax.fori_loop(0, (members.size + chunk - 1) // chunk, restart_chunk, states)


def _start_one_of(start: Callable[..., Tree], batched: Tree, inputs: Tree, index: Array) -> Tree:
    def own(has_axis: bool, leaf: Array) -> Array:
        return jnp.take(leaf, index, 0, mode="clip") if has_axis else leaf

    return start(*jax.tree.map(own, batched, inputs))


def _chunk_size(schedule: Schedule, size: int, share: float, states: Tree) -> int:
    chunk = max(_SMALLEST_CHUNK, round(size * share))
    if schedule is Schedule.ACCELERATOR:
        return min(size, _CPU_CHUNKS_IN_AN_ACCELERATOR_CHUNK * chunk)
    # A part-filled chunk costs as much as a full one, which outweighs the loop once worlds are large.
    entries = sum(leaf.size for leaf in jax.tree.leaves(states)) // size
    return min(size, chunk, max(1, _MOST_ENTRIES_IN_A_CPU_CHUNK // entries))


def _write_rows(indices: Array, old: Array, new: Array) -> Array:
    return old.at[indices].set(new, mode="drop", unique_indices=True, wrap_negative_indices=False)
