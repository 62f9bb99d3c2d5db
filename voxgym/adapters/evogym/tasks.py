"""The 32 tasks under Gymnasium, with what Evolution Gym's users read from `env.unwrapped`."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np

from voxgym import worlds
from voxgym.adapters.copies import Progress
from voxgym.adapters.evogym.readers import Readers
from voxgym.adapters.evogym.sim import EvoSim
from voxgym.adapters.evogym.stage import Stage
from voxgym.adapters.evogym.viewer import RENDER_MODES, EvoViewer, checked_options
from voxgym.adapters.evogym.world import EvoWorld, shape_of
from voxgym.adapters.gymnasium_env import SingleEnv
from voxgym.adapters.runner import Runner
from voxgym.core.files import FilePath
from voxgym.envs.base import Info
from voxgym.envs.voxel import VoxelEnv, VoxelState
from voxgym.softbody import Motion
from voxgym.softbody.bodies import compiled_robot
from voxgym.softbody.constants import VOXEL

_GYMNASIUMS_MODES: dict[str | None, str] = {"screen": "human", "img": "rgb_array"}
_ALL_MODES = [*RENDER_MODES, "ansi"]


class _Played(NamedTuple):
    """The world of an episode, and what it was read from."""

    params: Any
    arrangement: int
    world: EvoWorld
    stage: Stage


class _History(dict[int, Motion]):
    """The motion at each earlier time. As the env's `Mirror` it sees each step, and ends with the episode."""

    def edited(self, state: VoxelState, *, before_step: bool = False) -> None:
        if before_step:
            self[int(state.step_count)] = Motion(*map(np.array, state.motion))

    def follow(self, state: VoxelState) -> None:
        pass


class TaskEnv(Readers, SingleEnv):
    """Its readers count a voxel as 0.1, as its observations do. Stepping `sim` changes the episode.

    `default_viewer` draws the frames in the modes "img" and "screen", with `render_options`, and once it has
    been read. Otherwise they are voxgym's own, which are smaller.
    """

    metadata = {"render_modes": _ALL_MODES}  # noqa: RUF012
    VOXEL_SIZE = _voxel_length = VOXEL
    _functional: VoxelEnv

    def __init__(
        self,
        env_id: str,
        render_mode: str | None = None,
        render_options: Mapping[str, Any] | None = None,
        **keywords: Any,
    ) -> None:
        super().__init__(env_id, _GYMNASIUMS_MODES.get(render_mode, render_mode), **keywords)
        self.metadata["render_modes"] = _ALL_MODES
        self._mode_as_asked, self._render_options = render_mode, checked_options(render_options)
        self._last_played: _Played | None = None

    @property
    def render_mode(self) -> str | None:
        mode = self._renderer.mode
        return self._mode_as_asked if mode and mode == _GYMNASIUMS_MODES.get(self._mode_as_asked) else mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._renderer.set_mode(_GYMNASIUMS_MODES.get(mode, mode))
        self._mode_as_asked = mode

    @property
    def _sim(self) -> EvoSim:  # type: ignore[override]
        return _TaskSim(self)

    @property
    def world(self) -> EvoWorld:
        """The world in which the episode began, with the robot. Changing it has no effect."""
        return self._played_world.world

    @cached_property
    def default_viewer(self) -> EvoViewer:
        """A viewer that follows the robot, and the object that it handles."""
        viewer = EvoViewer(self.sim)
        viewer.track_objects(*filter(None, ["robot", self._functional.target]))
        return viewer

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        self._history()
        return super().step(action)

    def render(self) -> Any:
        if self.render_mode in RENDER_MODES and self._draws_as_evogym:
            return self.default_viewer.render(self.render_mode, **self._render_options)
        return super().render()

    def close(self) -> None:
        if "default_viewer" in vars(self):
            self.default_viewer.close()
        super().close()

    def _history(self) -> _History:
        """Starts one, if the episode has none. A copy of a batch has none until it is asked for."""
        if not isinstance(self._mirror, _History):
            self._mirror = _History()
        return self._mirror

    @property
    def _draws_as_evogym(self) -> bool:
        asked = self.render_mode in _GYMNASIUMS_MODES or self._render_options
        return bool(asked) or "default_viewer" in vars(self)

    @cached_property
    def _terrains(self) -> list[worlds.EvoWorld]:
        return self._functional.arrangements()

    @property
    def _played_world(self) -> _Played:
        """Made when it is first read, since most programs never do."""
        arrangement = int(self._now.state.motion.arrangement) if self._has_episodes() else 0
        last = self._last_played
        if last is None or last.params is not self.params or last.arrangement != arrangement:
            params, world = self._played, EvoWorld.from_voxgym(self._terrains[arrangement])
            robot = compiled_robot(params.scene)
            world.add_from_array("robot", robot.types, *self._functional.spawn, robot.connections)
            shapes = [shape_of(obj) for obj in world.objects.values()]
            stage = Stage(shapes, params.scene, params.physics, arrangement)
            last = self._last_played = _Played(self.params, arrangement, world, stage)
        return last


class Float64TaskEnv(TaskEnv):
    """A task under its id without a prefix. It is in JAX's 64-bit mode only during its own calls."""

    _draws_as_evogym = True

    def __init__(self, env_id: str, dtype: Any = "float64", **keywords: Any) -> None:
        with jax.enable_x64(True):
            super().__init__(env_id, dtype=dtype, **keywords)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        with jax.enable_x64(True):
            return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        with jax.enable_x64(True):
            return super().step(action)

    def load_episode(self, path: FilePath) -> Any:
        with jax.enable_x64(True):
            return super().load_episode(path)

    def _start(self, params: Any, episodes: Progress | None = None) -> Runner:
        with jax.enable_x64(True):
            return super()._start(params, episodes)


class _TaskSim(EvoSim):
    """A view of an env's episode, which holds nothing of its own."""

    def __init__(self, env: TaskEnv) -> None:
        self._env = env

    @property
    def _past(self) -> _History:  # type: ignore[override]
        return self._env._history()

    @property
    def _stage(self) -> Stage:  # type: ignore[override]
        return self._env._played_world.stage

    @property
    def _state(self) -> VoxelState:
        state: VoxelState = self._env.state if self._env._has_episodes() else self._stage.first_state()
        return state

    @_state.setter
    def _state(self, state: VoxelState) -> None:
        self._env._started.episodes = self._env._now._replace(state=state)
