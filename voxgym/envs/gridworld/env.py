"""The engine that every gridworld task shares."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.envs import keywords, spaces
from voxgym.envs.base import Environment, Info, Observation
from voxgym.envs.gridworld import cells, missions, observations
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.rules import Reach, Rules
from voxgym.envs.gridworld.state import GridParams, GridState
from voxgym.worlds.limits import MAX_STEPS

MAX_VIEW_SIZE = 255


class GridEnv(Environment[GridState, GridParams]):
    """A gridworld task: a `blueprint`, a `layout` drawn on it at each reset, and `rules`.

    Attributes:
        max_steps: the step at which an episode is truncated. It also scales the reward.
        agent_view_size: the side of the partial view, an odd number.
        see_through_walls: whether nothing hides anything.
        image_only: whether the observation is the bare image, not a dict.
    """

    max_steps: int | None = None
    agent_view_size: int = 7
    see_through_walls: bool = False
    image_only: bool = False

    rules: ClassVar[Rules] = Reach()
    array_observation_keywords: ClassVar[Mapping[str, Any]] = {"image_only": True}

    @abstractmethod
    def blueprint(self) -> GridParams:
        """Checks the task's own keywords, and compiles the world file that it starts from."""

    def layout(self, level: Level) -> None:
        """Draws what changes from episode to episode. By default, the things that have a region."""
        level.scatter()

    def compile_world(self) -> GridParams:
        keywords.integer(self, "agent_view_size", 3, MAX_VIEW_SIZE, odd=True)
        keywords.flags(self, "see_through_walls", "image_only")
        params = self.blueprint()
        if self.max_steps is None:
            return params
        return params.replace(max_steps_in_episode=keywords.integer(self, "max_steps", 1, MAX_STEPS))

    def start(self, key: Array, params: GridParams) -> GridState:
        level = Level(key, params)
        self.layout(level)
        return level.to_state(margin=self.agent_view_size - 1)

    def advance(
        self, key: Array, state: GridState, action: Array, params: GridParams
    ) -> tuple[GridState, Array, Array, Info]:
        move = self.rules.play(key, state, action)
        won, ended, penalty = self.rules.judge(move)
        time_used = move.state.step_count.astype(jnp.float32) / jnp.float32(params.max_steps_in_episode)
        reward = jnp.where(won, 1 - 0.9 * time_used, 0) - jnp.float32(penalty)
        return move.state, reward, won | ended | (cells.kind_of(move.entered) == cells.LAVA), {}

    def get_obs(self, state: GridState, params: GridParams | None = None) -> Observation:
        image = observations.encode(observations.view(state, self.agent_view_size, self.see_through_walls))
        if self.image_only:
            return image
        return {"image": image, "direction": state.agent_dir, "mission": state.mission}

    def action_space(self, params: GridParams | None = None) -> spaces.Discrete:
        return spaces.Discrete(self.rules.num_actions)

    def observation_space(self, params: GridParams | None = None) -> spaces.Space:
        image = spaces.Box(0, 255, (self.agent_view_size, self.agent_view_size, 3), np.uint8)
        if self.image_only:
            return image
        mission = missions.mission_space(self.params_or_default(params).mission.shape[-1])
        return spaces.Dict({"image": image, "direction": spaces.Discrete(4), "mission": mission})
