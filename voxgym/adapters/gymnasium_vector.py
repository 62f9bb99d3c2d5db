"""A batch of worlds behind Gymnasium's `VectorEnv`, as one compiled program."""

from collections.abc import Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from voxgym import registry
from voxgym.adapters import batch
from voxgym.adapters.gymnasium_spaces import Converter, checked_actions, converter, to_gymnasium
from voxgym.adapters.rendering import Renderer
from voxgym.adapters.seeding import first_key
from voxgym.envs.base import Info, same_shapes
from voxgym.worlds import fields
from voxgym.worlds.limits import MAX_STEPS

Flags = NDArray[np.bool_]


class BatchedEnv(VectorEnv[Any, Any, Any]):
    """A voxgym task as `gymnasium.make_vec` returns it, with the results of `SyncVectorEnv`.

    Args:
        env_id: the task.
        num_envs: the number of copies.
        autoreset_mode: an `AutoresetMode`, or its value.
        max_episode_steps: truncates as a `TimeLimit` around each copy would.
        render_mode: "human" shows the first copy; the other modes give a tuple with every copy.
        keywords: the task's.

    Attributes:
        functional: the pure functions behind it.
    """

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        screen_size: int = 640,
        **keywords: Any,
    ) -> None:
        self.functional, self._params = registry.make(env_id, **keywords)
        self.functional.check_num_envs(num_envs)
        if max_episode_steps is not None:
            fields.integer(max_episode_steps, "max_episode_steps", 1, MAX_STEPS)
        self.num_envs, self.max_episode_steps = num_envs, max_episode_steps
        self.autoreset_mode = _mode(autoreset_mode)
        self._renderer = Renderer(self.functional, render_mode, screen_size)
        self.render_mode = self._renderer.mode
        self.metadata = self._renderer.metadata | {"autoreset_mode": self.autoreset_mode}
        self._actions = self.functional.action_space(self.params)
        self._observations = self.functional.observation_space(self.params)
        self.single_action_space = to_gymnasium(self._actions)
        self.single_observation_space = to_gymnasium(self._observations)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self._batch: batch.Batch | None = None
        self._ended: Flags = np.zeros(num_envs, bool)

    @property
    def params(self) -> Any:
        """The compiled world. Assign one of the same shapes to change what is played."""
        return self._params

    @params.setter
    def params(self, params: Any) -> None:
        self._params = same_shapes(params, self._params)
        vars(self).pop("_device_params", None)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Restarts all worlds, or those in `options["reset_mask"]`. World `i` gets `seed + i`."""
        chosen, seeds = self._reset_mask(options or {}), self._seeds(seed)
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        if self._batch is None:
            chains = first_key(self.np_random, self.num_envs)
        else:
            chains = np.array(self._batch.chain)
        for index in np.flatnonzero(chosen).tolist():
            if seeds[index] is not None:
                chains[index] = first_key(np_random(seeds[index])[0])
        state = None if self._batch is None else self._batch.state
        before = batch.Batch(chains, state, self._ended)  # type: ignore[arg-type]
        self._batch, obs = batch.reset(self.functional.program, before, chosen, self._device_params)
        self._ended = self._ended & ~chosen
        return self._observed(obs), {}

    def step(self, actions: Any) -> tuple[Any, NDArray[np.float64], Flags, Flags, Info]:
        if self._batch is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        mode, stepped = self.autoreset_mode, ~self._ended
        if mode == AutoresetMode.DISABLED and not stepped.all():
            waiting = fields.shown(np.flatnonzero(self._ended).tolist())
            raise gymnasium.error.ResetNeeded(f"worlds {waiting} have ended; reset them with a reset_mask")
        actions = checked_actions(self._actions, actions, (self.num_envs,))
        self._batch, results = batch.step(
            self.functional.program, mode, self.max_episode_steps, self._batch, actions, self._device_params
        )
        terminated, truncated = np.array(results.terminated), np.array(results.truncated)
        ended = terminated | truncated
        if mode == AutoresetMode.SAME_STEP:
            info = _masked(results.info, ~ended) | self._final_info(results, ended)
        else:
            info, self._ended = _masked(results.info, stepped), ended
        reward = np.array(results.reward, np.float64)
        return self._observed(results.obs), reward, terminated, truncated, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if self._batch is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        states = jax.tree.map(np.array, self._batch.state)
        frames = tuple(
            self._renderer(
                jax.tree.map(itemgetter(index), states),
                self.functional.params_of_copy(self._device_params, jnp.int32(index)),
            )
            for index in range(1 if self.render_mode == "human" else self.num_envs)
        )
        return None if self.render_mode == "human" else frames

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = {"_convert_batch", "_convert_one", "_device_params"}
        return {name: value for name, value in vars(self).items() if name not in rebuilt}

    @cached_property
    def _device_params(self) -> Any:
        return jax.device_put(self.params)

    @cached_property
    def _convert_batch(self) -> Converter:
        return converter(self._observations, batched=True)

    @cached_property
    def _convert_one(self) -> Converter:
        return converter(self._observations, batched=False)

    def _observed(self, obs: Any) -> Any:
        if self.render_mode == "human":
            self.render()
        return self._convert_batch(obs)

    def _final_info(self, results: batch.Results, ended: Flags) -> Info:
        if not ended.any():
            return {}
        leaves, structure = jax.tree.flatten(jax.device_get(results.final_obs))
        final_obs = np.full(self.num_envs, None, object)
        for index in np.flatnonzero(ended).tolist():
            final_obs[index] = self._convert_one(
                jax.tree.unflatten(structure, [leaf[index] for leaf in leaves])
            )
        final_info = _masked(results.info, ended)
        return {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }

    def _reset_mask(self, options: dict[str, Any]) -> Flags:
        # The mask stays in `options`, since wrappers read it after us.
        chosen = np.asarray(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool or not chosen.any():
            raise fields.refusal("reset_mask", f"{self.num_envs} booleans, at least one of them true", chosen)
        if self._batch is None and not chosen.all():
            raise gymnasium.error.ResetNeeded("reset every world before resetting some")
        return chosen

    def _seeds(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, int | np.integer):
            return range(int(seed), int(seed) + self.num_envs)
        if len(seed) != self.num_envs:
            raise fields.refusal("seed", f"one integer, or a list of {self.num_envs}", seed)
        return [None if one is None else int(one) for one in seed]


def _mode(value: AutoresetMode | str) -> AutoresetMode:
    if isinstance(value, AutoresetMode):
        return value
    by_word = {word.lower(): mode for mode in AutoresetMode for word in (mode.value, mode.name)}
    return by_word[fields.word(value, "autoreset_mode", by_word)]


def _masked(info: Info, present: Flags) -> Info:
    """Gymnasium's form of a batch's info: zero where a world gave none, and a mask beside each key."""
    masked = {}
    for name, values in info.items() if present.any() else ():
        # A single env gives Python scalars, which Gymnasium gathers into 64-bit arrays.
        dtype = type(values.dtype.type(0).item()) if values.ndim == 1 else None
        masked[name], masked[f"_{name}"] = np.array(values, dtype), present.copy()
        masked[name][~present] = 0
    return masked
