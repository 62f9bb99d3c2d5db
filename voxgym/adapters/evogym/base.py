"""The base classes of tasks that are written in plain Python, as Evolution Gym's are."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from voxgym import worlds
from voxgym.adapters.evogym import sim_files
from voxgym.adapters.evogym.readers import Readers
from voxgym.adapters.evogym.sim import EvoSim
from voxgym.adapters.evogym.viewer import RENDER_MODES, SCREEN_MODES, EvoViewer, checked_options
from voxgym.adapters.evogym.world import EvoWorld
from voxgym.core import checks
from voxgym.envs.voxel import VoxelEnv
from voxgym.softbody.constants import MAX_ACTION, MIN_ACTION, VOXEL


class EvoGymBase(Readers, gymnasium.Env[Any, Any]):
    """Subclass it, set the spaces, and write `step` and `reset` around these. Its readers count in voxels.

    Args:
        world: what to simulate.
        render_mode: "screen" or "human" shows each step in a window. With "img" or "rgb_array", `render`
            returns an array.
        render_options: keywords of `EvoViewer.render`.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": VoxelEnv.render_fps}  # noqa: RUF012

    def __init__(
        self,
        world: EvoWorld | worlds.EvoWorld,
        render_mode: str | None = None,
        render_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.render_mode = (
            None if render_mode is None else checks.word(render_mode, "render_mode", RENDER_MODES)
        )
        self._render_options = checked_options(render_options)
        self._sim = EvoSim(world)
        self._default_viewer = EvoViewer(self._sim)

    @property
    def default_viewer(self) -> EvoViewer:
        """The viewer that `render` uses."""
        return self._default_viewer

    def step(self, action: Mapping[str, ArrayLike]) -> bool:  # type: ignore[override]
        """Plays a step with each named robot's action, clipped to [0.6, 1.6]. Returns whether it failed."""
        for robot_name, values in action.items():
            self._sim.set_action(robot_name, np.clip(values, MIN_ACTION, MAX_ACTION))
        has_failed = self._sim.step()
        if self.render_mode in SCREEN_MODES:
            self.render()
        return has_failed

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:  # type: ignore[override]
        """Goes back to time 0. A seed is for `np_random`."""
        super().reset(seed=seed)
        self._sim.reset()

    def render(self) -> Any:
        """A picture, in the modes "img" and "rgb_array"."""
        return self.render_mode and self._default_viewer.render(self.render_mode, **self._render_options)

    def close(self) -> None:
        """Closes the window."""
        self._default_viewer.close()


class BenchmarkBase(EvoGymBase):
    """An `EvoGymBase` whose readers count a voxel as 0.1, and whose camera follows the object "robot"."""

    DATA_PATH = sim_files.DATA_PATH
    VOXEL_SIZE = _voxel_length = VOXEL

    def __init__(
        self,
        world: EvoWorld | worlds.EvoWorld,
        render_mode: str | None = None,
        render_options: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(world, render_mode, render_options)
        self.default_viewer.track_objects("robot")
