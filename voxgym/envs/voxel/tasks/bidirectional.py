"""Walking to and fro between random goals."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from voxgym.envs.voxel.env import VoxelEnv
from voxgym.envs.voxel.observations import SHAPE, VELOCITY, Part
from voxgym.envs.voxel.rules import Ending, approach
from voxgym.envs.voxel.state import Moment, VoxelParams
from voxgym.softbody.constants import VOXEL

_FIRST_COLUMN, _PATH_LENGTH, _REACH = 35, 100, 0.2


class Goal(NamedTuple):
    number: Array  # i32[], from 0
    column: Array  # i32[], in voxels
    path: Array  # i32[], the voxels from the start to here, by way of the earlier goals


class Route(NamedTuple):
    """Goals are drawn as they are needed, since their number has no bound."""

    key: Array  # u32[2]
    goal: Goal
    shown: Goal  # the original observes before it moves on, so this lags by a step


def _position(goal: Goal, x: Array) -> Array:
    return goal.column.astype(x.dtype) * VOXEL


def _is_reached(goal: Goal, x: Array) -> Array:
    return abs(_position(goal, x) - x) < _REACH


def _read_goal(now: Moment) -> Array:
    shown: Goal = now.state.memory.shown
    x = _position(shown, now.robot.x)
    return jnp.stack([shown.number.astype(x.dtype), x, x - now.robot.x])


def _is_finished(now: Moment) -> Array:
    goal: Goal = now.state.memory.goal
    return _is_reached(goal, now.robot.x) & (goal.path >= _PATH_LENGTH)


class BidirectionalWalker(VoxelEnv):
    """Walk to each goal in turn."""

    terrain, spawn, step_limit = "voxel-short-track", (33, 1), 1000
    observation = (VELOCITY, SHAPE, Part("goal", 3, _read_goal))
    endings = (Ending(_is_finished, bonus=1),)

    def draw_column(self, key: Array, number: Array) -> Array:
        return jax.random.randint(jax.random.fold_in(key, number), (), 20, 50, jnp.int32)

    def first_memory(self, key: Array, params: VoxelParams) -> Route:
        first = self._after(key, Goal(jnp.int32(-1), jnp.int32(_FIRST_COLUMN), jnp.int32(0)))
        return Route(jax.random.key_data(key), first, first)

    def remember(self, now: Moment) -> Route:
        route: Route = now.state.memory
        x = now.robot.x
        goal = lax.while_loop(
            lambda goal: _is_reached(goal, x) & (goal.path < _PATH_LENGTH),
            lambda goal: self._after(route.key, goal),
            jax.tree.map(jnp.asarray, route.goal),
        )
        return Route(route.key, goal, shown=route.goal)

    def reward(self, before: Moment, now: Moment) -> Array:
        """The step that reaches a goal is measured against the next one."""
        return approach(before.robot.x, now.robot.x, _position(now.state.memory.goal, now.robot.x))

    def _after(self, key: Array, goal: Goal) -> Goal:
        column = self.draw_column(key, goal.number + 1)
        return Goal(goal.number + 1, column, goal.path + abs(column - goal.column))
