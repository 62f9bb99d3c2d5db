"""Lists the few set bits of a large table, by descending a tree of counts."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym.softbody.arrays import kernel, quotient_and_rest, take, total

_FAN = 8


class SetBits(NamedTuple):
    """An entry of a level counts the bits under eight rows of the one before, in the same column.

    The bits of each column are listed from top to bottom, whatever the other columns hold.
    """

    levels: list[Array]  # the words themselves, and then ever fewer counts

    @classmethod
    def of(cls, words: Array) -> Self:
        """`words` is `[rows, columns]`."""
        levels = [_with_enough_rows(words)]
        while len(levels) == 1 or levels[-1].size > 1:
            levels.append(_with_enough_rows(_next_level(levels[-1])))
        return cls(levels)

    @property
    def size(self) -> Array:
        return self.levels[-1][0, 0]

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


def _with_enough_rows(level: Array) -> Array:
    """Reading the last few rows as one column keeps the order within each."""
    return level if len(level) >= _FAN else level.reshape(-1, 1)


def _first_child(level: Array, entries: Array) -> Array:
    row, column = quotient_and_rest(entries, level.shape[1])
    first: Array = row * (_FAN * level.shape[1]) + column
    return first


@kernel
def _next_level(level: Array) -> Array:
    if len(level) % _FAN == 0:  # slices are quicker than picking rows
        return jnp.asarray(
            total([_counts(level.reshape(-1, _FAN, level.shape[1])[:, child]) for child in range(_FAN)])
        )
    firsts = np.arange(0, len(level), _FAN, dtype=np.int32)
    children = (firsts + child for child in range(_FAN))
    counts: Array = total(
        [jnp.where((own < len(level))[:, None], _counts(take(level, own)), 0) for own in children]
    )
    return counts


@kernel
def _children(level: Array, entries: Array) -> Array:
    """All but the last child, which is never passed."""
    steps = level.shape[1] * np.arange(_FAN - 1, dtype=np.int32)
    children: Array = take(level.ravel(), _first_child(level, entries)[None] + steps[:, None])
    return children


@kernel
def _descend(level: Array, children: Array, entries: Array, ranks: Array) -> tuple[Array, Array]:
    entries, passed, remaining = _first_child(level, entries), jnp.zeros_like(ranks), ranks
    for counts in _counts(children):
        passed += counts
        entries = jnp.where(passed <= ranks, entries + level.shape[1], entries)
        remaining = jnp.where(passed <= ranks, ranks - passed, remaining)
    return entries, remaining


@kernel
def _words(words: Array, entries: Array) -> Array:
    chosen: Array = take(words.ravel(), entries)
    return chosen


@kernel
def _place_in_word(words: Array, ranks: Array) -> Array:
    below = [
        _counts(words.astype(np.uint32) & np.uint32((1 << bits) - 1))
        for bits in range(1, 8 * words.dtype.itemsize)
    ]
    places: Array = total([(count <= ranks).astype(jnp.int32) for count in below])
    return places
