"""Lets a function see its whole batch at once, however many `vmap`s surround it."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import custom_vmap

Tree = Any
BatchRule = Callable[[int, Tree, Tree], Tree]
"""Takes a batch's size, a flag for each leaf that has the batch axis, and the inputs."""


def with_batch_rule(one: Callable[[Tree], Tree], many: BatchRule) -> Callable[[Tree], Tree]:
    """A function that is `one`, except under `vmap`, where `many` does the whole batch.

    Nested `vmap`s, over seeds and worlds for instance, reach `many` as one long batch. Every result of `many`
    has the batch axis first. Neither function may close over traced values, and reverse-mode gradients
    cannot pass through them.
    """
    function = custom_vmap(one)

    @function.def_vmap
    def _(size: int, batched: Tree, inputs: Tree) -> tuple[Tree, Tree]:
        results = _on_batch(many, size, batched[0])(inputs)
        return results, jax.tree.map(lambda _: True, results)

    return function


def with_batch_axis(size: int, batched: Tree, tree: Tree) -> Tree:
    """Gives the batch axis to the leaves that lack it."""

    def broadcast(has_axis: bool, leaf: Array) -> Array:
        return leaf if has_axis else jnp.broadcast_to(leaf, (size, *jnp.shape(leaf)))

    return jax.tree.map(broadcast, batched, tree)


def _on_batch(many: BatchRule, inner_size: int, inner: Tree) -> Callable[[Tree], Tree]:
    def merged(outer_size: int, outer: Tree, inputs: Tree) -> Tree:
        def merge(in_outer: bool, in_inner: bool, leaf: Any) -> Any:
            if not in_inner:
                return jnp.repeat(leaf, inner_size, axis=0) if in_outer else leaf
            leaf = with_batch_axis(outer_size, in_outer, leaf)
            return leaf.reshape(outer_size * inner_size, *leaf.shape[2:])

        either = jax.tree.map(lambda in_outer, in_inner: in_outer or in_inner, outer, inner)
        results = _on_batch(many, outer_size * inner_size, either)(jax.tree.map(merge, outer, inner, inputs))
        return jax.tree.map(lambda leaf: leaf.reshape(outer_size, inner_size, *leaf.shape[1:]), results)

    return with_batch_rule(lambda inputs: many(inner_size, inner, inputs), merged)
