"""One world behind Gymnasium's `Env`."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from voxgym import registry
from voxgym.adapters.gymnasium_spaces import checked_actions, converter, to_gymnasium
from voxgym.adapters.packing import Packing
from voxgym.adapters.rendering import RENDER_MODES, Renderer
from voxgym.adapters.seeding import first_key, next_key
from voxgym.envs import spaces
from voxgym.envs.base import AnyEnvironment, Info, same_shapes


class _Moment(NamedTuple):
    """All that passes into and out of a step."""

    chain: Any
    state: Any
    action: Any
    obs: Any
    reward: Any
    terminated: Any
    truncated: Any
    info: Any


class SingleEnv(gymnasium.Env[Any, Any]):
    """A voxgym task as `gymnasium.make` returns it. It makes no JAX array before the first reset.

    Attributes:
        functional: the pure functions behind it.
    """

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(
        self, env_id: str, render_mode: str | None = None, screen_size: int = 640, **keywords: Any
    ) -> None:
        self.functional, self._params = registry.make(env_id, **keywords)
        self._renderer = Renderer(self.functional, render_mode, screen_size)
        self.render_mode, self.metadata = self._renderer.mode, self._renderer.metadata
        self.functional.check_num_envs(1)
        self._actions = self.functional.action_space(self.params)
        self.action_space = to_gymnasium(self._actions)
        self.observation_space = to_gymnasium(self.functional.observation_space(self.params))
        self._keyed_by: np.random.Generator | None = None
        self._row: NDArray[np.uint8] | None = None

    @property
    def params(self) -> Any:
        """The compiled world. Assign one of the same shapes to change what is played."""
        return self._params

    @params.setter
    def params(self, params: Any) -> None:
        self._params = same_shapes(params, self._params)
        if self._row is not None:
            self._connect()

    @property
    def state(self) -> Any:
        """A copy of the episode's functional state. Assign one to continue from it."""
        return jax.tree.map(np.array, self._now.state)

    @state.setter
    def state(self, state: Any) -> None:
        jax.tree.map(np.copyto, self._now.state, state)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        if self._row is None:
            self._connect()
        if self._keyed_by is not self.np_random:
            self._keyed_by = self.np_random
            self._now.chain[:] = first_key(self.np_random)
        self._run(self._reset_program)
        return self._convert(self._now.obs), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        now, space = self._now, self._actions
        is_plain = (
            isinstance(space, spaces.Discrete) and type(action) in (int, np.int64) and 0 <= action < space.n
        )
        now.action[...] = action if is_plain else checked_actions(space, action, ())
        self._run(self._step_program)
        info = {name: value.copy() if value.ndim else value.item() for name, value in now.info.items()}
        return self._convert(now.obs), float(now.reward), bool(now.terminated), bool(now.truncated), info

    def render(self) -> Any:
        return self._renderer(self.state, self._device_params) if self.render_mode else None

    def close(self) -> None:
        self._renderer.close()

    def __getstate__(self) -> dict[str, Any]:
        """Compiled programs cannot be pickled, and views would come back as copies."""
        rebuilt = {"_reset_program", "_step_program", "_views", "_convert", "_device_params"}
        return {name: value for name, value in vars(self).items() if name not in rebuilt}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        if self._row is not None:
            self._connect()

    @property
    def _now(self) -> _Moment:
        if self._row is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._views

    def _run(self, program: Callable[..., Array]) -> None:
        self._row[:] = program(self._row, self._device_params)  # type: ignore[index]
        if self.render_mode == "human":
            self.render()

    def _connect(self) -> None:
        env = self.functional.program
        self._device_params = jax.device_put(env.params_of_copy(self.params, jnp.int32(0)))
        shapes = jax.eval_shape(lambda params: _example(env, self._actions, params), self._device_params)
        packing = Packing.of(shapes)
        self._reset_program, self._step_program = _programs(env, packing)
        self._row = np.zeros(packing.size, np.uint8) if self._row is None else self._row.copy()
        self._views: _Moment = packing.views(self._row)
        self._convert = converter(self.functional.observation_space(self.params), batched=False)


def _step(env: AnyEnvironment, chain: Array, state: Any, action: Array, params: Any) -> _Moment:
    chain, key = next_key(chain)
    obs, state, reward, terminated, info = env.step_env(key, state, action, params)
    return _Moment(chain, state, action, obs, reward, terminated, env.is_truncated(state, params), info)


def _example(env: AnyEnvironment, actions: spaces.Discrete | spaces.Box, params: Any) -> _Moment:
    key = jnp.zeros(2, jnp.uint32)
    return _step(env, key, env.reset(key, params)[1], jnp.zeros(actions.shape, actions.dtype), params)


@cache
def _programs(env: AnyEnvironment, packing: Packing) -> tuple[Callable[..., Array], Callable[..., Array]]:
    def reset(row: Array, params: Any) -> Array:
        before: _Moment = packing.unpack(row)
        chain, key = next_key(before.chain)
        obs, state = env.reset(key, params)
        return packing.pack(before._replace(chain=chain, state=state, obs=obs))

    def step(row: Array, params: Any) -> Array:
        before: _Moment = packing.unpack(row)
        return packing.pack(_step(env, before.chain, before.state, before.action, params))

    def step_in_a_loop(row: Array, params: Any) -> Any:
        # From jax 0.12 a small loop is compiled as one kernel, which halves the time of a call.
        return lax.fori_loop(0, lax.optimization_barrier(1), lambda _, row: step(row, params), row)

    return jax.jit(reset), jax.jit(step_in_a_loop)
