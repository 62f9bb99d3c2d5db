"""Rewards and endings. Lava ends every task, so no rules mention it."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from voxgym import grid
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.actions import Actions, Move, act
from voxgym.envs.gridworld.obstacles import wander
from voxgym.envs.gridworld.state import GridState
from voxgym.grid.fusion import stored


class Verdict(NamedTuple):
    """How a step turned out. A win pays `1 - 0.9 * step_count / max_steps`, even if `ended` is also set."""

    won: Array
    ended: ArrayLike = False
    penalty: ArrayLike = 0.0


class Rules(ABC):
    num_actions: ClassVar[int] = len(Actions)

    @abstractmethod
    def judge(self, move: Move) -> Verdict: ...

    def play(self, key: Array, state: GridState, action: Array) -> Move:
        """Applies the action. Rules under which the world moves too override this."""
        return act(state, action)


class Reach(Rules):
    """Step onto a target."""

    def judge(self, move: Move) -> Verdict:
        return Verdict(won=cells.is_target(move.entered))


class PickUp(Rules):
    """Pick up a target."""

    def judge(self, move: Move) -> Verdict:
        return Verdict(won=(move.action == Actions.pickup) & cells.is_target(move.state.carrying))


class Dodge(Rules):
    """Reach a target among wandering obstacles, the landmarks. Walking into anything else costs 1."""

    num_actions = 3

    def play(self, key: Array, state: GridState, action: Array) -> Move:
        # As in MiniGrid, a crash is judged on the cell as the agent saw it, before the obstacles move.
        seen_ahead = state.cell_at(grid.translate(state.agent_pos, state.agent_dir))
        # Storing both together makes XLA read the map before it writes it, which saves a copy.
        seen_ahead, landmarks = stored((seen_ahead, state.landmarks))
        state = wander(key, state.replace(landmarks=landmarks))
        return act(state, jnp.where(action < self.num_actions, action, Actions.left))._replace(
            ahead=seen_ahead
        )

    def judge(self, move: Move) -> Verdict:
        crashed = (move.action == Actions.forward) & ~cells.is_any(move.ahead, cells.EMPTY, cells.GOAL)
        return Verdict(won=cells.is_target(move.entered), ended=crashed, penalty=crashed)
