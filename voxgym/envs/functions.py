"""Resetting and stepping, written once for every task, and the cache of their compiled forms."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from voxgym.core.caches import SharedCache
from voxgym.core.draws import raw, split, subkey
from voxgym.core.settings import own_settings
from voxgym.envs.autoreset import restart_where
from voxgym.envs.spaces import shaped_action
from voxgym.envs.state import Params, State, shapes_of

if TYPE_CHECKING:
    from voxgym.envs.base import AnyEnvironment


class Functions:
    """One environment's compiled functions, for params of one shape. Dropping this frees their programs."""

    def __init__(self, env: AnyEnvironment, *shapes: Hashable) -> None:
        def compiled(function: Callable[..., Any], *fixed: Any) -> Callable[..., Any]:
            @own_settings()
            def bound(*arguments: Any) -> Any:
                return function(env, *fixed, *arguments)

            bound.__name__ = function.__name__
            return jax.jit(bound)

        self.sample_level = compiled(_sample_level)
        self.reset_to_level = compiled(_reset_to_given_level)
        self.mutate_level = compiled(_mutate_level)
        self.reset = compiled(_reset, self.sample_level)
        self.step_env = compiled(_step_env)
        self.step = compiled(_step, self.step_env)


shared_functions = SharedCache(Functions)


def step_key(key: Array) -> Array:
    """The half of a step's key that `advance` gets. The other half is for a reset."""
    return split(key)[1]


def _sample_level(env: AnyEnvironment, key: Array, params: Params) -> Any:
    return env.start(split(key)[0], params)


def _reset_to_level(env: AnyEnvironment, level: State, params: Params) -> Any:
    return env.get_obs(level, params), level


def _reset(env: AnyEnvironment, sample_level: Callable[..., Any], key: Array, params: Params) -> Any:
    return _reset_to_level(env, sample_level(raw(key), params), params)


def _reset_to_given_level(env: AnyEnvironment, key: Array, level: State, params: Params) -> Any:
    return _reset_to_level(env, _in_form_of(level, _own_level(env, key, level, params)), params)


def _in_form_of(given: State, state: State, terminated: ArrayLike = False) -> Any:
    """`state`, with `terminated` only if `given` has it, since a `scan` must keep its form."""
    return state if given.terminated is None else state.replace(terminated=jnp.asarray(terminated, bool))


def _own_level(env: AnyEnvironment, key: Array, level: Any, params: Params) -> Any:
    """Returns the plain `level`, if it has the form of the environment's own."""
    level = level.plain() if isinstance(level, State) else level
    if shapes_of(level) != shapes_of(jax.eval_shape(env.sample_level, raw(key), params)):
        raise ValueError(
            "this is not one level of this task with these keywords; use jax.vmap for a batch of levels, "
            "and level_from_world for a world"
        )
    return level


def _mutate_level(env: AnyEnvironment, key: Array, level: State, edits: Array, params: Params) -> Any:
    def edit(number: Array, level: State) -> Any:
        return env.edit_level(subkey(key, number), level, params)

    return _in_form_of(level, lax.fori_loop(0, edits, edit, _own_level(env, key, level, params)))


def _step_env(env: AnyEnvironment, key: Array, state: State, action: ArrayLike, params: Params) -> Any:
    action = shaped_action(jnp.asarray(action), env.action_space(params).shape)
    after, reward, terminated, info = env.advance(step_key(key), state.plain(), action, params)
    return env.get_obs(after, params), _in_form_of(state, after, terminated), reward, terminated, info


def _step(
    env: AnyEnvironment,
    step_env: Callable[..., Any],
    key: Array,
    given: State,
    action: ArrayLike,
    level: State | None,
    params: Params,
) -> Any:
    # One key serves both, since `_sample_level` and `_step_env` each use their own half of it.
    final_observation, state, reward, terminated, info = step_env(key, given.plain(), action, params)
    truncated = env.is_truncated(state, params)
    finished = terminated | truncated
    if level is None:
        state = env.restart_where(finished, key, state, params)
    else:
        level = _own_level(env, key, level, params)
        state = restart_where(
            finished, state, lambda level: level, level, chunk_share=env.restart_chunk_share
        )
    info |= {"final_observation": final_observation, "terminated": terminated, "truncated": truncated}
    return env.get_obs(state, params), _in_form_of(given, state), reward, terminated, truncated, info
