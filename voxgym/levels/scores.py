"""Estimates of how much an agent could still learn in a level.

Each reads a rollout in which every copy repeats one level. Arrays are `[steps, ...]`, and `ended` flags
the last step of each episode. Only whole episodes count, and a copy that finished none gets minus infinity.
"""

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike


def best_return(rewards: ArrayLike, ended: ArrayLike) -> Array:
    """The highest undiscounted return of any episode."""

    def add(total: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        reward, is_last = step
        return jnp.where(is_last, 0, total + reward), jnp.where(is_last, total + reward, -jnp.inf)

    rewards = jnp.asarray(rewards, jnp.float32)
    return lax.scan(add, jnp.zeros_like(rewards[0]), (rewards, jnp.asarray(ended, bool)))[1].max(axis=0)


def max_monte_carlo(values: ArrayLike, ended: ArrayLike, best: ArrayLike) -> Array:
    """MaxMC: the mean over time of `best`, the level's best return so far, less the value estimate."""
    return _mean_over_episodes(jnp.asarray(best)[None] - jnp.asarray(values), ended)


def positive_value_loss(advantages: ArrayLike, ended: ArrayLike) -> Array:
    """The mean over time of the advantage, where a negative one counts as 0."""
    return _mean_over_episodes(jnp.maximum(jnp.asarray(advantages), 0), ended)


def _mean_over_episodes(terms: Array, ended: ArrayLike) -> Array:
    counted = lax.cummax(jnp.asarray(ended, jnp.int32), axis=0, reverse=True) > 0
    return jnp.where(counted[0], jnp.mean(terms, axis=0, where=counted), -jnp.inf)
