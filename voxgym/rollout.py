"""Plays a batch of worlds with a policy, and measures how it went."""

import time
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym.adapters.seeding import first_key, next_key
from voxgym.envs import spaces
from voxgym.envs.base import AnyEnvironment, Observation
from voxgym.grid import draws


class Summary(NamedTuple):
    episodes: int  # those that ended
    mean_return: float  # over those, NaN if there is none
    steps_per_second: float  # compiling aside
    compile_seconds: float


class _World(NamedTuple):
    chain: Array
    obs: Observation  # carried, so that every observation is computed as it would be for a learner
    state: Any
    running_return: Array
    finished_returns: Array
    episodes: Array


def random_action(key: Array, space: spaces.Discrete | spaces.Box) -> Array:
    return draws.random_int(key, 0, space.n) if isinstance(space, spaces.Discrete) else space.sample(key)


def rollout(env: AnyEnvironment, params: Any, num_envs: int, steps: int, seed: int) -> Summary:
    """Plays `steps` random actions in each of `num_envs` worlds, with auto-reset."""
    env.check_num_envs(num_envs)

    def play(key: Array, index: Array, params: Any) -> _World:
        params = env.params_of_copy(params, index)

        def step(_: Array, world: _World) -> _World:
            chain, key = next_key(world.chain)
            action = random_action(draws.subkey(key, 1), env.action_space(params))
            obs, state, reward, terminated, truncated, _info = env.step(key, world.state, action, params)
            ended, total = terminated | truncated, world.running_return + reward.astype(jnp.float32)
            finished = world.finished_returns + jnp.where(ended, total, 0)
            return _World(chain, obs, state, jnp.where(ended, 0, total), finished, world.episodes + ended)

        chain, key = next_key(key)
        first = _World(chain, *env.reset(key, params), jnp.float32(0), jnp.float32(0), jnp.int32(0))
        last: _World = lax.fori_loop(0, steps, step, first)
        return last

    arguments = (
        draws.split(jnp.asarray(first_key(np.random.default_rng(seed))), num_envs),
        np.arange(num_envs),
        params,
    )
    started = time.perf_counter()
    program = jax.jit(jax.vmap(play, (0, 0, None))).lower(*arguments).compile()
    compiled = time.perf_counter()
    worlds = jax.block_until_ready(program(*arguments))
    seconds = time.perf_counter() - compiled

    episodes = int(np.sum(np.asarray(worlds.episodes), dtype=np.int64))
    total = float(np.sum(np.asarray(worlds.finished_returns), dtype=np.float64))
    return Summary(
        episodes, total / episodes if episodes else np.nan, num_envs * steps / seconds, compiled - started
    )
