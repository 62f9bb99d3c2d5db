"""A batch of worlds on the device, stepped in each of Gymnasium's auto-reset modes."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from gymnasium.vector import AutoresetMode
from jax import Array

from voxgym.adapters.seeding import next_key
from voxgym.envs.base import AnyEnvironment, Info, Observation


class Batch(NamedTuple):
    chain: Array  # u32[n, 2], each world's keys to come
    state: Any
    ended: Array  # bool[n], whether the world awaits a reset


class Results(NamedTuple):
    obs: Observation
    reward: Array
    terminated: Array
    truncated: Array
    info: Info
    final_obs: Observation | None  # before the reset, in SAME_STEP mode


@jax.jit(static_argnums=0)
def reset(env: AnyEnvironment, batch: Batch, chosen: Array, params: Any) -> tuple[Batch, Observation]:
    """Restarts the chosen worlds. A batch with no state yet starts them all."""

    def reset_one(index: Array, world: Batch, chosen: Array) -> tuple[Batch, Observation]:
        own_params = env.params_of_copy(params, index)
        chain, key = next_key(world.chain)
        state = env.reset(key, own_params)[1]
        started = Batch(chain, state, jnp.array(False))
        if world.state is not None:
            started = jax.tree.map(partial(jnp.where, chosen), started, world)
        return started, env.get_obs(started.state, own_params)

    return jax.vmap(reset_one)(jnp.arange(len(chosen)), batch, chosen)


@jax.jit(static_argnums=(0, 1, 2), donate_argnums=3)
def step(
    env: AnyEnvironment,
    mode: AutoresetMode,
    time_limit: int | None,
    batch: Batch,
    actions: Array,
    params: Any,
) -> tuple[Batch, Results]:
    """Steps every world. `batch` is updated in place, and cannot be used again."""

    def step_one(index: Array, world: Batch, action: Array) -> tuple[Batch, Results]:
        own_params = env.params_of_copy(params, index)
        chain, key = next_key(world.chain)
        final_obs, state, reward, terminated, info = env.step_env(key, world.state, action, own_params)
        truncated = env.is_truncated(state, own_params)
        if time_limit is not None:
            truncated |= state.step_count >= time_limit

        if mode == AutoresetMode.NEXT_STEP:
            state = env.restart_where(world.ended, key, state, own_params)
            reward = jnp.where(world.ended, 0, reward)
            terminated, truncated = terminated & ~world.ended, truncated & ~world.ended
        ended = terminated | truncated
        if mode == AutoresetMode.SAME_STEP:
            later_chain, key = next_key(chain)
            state = env.restart_where(ended, key, state, own_params)
            chain, ended = jnp.where(ended, later_chain, chain), jnp.array(False)
        else:
            final_obs = None
        results = Results(env.get_obs(state, own_params), reward, terminated, truncated, info, final_obs)
        return Batch(chain, state, ended), results

    return jax.vmap(step_one)(jnp.arange(len(actions)), batch, actions)
