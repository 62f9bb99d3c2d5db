"""Restarts finished worlds, and pays only for those, even under `vmap`.

`vmap` turns `lax.cond` into a select, which would draw a new level for every world on every step. A
batching rule of our own instead finds the finished worlds and restarts them a chunk at a time.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax

from voxgym.core.batching import with_batch_axis, with_batch_rule
from voxgym.core.bitset import BitSet

State = TypeVar("State")
Tree = Any

_SMALLEST_CHUNK = 8
_MOST_CHUNK_ENTRIES = 2**15


def restart_where(
    finished: Array, state: State, start: Callable[..., State], *inputs: Tree, chunk_share: float
) -> State:
    """`start(*inputs)` if `finished`, else `state`. Reverse-mode gradients cannot pass through it.

    Args:
        finished: `bool[]`.
        state: one world.
        start: makes a new world. It must not close over traced values.
        inputs: pytrees of arrays.
        chunk_share: the share of a batch to restart at once. It changes the speed and never the result.
    """

    def restart_one(world: Tree) -> Tree:
        finished, state, inputs = world
        return lax.cond(finished, lambda: start(*inputs), lambda: state)

    restart = with_batch_rule(restart_one, partial(_restart_batch, start, chunk_share))
    restarted: State = restart((finished, state, inputs))
    return restarted


def _restart_batch(
    start: Callable[..., Tree], chunk_share: float, size: int, batched: Tree, worlds: Tree
) -> Tree:
    (finished, states), inputs = with_batch_axis(size, batched[:2], worlds[:2]), worlds[2]
    chunk = _chunk_size(size, chunk_share, states)
    members = BitSet.of(finished)

    def start_world(index: Array) -> Tree:
        def own(has_axis: bool, leaf: Array) -> Array:
            return jnp.take(leaf, index, 0, mode="clip") if has_axis else leaf

        return start(*jax.tree.map(own, batched[2], inputs))

    def restart_chunk(number: Array, states: Tree) -> Tree:
        ranks = number * chunk + jnp.arange(chunk, dtype=jnp.int32)
        indices = jnp.where(ranks < members.size, members.nth(ranks), size + ranks)
        return jax.tree.map(partial(_write_rows, indices), states, jax.vmap(start_world)(indices))

    return lax.fori_loop(0, (members.size + chunk - 1) // chunk, restart_chunk, states)


def _chunk_size(size: int, share: float, states: Tree) -> int:
    chunk = min(size, max(_SMALLEST_CHUNK, round(size * share)))
    if jax.default_backend() != "cpu":
        return chunk
    # A part-filled chunk costs as much as a full one, which outweighs the loop once worlds are large.
    entries = sum(leaf.size for leaf in jax.tree.leaves(states)) // size
    return min(chunk, max(1, _MOST_CHUNK_ENTRIES // entries))


def _write_rows(indices: Array, old: Array, new: Array) -> Array:
    return old.at[indices].set(new, mode="drop", unique_indices=True, wrap_negative_indices=False)
