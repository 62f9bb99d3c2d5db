"""A batch of worlds as Stable-Baselines3's `VecEnv`. It needs the `sb3` extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from voxgym import registry
from voxgym.adapters.gymnasium_base import check_options
from voxgym.adapters.gymnasium_vector import BatchedEnv
from voxgym.adapters.infos import spread_info
from voxgym.extras import needs_extra

with needs_extra("sb3"):
    from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices


class SB3VecEnv(VecEnv):  # type: ignore[misc]
    """One compiled program for all copies. Unless the keywords say otherwise, the observation is one array.

    Attributes:
        envs: the Gymnasium vector env behind it, whose attributes `get_attr` reads.
    """

    def __init__(self, env_id: str, num_envs: int, **keywords: Any) -> None:
        keywords = {**registry.lookup(env_id).task.array_observation_keywords, **keywords}
        self.envs = BatchedEnv(env_id, num_envs, AutoresetMode.SAME_STEP, **keywords)
        super().__init__(num_envs, self.envs.single_observation_space, self.envs.single_action_space)

    def reset(self) -> Any:
        seeds, options = self._seeds, self._options
        self._reset_seeds()
        self._reset_options()
        for own in options:
            check_options(own)
        obs, _ = self.envs.reset(seed=seeds)
        return obs

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, NDArray[np.float32], NDArray[np.bool_], list[dict[str, Any]]]:
        obs, rewards, terminated, truncated, info = self.envs.step(self._actions)
        ended = terminated | truncated
        infos: list[dict[str, Any]] = [
            {"TimeLimit.truncated": flag} for flag in (truncated & ~terminated).tolist()
        ]
        for index in np.flatnonzero(ended):
            infos[index]["terminal_observation"] = info["final_obs"][index]
        own = {
            name: value for name, value in info.items() if name.lstrip("_") not in ("final_obs", "final_info")
        }
        for part in (own, info.get("final_info", {})):
            spread_info(part, infos)
        return obs, rewards.astype(np.float32), ended, infos

    def get_images(self) -> Sequence[Any]:
        return list(self.envs.render() or [None] * self.num_envs)

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices)
        setattr(self.envs, attr_name, value)
        self.render_mode = self.envs.render_mode

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Calls the method once, on the whole batch, and repeats its result."""
        self._require_all(indices)
        return [getattr(self.envs, method_name)(*args, **kwargs)] * len(list(self._get_indices(indices)))

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _require_all(self, indices: VecEnvIndices) -> None:
        if indices is not None:
            raise ValueError("the copies are one program, so this applies to all of them or to none")
