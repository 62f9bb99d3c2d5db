"""The buffer of prioritised level replay."""

from typing import Any, Self

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from voxgym.core import checks
from voxgym.core.tracing import Record, pytree
from voxgym.levels.values import checksum, equal, pick

MAX_CAPACITY = 2**20
ABSENT = -1

TEMPERATURE = 0.3
STALENESS = 0.3


@pytree
class LevelBuffer(Record):
    """Scored levels, in arrays of a fixed size. It is a pytree whose methods work under `jit` and `vmap`.

    Attributes:
        levels: a batch with a row for each slot. The first `size` are in use.
        scores: `f32[capacity]`, each level's latest score.
        best_returns: `f32[capacity]`, the best return that each level has given.
        last_played: `i32[capacity]`, the value of `clock` when each level was last scored.
        checksums: `u32[capacity]`, which make it quick to find a level.
        size: `i32[]`, the slots in use.
        clock: `i32[]`, how many batches have been added.
    """

    levels: Any
    scores: Array
    best_returns: Array
    last_played: Array
    checksums: Array
    size: Array
    clock: Array

    @classmethod
    def empty(cls, like: Any, capacity: int = 4000) -> Self:
        """A buffer with room for so many levels that have the shapes of the one level `like`."""
        capacity = checks.integer(capacity, "capacity", 1, MAX_CAPACITY)
        return cls(
            levels=jax.tree.map(lambda leaf: jnp.repeat(jnp.asarray(leaf)[None], capacity, axis=0), like),
            scores=jnp.full(capacity, -jnp.inf, jnp.float32),
            best_returns=jnp.full(capacity, -jnp.inf, jnp.float32),
            last_played=jnp.zeros(capacity, jnp.int32),
            checksums=jnp.zeros(capacity, jnp.uint32),
            size=jnp.zeros((), jnp.int32),
            clock=jnp.zeros((), jnp.int32),
        )

    @property
    def capacity(self) -> int:
        """The number of slots."""
        return self.scores.shape[-1]

    def ranking(self) -> Array:
        """The slots from the highest score to the lowest. Of equal scores, the earlier slot comes first."""
        return jnp.argsort(self.scores, descending=True, stable=True)

    def odds(self, temperature: ArrayLike = TEMPERATURE, staleness: ArrayLike = STALENESS) -> Array:
        """Each slot's probability of being replayed, as `f32[capacity]`.

        It is `1 - staleness` times the level's share of `rank ** (-1 / temperature)`, plus `staleness` times
        its share of the time since it was played. If all were played just now, their shares are equal.
        """
        slots = jnp.arange(self.capacity, dtype=jnp.int32)
        in_use = slots < self.size

        def shares(weights: Array) -> Array:
            weights = jnp.where(in_use, weights, 0).astype(jnp.float32)
            return jnp.where(weights.any(), weights / weights.sum(), in_use / jnp.maximum(self.size, 1))

        ranks = jnp.zeros(self.capacity, jnp.float32).at[self.ranking()].set(slots.astype(jnp.float32) + 1)
        by_rank = shares(ranks ** jnp.divide(-1, temperature))  # At 0, only the best level has a share.
        by_age = shares(self.clock - self.last_played)
        return (by_rank + staleness * (by_age - by_rank)).astype(jnp.float32)

    def sample(
        self, key: Array, count: int, temperature: ArrayLike = TEMPERATURE, staleness: ArrayLike = STALENESS
    ) -> Any:
        """A batch of levels, each drawn independently with `odds`. An empty buffer gives its `like`."""
        slots = jax.random.choice(key, self.capacity, (count,), p=self.odds(temperature, staleness))
        return pick(self.levels, jnp.minimum(slots, jnp.maximum(self.size - 1, 0)))

    def find(self, levels: Any) -> Array:
        """The slot that holds each level of a batch, or -1."""
        return _first_equal(levels, self.levels, self.checksums, jnp.arange(self.capacity) < self.size)

    def best_return_of(self, levels: Any) -> Array:
        """The best return so far of each level of a batch, or minus infinity if the buffer lacks it."""
        slots = self.find(levels)
        return jnp.where(slots == ABSENT, -jnp.inf, jnp.asarray(self.best_returns)[slots])

    def add(
        self,
        levels: Any,
        scores: ArrayLike,
        best_returns: ArrayLike = -jnp.inf,
        temperature: ArrayLike = TEMPERATURE,
        staleness: ArrayLike = STALENESS,
    ) -> Self:
        """The buffer after a batch of levels has been played, whether they were replayed or new.

        A level that is in the batch several times counts once, with its mean score. One that the buffer
        holds gets the new score. The others fill the free slots, and then compete for the slots of lowest
        `odds`: the best takes the lowest if it scores higher than the level there, the second best tries the
        second lowest, and so on. A score that is not finite is ignored.
        """
        scores = jnp.asarray(scores, jnp.float32)
        best = jnp.broadcast_to(jnp.asarray(best_returns, jnp.float32), scores.shape)
        is_scored, checksums = jnp.isfinite(scores), jax.vmap(checksum)(levels)
        numbers = jnp.arange(len(scores), dtype=jnp.int32)
        firsts = _first_equal(levels, levels, checksums, is_scored)
        firsts = jnp.where(firsts == ABSENT, numbers, firsts)
        counts = is_scored & (firsts == numbers)
        same = (firsts[None, :] == numbers[:, None]) & is_scored[None, :]
        scores = jnp.where(same, scores[None, :], 0).sum(axis=1) / jnp.maximum(same.sum(axis=1), 1)
        best = jnp.maximum(jnp.where(same, best[None, :], -jnp.inf).max(axis=1), self.best_return_of(levels))
        entries = levels, scores, best, checksums

        held = self.find(levels)
        buffer = self.replace(clock=self.clock + 1)._written(held, counts & (held != ABSENT), *entries)

        is_new = counts & (held == ABSENT)
        order = jnp.argsort(jnp.where(is_new, scores, -jnp.inf), descending=True)[: self.capacity]
        in_use = jnp.arange(self.capacity) < self.size
        # Scores break ties, as where a low temperature rounds most odds to 0. Free slots come first.
        slots = jnp.lexsort((buffer.scores, buffer.odds(temperature, staleness)))[: len(order)]
        wins = is_new[order] & (scores[order] > buffer.scores[slots])
        size = self.size + (wins & ~in_use[slots]).sum(dtype=jnp.int32)
        return buffer._written(slots, wins, *pick(entries, order)).replace(size=size)

    def _written(self, slots: Array, wanted: Array, levels: Any, *numbers: Array) -> Self:
        slots = jnp.where(wanted, slots, self.capacity)
        old = self.levels, self.scores, self.best_returns, self.checksums, self.last_played
        levels, scores, best_returns, checksums, last_played = jax.tree.map(
            lambda old, new: jnp.asarray(old).at[slots].set(new.astype(old.dtype), mode="drop"),
            old,
            (levels, *numbers, self.clock),
        )
        return type(self)(levels, scores, best_returns, last_played, checksums, self.size, self.clock)


def _first_equal(levels: Any, others: Any, checksums: Array, eligible: Array) -> Array:
    """For each level, the index of an equal one among the eligible others, or `ABSENT`."""

    def find(level: Any) -> Array:
        matches = (checksums == checksum(level)) & eligible
        index = matches.argmax().astype(jnp.int32)
        return jnp.where(matches[index] & equal(level, pick(others, index)), index, ABSENT)

    return jax.vmap(find)(levels)
