"""Lists the few set bits of a large table, by descending a tree of counts."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym.softbody.arrays import kernel, take, total

_FAN = 8


class SetBits(NamedTuple):
    """Entry i of a level counts the bits under entries i, i + n, i + 2n, ... of the one before."""

    levels: list[Array]  # the words themselves, and then ever shorter counts

    @classmethod
    def of(cls, words: Array) -> Self:
        levels = [words.ravel()]
        while len(levels) == 1 or len(levels[-1]) > 1:
            levels.append(_next_level(levels[-1]))
        return cls(levels)

    @property
    def size(self) -> Array:
        return self.levels[-1][0]

    def find(self, ranks: Array) -> tuple[Array, Array]:
        """The word and the bit of each rank. From `size` on they are meaningless."""
        entries = jnp.zeros_like(ranks)
        for level in reversed(self.levels[:-1]):
            entries, ranks = _descend(level, _children(level, entries), entries, ranks)
        return entries, _place_in_word(_words(self.levels[0], entries), ranks)

    def fold(self, add: Callable[[Any, Array, Array, Array], Any], start: Any, chunk: int) -> Any:
        """Calls `add(so_far, words, bits, real)` on about `chunk` bits at a time, until none is left."""
        chunk = 16 * max(1, round(chunk / 16))

        def add_chunk(carry: tuple[Array, Any]) -> tuple[Array, Any]:
            ranks = carry[0] + jnp.arange(chunk, dtype=jnp.int32)
            return carry[0] + chunk, add(carry[1], *self.find(ranks), ranks < self.size)

        return lax.while_loop(lambda carry: carry[0] < self.size, add_chunk, (jnp.int32(0), start))[1]


def _counts(level: Array) -> Array:
    return lax.population_count(level).astype(jnp.int32) if level.dtype.kind == "u" else level


def _stride(level: Array) -> int:
    return -(-len(level) // _FAN)


@kernel
def _next_level(level: Array) -> Array:
    padded = jnp.pad(level, (0, _stride(level) * _FAN - len(level)))
    counts: Array = total([_counts(part) for part in padded.reshape(_FAN, -1)])
    return counts


@kernel
def _children(level: Array, entries: Array) -> Array:
    """All but the last child, which is never passed."""
    children: Array = take(
        level, entries[None] + _stride(level) * np.arange(_FAN - 1, dtype=np.int32)[:, None]
    )
    return children


@kernel
def _descend(level: Array, children: Array, entries: Array, ranks: Array) -> tuple[Array, Array]:
    passed, remaining = jnp.zeros_like(ranks), ranks
    for counts in _counts(children):
        passed += counts
        entries = jnp.where(passed <= ranks, entries + _stride(level), entries)
        remaining = jnp.where(passed <= ranks, ranks - passed, remaining)
    return entries, remaining


@kernel
def _words(words: Array, entries: Array) -> Array:
    chosen: Array = take(words, entries)
    return chosen


@kernel
def _place_in_word(words: Array, ranks: Array) -> Array:
    below = [
        _counts(words.astype(np.uint32) & np.uint32((1 << bits) - 1))
        for bits in range(1, 8 * words.dtype.itemsize)
    ]
    places: Array = total([(count <= ranks).astype(jnp.int32) for count in below])
    return places
