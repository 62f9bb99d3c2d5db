"""A batch of worlds behind Gymnasium's `VectorEnv`, as one compiled program."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import gymnasium
import jax
import numpy as np
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from voxgym.adapters.copies import Copy, Results
from voxgym.adapters.gymnasium_base import Adapter
from voxgym.adapters.gymnasium_spaces import checked_actions, to_gymnasium, unbatched
from voxgym.adapters.seeding import first_key
from voxgym.envs.base import MAX_ENVS, Info
from voxgym.worlds import fields
from voxgym.worlds.limits import MAX_STEPS

Flags = NDArray[np.bool_]


class BatchedEnv(Adapter, VectorEnv[Any, Any, Any]):
    """A voxgym task as `gymnasium.make_vec` returns it, with the results of `SyncVectorEnv`.

    Args:
        env_id: the task.
        num_envs: the number of copies.
        autoreset_mode: an `AutoresetMode`, or its value.
        max_episode_steps: truncates as a `TimeLimit` around each copy would.
        render_mode: "human" shows the first copy; the other modes give a tuple with every copy.
        keywords: the task's.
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
        super().__init__(
            env_id, fields.integer(num_envs, "num_envs", 1, MAX_ENVS), render_mode, screen_size, keywords
        )
        if max_episode_steps is not None:
            fields.integer(max_episode_steps, "max_episode_steps", 1, MAX_STEPS)
        self.num_envs, self._time_limit, self._mode = num_envs, max_episode_steps, _mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_action_space = to_gymnasium(self._actions)
        self.single_observation_space = to_gymnasium(self._observations)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self._ended: Flags = np.zeros(num_envs, bool)

    @property
    def autoreset_mode(self) -> AutoresetMode:
        return self._mode

    @property
    def max_episode_steps(self) -> int | None:
        return self._time_limit

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Restarts all worlds, or those in `options["reset_mask"]`. World `i` gets `seed + i`."""
        self._drop_lost_episodes()
        chosen, seeds = self._reset_mask(options or {}), self._seeds(seed)
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        if self._runner is None or len(seeds):
            self._seed(chosen, seeds)
        runner = self._started
        runner.request.restart[...] = chosen
        self._ended = self._ended & ~chosen
        return self._observed(runner.reset()), {}

    def step(self, actions: Any) -> tuple[Any, NDArray[np.float64], Flags, Flags, Info]:
        runner, mode, waited = self._started, self._mode, self._ended
        if mode is AutoresetMode.DISABLED and np.count_nonzero(waited):
            waiting = fields.shown(np.flatnonzero(waited).tolist())
            raise gymnasium.error.ResetNeeded(f"worlds {waiting} have ended; reset them with a reset_mask")
        runner.request.action[...] = checked_actions(self._actions, actions, (self.num_envs,))
        results = runner.step()
        obs, reward = results.obs, results.reward.astype(np.float64)
        terminated, truncated = results.terminated.copy(), results.truncated.copy()
        ended = terminated | truncated
        if mode is AutoresetMode.SAME_STEP:
            info = _masked(results.info, ended)
            if np.count_nonzero(ended):
                info |= self._final_info(results, ended)
                runner.request.restart[...] = ended
                obs = runner.reset()
        else:
            info, self._ended = _masked(results.info, waited), ended
        return self._observed(obs), reward, terminated, truncated, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        states = jax.tree.map(np.array, self._started.episodes.state)
        frames = tuple(
            self._renderer(jax.tree.map(itemgetter(index), states), self._params_of_copy(index))
            for index in range(1 if self.render_mode == "human" else self.num_envs)
        )
        return None if self.render_mode == "human" else frames

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

    def _seed(self, chosen: Flags, seeds: Sequence[int | None]) -> None:
        runner = self._runner
        chains = np.array(runner.episodes.chain) if runner else first_key(self.np_random, self.num_envs)
        for index, seed in enumerate(seeds):
            if chosen[index] and seed is not None:
                chains[index] = first_key(np_random(seed)[0])
        if runner is None:
            self._start(
                Copy(self.functional.program, self._mode is AutoresetMode.NEXT_STEP, self._time_limit)
            )
        self._started.episodes = self._started.episodes._replace(chain=chains)

    def _observed(self, obs: Any) -> Any:
        if self.render_mode == "human":
            self.render()
        return self._convert(obs)

    def _final_info(self, results: Results, ended: Flags) -> Info:
        indices, final_obs = ended.nonzero()[0], np.empty(self.num_envs, object)
        final_obs[indices] = np.fromiter(unbatched(self._observations, results.obs, indices), object)
        return {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": _masked(results.info, ~ended),
            "_final_info": ended.copy(),
        }

    def _reset_mask(self, options: dict[str, Any]) -> Flags:
        # The mask stays in `options`, since wrappers read it after us.
        chosen = np.asarray(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool or not chosen.any():
            raise fields.refusal("reset_mask", f"{self.num_envs} booleans, at least one of them true", chosen)
        if self._runner is None and not chosen.all():
            raise gymnasium.error.ResetNeeded("reset every world before resetting some")
        return chosen

    def _seeds(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None:
            return ()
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


def _masked(info: Info, absent: Flags) -> Info:
    """Gymnasium's form of a batch's info: zero where a world gave none, and a mask beside each key."""
    masked = {}
    for name, values in info.items() if info and not absent.all() else ():
        # A single env gives Python scalars, which Gymnasium gathers into 64-bit arrays.
        dtype = type(values.dtype.type(0).item()) if values.ndim == 1 else None
        masked[name], masked[f"_{name}"] = np.array(values, dtype), ~absent
        masked[name][absent] = 0
    return masked
