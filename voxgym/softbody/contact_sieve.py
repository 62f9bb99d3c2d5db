"""Drops the pairs whose slot lies in a voxel's box but outside the voxel.

In a pile of tilted blocks that is nine pairs in ten, and this test costs a fifth of the whole contact rule.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.softbody.arrays import kernel, quotient_and_rest, take
from voxgym.softbody.contact_rule import is_inside
from voxgym.softbody.layout import Layout, set_members
from voxgym.softbody.set_bits import SetBits

FEWEST_VOXELS = 128
"""With fewer, the sieve costs more than it saves."""


def sifted(layout: Layout, x: tuple[Array, Array], by_slot: Array) -> Array:
    """Takes and returns `u16[sets, slots, worlds]`."""

    def add(kept: Array, words: Array, bits: Array, real: Array) -> Array:
        places = _places(layout, x[0], words, bits)
        inside = _bits_inside(_pick(x[0], places), _pick(x[1], places), bits, real)
        return kept.at[words].add(inside, mode="drop", wrap_negative_indices=False)

    chunk = by_slot.shape[-1] * layout.num_voxels // 32
    kept: Array = SetBits.of(by_slot).fold(add, jnp.zeros(by_slot.size, by_slot.dtype), chunk)
    return kept.reshape(by_slot.shape)


@kernel
def _places(layout: Layout, like: Array, words: Array, bits: Array) -> Array:
    """`[5, pairs]` in the flattened positions: the voxel's corners, then the slot."""
    row, world = quotient_and_rest(words, like.shape[1])
    group, slot = quotient_and_rest(row, layout.num_slots)
    corners = take(layout.corners, group * set_members(layout.num_voxels).shape[1] + bits, axis=1)
    places: Array = jnp.concatenate([corners, slot[None]]) * like.shape[1] + world[None]
    return places


@kernel
def _pick(values: Array, places: Array) -> Array:
    picked: Array = take(values.ravel(), places)
    return picked


@kernel
def _bits_inside(x: Array, y: Array, bits: Array, real: Array) -> Array:
    inside = is_inside([(x[corner] - x[4], y[corner] - y[4]) for corner in range(4)])
    return jnp.where(inside & real, 1 << bits, 0).astype(np.uint16)
