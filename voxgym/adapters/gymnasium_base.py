"""What Gymnasium's single and vector envs share."""

from functools import cached_property
from typing import Any

import gymnasium
import jax
import jax.numpy as jnp

from voxgym import registry
from voxgym.adapters.copies import Copy
from voxgym.adapters.gymnasium_spaces import Converter, converter
from voxgym.adapters.rendering import Renderer
from voxgym.adapters.runner import Runner
from voxgym.envs.base import same_shapes


class Adapter:
    """It makes no JAX array before the first reset.

    Attributes:
        functional: the pure functions behind it.
    """

    def __init__(
        self,
        env_id: str,
        count: int | None,
        render_mode: str | None,
        screen_size: int,
        keywords: dict[str, Any],
    ) -> None:
        self.functional, self._params = registry.make(env_id, **keywords)
        self.functional.check_num_envs(1 if count is None else count)
        self._count = count
        self._renderer = Renderer(self.functional, render_mode, screen_size)
        self.render_mode, self.metadata = self._renderer.mode, self._renderer.metadata
        self._actions = self.functional.action_space(self.params)
        self._observations = self.functional.observation_space(self.params)
        self._runner: Runner | None = None

    @property
    def params(self) -> Any:
        """The compiled world. Assign one of the same shapes to change what is played."""
        return self._params

    @params.setter
    def params(self, params: Any) -> None:
        self._params = same_shapes(params, self._params)
        vars(self).pop("_device_params", None)
        if self._runner is not None:
            self._runner = self._runner.with_params(params)

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name not in ("_convert", "_device_params")
        }

    @property
    def _started(self) -> Runner:
        if self._runner is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._runner

    def _drop_lost_episodes(self) -> None:
        """After Ctrl-C in mid-step, a reset starts afresh."""
        if self._runner is not None and self._runner.is_lost:
            self._runner = None

    def _start(self, copy: Copy) -> None:
        self._runner = Runner(copy, self._actions, self.params, self._count)

    @cached_property
    def _convert(self) -> Converter:
        return converter(self._observations, batched=self._count is not None)

    @cached_property
    def _device_params(self) -> Any:
        return jax.device_put(self.params)

    def _params_of_copy(self, index: int) -> Any:
        return self.functional.params_of_copy(self._device_params, jnp.int32(index))
