"""What one copy of a task does on Gymnasium's `reset` and `step`."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax.numpy as jnp

from voxgym.adapters.seeding import next_key
from voxgym.envs.base import AnyEnvironment, Info, Observation


class Progress(NamedTuple):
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


@dataclass(frozen=True)
class Copy:
    """Pure functions of one copy. Equal ones share their compiled programs."""

    env: AnyEnvironment
    restarts_on_next_step: bool = False
    time_limit: int | None = None

    def reset(self, episode: Progress, request: Request, params: Any) -> tuple[Progress, Observation]:
        chain, key = next_key(episode.chain)
        state = self.env.restart_where(request.restart, key, episode.state, params)
        chain, ended = jnp.where(request.restart, chain, episode.chain), episode.ended & ~request.restart
        return Progress(chain, state, ended), self.env.get_obs(state, params)

    def step(self, episode: Progress, request: Request, params: Any) -> tuple[Progress, Results]:
        env, waited = self.env, episode.ended
        chain, key = next_key(episode.chain)
        _, state, reward, terminated, info = env.step_env(key, episode.state, request.action, params)
        truncated = env.is_truncated(state, params)
        if self.time_limit is not None:
            truncated |= state.step_count >= self.time_limit
        if self.restarts_on_next_step:
            state = env.restart_where(waited, key, state, params)
            reward = jnp.where(waited, 0, reward)
            terminated, truncated = terminated & ~waited, truncated & ~waited
        results = Results(env.get_obs(state, params), reward, terminated, truncated, info)
        return Progress(chain, state, terminated | truncated), results
