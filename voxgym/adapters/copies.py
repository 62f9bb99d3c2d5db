"""What one copy of a task does on Gymnasium's `reset` and `step`, in each auto-reset mode."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax.numpy as jnp
from gymnasium.vector import AutoresetMode
from jax import Array

from voxgym.adapters.seeding import next_key
from voxgym.envs.base import AnyEnvironment, Info, Observation


class Episode(NamedTuple):
    """What is kept from one call to the next."""

    chain: Any  # u32[2], the keys to come
    state: Any
    ended: Any  # bool[], whether it awaits a reset


class Request(NamedTuple):
    """What the caller asks for."""

    action: Any
    restart: Any  # bool[], whether a reset applies to this copy


class Results(NamedTuple):
    obs: Observation
    reward: Any
    terminated: Any
    truncated: Any
    info: Info
    final_obs: Observation | None  # before the reset, in SAME_STEP mode


@dataclass(frozen=True)
class Copy:
    """Pure functions of one copy. Equal ones share their compiled programs."""

    env: AnyEnvironment
    mode: AutoresetMode = AutoresetMode.DISABLED
    time_limit: int | None = None

    def reset(self, episode: Episode, request: Request, params: Any) -> tuple[Episode, Observation]:
        episode = self._restart_where(request.restart, episode, params)
        return episode, self.env.get_obs(episode.state, params)

    def step(self, episode: Episode, request: Request, params: Any) -> tuple[Episode, Results]:
        env, waited = self.env, episode.ended
        chain, key = next_key(episode.chain)
        final_obs, state, reward, terminated, info = env.step_env(key, episode.state, request.action, params)
        truncated = env.is_truncated(state, params)
        if self.time_limit is not None:
            truncated |= state.step_count >= self.time_limit
        if self.mode == AutoresetMode.NEXT_STEP:
            state = env.restart_where(waited, key, state, params)
            reward = jnp.where(waited, 0, reward)
            terminated, truncated = terminated & ~waited, truncated & ~waited
        episode = Episode(chain, state, terminated | truncated)
        if self.mode == AutoresetMode.SAME_STEP:
            episode = self._restart_where(episode.ended, episode, params)
        else:
            final_obs = None
        return episode, Results(
            env.get_obs(episode.state, params), reward, terminated, truncated, info, final_obs
        )

    def _restart_where(self, chosen: Array, episode: Episode, params: Any) -> Episode:
        chain, key = next_key(episode.chain)
        state = self.env.restart_where(chosen, key, episode.state, params)
        return Episode(jnp.where(chosen, chain, episode.chain), state, episode.ended & ~chosen)
