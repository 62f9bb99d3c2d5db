"""Restarts finished worlds, and pays only for those, even under `vmap`.

`vmap` turns `lax.cond` into a select, which would draw a new level for every world on every step. A
batching rule of our own instead finds the finished worlds and restarts them a chunk at a time.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import custom_vmap

from voxgym.grid.bitset import BitSet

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
    leaves, structure = jax.tree.flatten(inputs)

    def start_from_leaves(leaves: Sequence[Array]) -> State:
        return start(*jax.tree.unflatten(structure, leaves))

    @custom_vmap
    def restart(finished: Array, state: State, leaves: list[Array]) -> State:
        new_state: State = lax.cond(finished, lambda: start_from_leaves(leaves), lambda: state)
        return new_state

    @restart.def_vmap
    def _(size: int, batched: Tree, finished: Array, state: State, leaves: list[Array]) -> tuple[State, Tree]:
        finished, state = _with_axis(size, batched[:2], [finished, state])
        state = _batch_restart(start_from_leaves, batched[2], chunk_share)(finished, state, leaves)
        return state, jax.tree.map(lambda _: True, state)

    restarted: State = restart(finished, state, leaves)
    return restarted


def _batch_restart(start: Callable[..., Tree], per_world: list[bool], chunk_share: float) -> Tree:
    """The restart of a batch, where `per_world` says which inputs have the batch axis."""

    @custom_vmap
    def restart(finished: Array, states: Tree, leaves: list[Array]) -> Tree:
        size = len(finished)
        chunk = _chunk_size(size, chunk_share, states)
        members = BitSet.of(finished)

        def start_world(index: Array) -> Tree:
            pairs = zip(leaves, per_world, strict=True)
            return start([jnp.take(leaf, index, 0, mode="clip") if own else leaf for leaf, own in pairs])

        def restart_chunk(number: Array, states: Tree) -> Tree:
            ranks = number * chunk + jnp.arange(chunk, dtype=jnp.int32)
            indices = jnp.where(ranks < members.size, members.nth(ranks), size + ranks)
            return jax.tree.map(partial(_write_rows, indices), states, jax.vmap(start_world)(indices))

        return lax.fori_loop(0, (members.size + chunk - 1) // chunk, restart_chunk, states)

    @restart.def_vmap
    def _(size: int, batched: Tree, finished: Array, states: Tree, leaves: list[Array]) -> tuple[Tree, Tree]:
        """A second `vmap`, over seeds for instance, makes one longer batch."""
        finished, states = _with_axis(size, batched[:2], [finished, states])
        shape = finished.shape

        def merge(array: Array) -> Array:
            return array.reshape(finished.size, *array.shape[2:])

        def merge_input(leaf: Array, outer: bool, inner: bool) -> Array:
            leaf = _with_axis(size, outer, leaf)
            return merge(leaf) if inner else jnp.repeat(leaf, shape[1], axis=0)

        axes = list(zip(leaves, batched[2], per_world, strict=True))
        leaves = [merge_input(leaf, outer, inner) if outer or inner else leaf for leaf, outer, inner in axes]
        merged = _batch_restart(start, [outer or inner for _, outer, inner in axes], chunk_share)
        states = merged(merge(finished), jax.tree.map(merge, states), leaves)
        states = jax.tree.map(lambda array: array.reshape(*shape, *array.shape[1:]), states)
        return states, jax.tree.map(lambda _: True, states)

    return restart


def _chunk_size(size: int, share: float, states: Tree) -> int:
    chunk = min(size, max(_SMALLEST_CHUNK, round(size * share)))
    if jax.default_backend() != "cpu":
        return chunk
    # A part-filled chunk costs as much as a full one, which outweighs the loop once worlds are large.
    entries = sum(leaf.size for leaf in jax.tree.leaves(states)) // size
    return min(chunk, max(1, _MOST_CHUNK_ENTRIES // entries))


def _with_axis(size: int, batched: Tree, tree: Tree) -> Tree:
    def broadcast(has_axis: bool, leaf: Array) -> Array:
        return leaf if has_axis else jnp.broadcast_to(leaf, (size, *jnp.shape(leaf)))

    return jax.tree.map(broadcast, batched, tree)


def _write_rows(indices: Array, old: Array, new: Array) -> Array:
    return old.at[indices].set(new, mode="drop", unique_indices=True, wrap_negative_indices=False)
