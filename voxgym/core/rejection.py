"""Rejection sampling that stays quick in a batch.

Under `vmap`, a plain loop runs every member of a batch until the unluckiest has succeeded. Here the members
that have succeeded lend their places to the rest, which then make several attempts in one round. Each still
gets the first of its own attempts that is accepted, so a batch gives what its members would get alone.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from voxgym.core import draws
from voxgym.core.batching import with_batch_rule
from voxgym.core.bitset import BitSet
from voxgym.core.platforms import stored
from voxgym.core.tracing import typed_jit


def first_accepted[Sample](attempt: Callable[[Array], tuple[Sample, Array | None]], key: Array) -> Sample:
    """Draws samples, each with its own key, until one is accepted.

    Args:
        attempt: gives a sample and whether it is accepted, or None if it accepts every sample. It must not
            close over traced values.
        key: the key of the whole sequence.
    """
    key, attempt = draws.raw(key), typed_jit(inline=True)(attempt)
    shapes, accepted = jax.eval_shape(attempt, key)
    if accepted is None:
        return attempt(key)[0]

    def numbered(key: Array, number: Array) -> tuple[Any, Any]:
        return attempt(stored(draws.subkey(key, number)))

    def blank(*batch: int) -> Any:
        return jax.tree.map(lambda leaf: jnp.zeros(batch + leaf.shape, leaf.dtype), shapes)

    def alone(key: Array) -> Any:
        def try_once(loop: Any) -> Any:
            return loop[0] + 1, *numbered(key, loop[0])

        return lax.while_loop(lambda loop: ~loop[2], try_once, (jnp.int32(0), blank(), False))[1]

    def together(size: int, _: Any, keys: Array) -> Any:
        return _share_attempts(jax.vmap(numbered), keys, blank(size))

    sample: Sample = with_batch_rule(alone, together)(key)
    return sample


def _share_attempts(attempts: Callable[[Array, Array], tuple[Any, Array]], keys: Array, blank: Any) -> Any:
    size = len(keys)
    places = jnp.arange(size, dtype=jnp.int32)
    # A part-filled chunk of restarts ends in copies of one world, which need only one place between them.
    owners = jnp.where((keys == keys[-1:]).all(axis=1), size - 1, places)

    def play_round(loop: tuple[Array, Array, Any]) -> tuple[Array, Array, Any]:
        is_waiting, tried, samples = loop
        waiting = BitSet.of(is_waiting)
        each = size // waiting.size
        served = jnp.where(places < each * waiting.size, waiting.nth(places // each), size)
        drawn, accepted = attempts(jnp.take(keys, served, axis=0, mode="clip"), tried + places % each)
        first = jnp.full_like(places, size).at[served].min(jnp.where(accepted, places, size), mode="drop")
        found = first[owners]

        def keep(old: Array, new: Array) -> Array:
            return jax.vmap(jnp.where)(found < size, jnp.take(new, found, axis=0, mode="clip"), old)

        return is_waiting & (first == size), tried + each, jax.tree.map(keep, samples, drawn)

    return lax.while_loop(lambda loop: loop[0].any(), play_round, (owners == places, jnp.int32(0), blank))[2]
