"""Boolean arrays as bit masks, to count and find their true entries without a pass over each."""

from typing import NamedTuple, Self

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from voxgym.core.draws import BLOCK, in_blocks
from voxgym.core.platforms import stored

_MOST_WORDS_TO_COMPARE = 64


def nth_set_bit(word: Array, rank: Array, bits: int = BLOCK) -> Array:
    """The place of the set bit that has `rank` set bits below it. `bits` is a power of two."""
    place = jnp.zeros_like(word)
    rank = rank.astype(word.dtype)
    width = bits // 2
    while width:
        below = lax.population_count(word >> place & (1 << width) - 1)
        skip = below <= rank
        place, rank = jnp.where(skip, place + width, place), jnp.where(skip, rank - below, rank)
        width //= 2
    return place.astype(jnp.int32)


class BitSet(NamedTuple):
    """The true entries of a boolean array, by flat index."""

    words: Array  # u32[n / 32]
    ends: Array  # i32[n / 32], the members in each word and all before it

    @classmethod
    def of(cls, flags: Array) -> Self:
        bits = stored(in_blocks(flags)).astype(jnp.uint32)
        words = (bits << lax.broadcasted_iota(jnp.uint32, bits.shape, 1)).sum(axis=1, dtype=jnp.uint32)
        return cls(words, jnp.cumsum(lax.population_count(words), dtype=jnp.int32))

    @property
    def size(self) -> Array:
        return self.ends[-1]

    def nth(self, rank: ArrayLike) -> Array:
        """The index of the member that has `rank` members before it. Meaningless from `size` on."""
        method = "compare_all" if len(self.words) <= _MOST_WORDS_TO_COMPARE else "scan"
        slot = jnp.searchsorted(self.ends, rank, side="right", method=method)
        word, end = (jnp.take(array, slot, mode="clip") for array in self)
        return slot * BLOCK + nth_set_bit(word, rank - end + lax.population_count(word).astype(jnp.int32))
