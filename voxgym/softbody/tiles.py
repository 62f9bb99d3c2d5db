"""Runs a function of one world over tiles of worlds, however many `vmap`s surround it.

`vmap` puts the batch first, where XLA cannot vectorise over it. A batching rule of our own moves it last,
and cuts it into tiles that stay in cache.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.custom_batching import custom_vmap

Tree = Any

_CPU_TILE = 128  # measured; XLA unrolls loops of 64 or fewer, and then vectorises them badly
_VECTOR = 8
_FEW, _NARROWEST = 6, 16  # measured: any number between these takes at least as long as 16


def tiled(function: Callable[[Tree, Tree], Tree], shared: Tree, world: Tree) -> Tree:
    """`function(shared, worlds)` for one world, where the function wants a last axis of worlds."""

    @custom_vmap
    def on_batch(shared: Tree, worlds: Tree) -> Tree:
        return _over_tiles(function, shared, worlds)

    @on_batch.def_vmap
    def _(size: int, batched: Tree, shared: Tree, worlds: Tree) -> tuple[Tree, Tree]:
        def with_axis(has_axis: bool, leaf: Array) -> Array:
            return leaf if has_axis else jnp.broadcast_to(leaf, (size, *leaf.shape))

        worlds = jax.tree.map(with_axis, batched[1], worlds)
        if any(jax.tree.leaves(batched[0])):
            shared = jax.tree.map(with_axis, batched[0], shared)
            results = lax.map(lambda pair: on_batch(*pair), (shared, worlds))
        else:
            inner = jax.tree.leaves(worlds)[0].shape[1]
            merged = jax.tree.map(lambda leaf: leaf.reshape(size * inner, *leaf.shape[2:]), worlds)
            results = jax.tree.map(
                lambda leaf: leaf.reshape(size, inner, *leaf.shape[1:]), on_batch(shared, merged)
            )
        return results, jax.tree.map(lambda _: True, results)

    results = on_batch(shared, jax.tree.map(lambda leaf: jnp.asarray(leaf)[None], world))
    return jax.tree.map(lambda leaf: leaf[0], results)


def _tiling(size: int) -> tuple[int, int]:
    """The number of tiles, and their width. Spare worlds cost less than a loop that ends within a vector."""
    tiles = max(1, round(size / _CPU_TILE))
    return tiles, size if size <= _FEW else max(_NARROWEST, _VECTOR * -(-size // (tiles * _VECTOR)))


def _over_tiles(function: Callable[[Tree, Tree], Tree], shared: Tree, worlds: Tree) -> Tree:
    size = len(jax.tree.leaves(worlds)[0])
    tiles, width = _tiling(size) if jax.default_backend() == "cpu" else (1, size)

    def cut(leaf: Array) -> Array:
        padded = jnp.concatenate([leaf, jnp.repeat(leaf[-1:], tiles * width - size, axis=0)])
        return jnp.moveaxis(padded.reshape(tiles, width, *leaf.shape[1:]), 1, -1)

    def join(leaf: Array) -> Array:
        return jnp.moveaxis(leaf, -1, 1).reshape(tiles * width, *leaf.shape[1:-1])[:size]

    return jax.tree.map(join, lax.map(lambda tile: function(shared, tile), jax.tree.map(cut, worlds)))
