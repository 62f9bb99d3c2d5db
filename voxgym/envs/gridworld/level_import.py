"""Turns a world into a level of a task, by playing it in `GridWorld-v0` and padding the first state."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from voxgym.core import checks, draws
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.babyai.verifier import Progress
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.memory import Memory
from voxgym.envs.gridworld.state import GridParams, GridState
from voxgym.envs.gridworld.tasks.grid_world import GridWorld
from voxgym.worlds.playable import WorldLike, open_world


def import_level(env: GridEnv, source: WorldLike, params: GridParams, key: Array | None) -> GridState:
    world, key = open_world(source), draws.key_or_default(key)
    like = jax.eval_shape(env.sample_level, key, params)
    with checks.located(world.source):
        player = GridWorld(world=world)
        drawn = jax.device_get(player.sample_level(key))
        if (goal := player.rules_for(drawn, player.default_params).goal) != env.rules.goal:
            raise ValueError(f"its goal is {goal}, and that of {env.name} is {env.rules.goal}")
        if drawn.landmarks.shape != like.landmarks.shape:
            raise ValueError(f"it has {len(drawn.landmarks)} landmarks, not {like.landmarks.shape[0]}")
        spare = np.subtract(like.padded_cells.shape, drawn.cells.shape) - like.margin
        if (spare < like.margin).any():
            height, width = params.cells.shape
            raise ValueError(f"it is larger than the map of {env.name}, which is {width} x {height}")
        if drawn.mission[like.mission.shape[0] :].any():
            raise ValueError(f"its mission is longer than {env.name} has room for")
        things, carrying = (_recoded(part, drawn, like) for part in (drawn.cells, drawn.carrying))
        level = like.replace(
            step_count=drawn.step_count,
            padded_cells=np.pad(things, [(like.margin, n) for n in spare], constant_values=cells.GREY_WALL),
            agent_pos=drawn.agent_pos,
            agent_dir=drawn.agent_dir,
            carrying=carrying,
            mission=np.pad(drawn.mission, (0, like.mission.shape[0]))[: like.mission.shape[0]],
            landmarks=drawn.landmarks,
            memory=_memory(drawn.memory, like.memory),
        )
    on_device: GridState = jax.tree.map(jnp.asarray, level)
    return on_device


def _recoded(things: Any, drawn: GridState, like: GridState) -> NDArray[Any]:
    """The cells in the width that the task's own have."""
    bare = cells.without_marks(things) if drawn.has_marks else things
    dtype = like.padded_cells.dtype
    if int(bare.max()) >> cells.CELL_BITS * (dtype.itemsize - like.has_marks):
        raise ValueError("its boxes hold more than those of this task can")
    bare = np.asarray(bare, dtype)
    return cells.with_marks(bare, cells.marks_of(things)) if drawn.has_marks else bare


def _memory(drawn: Memory, like: Memory) -> Memory:
    if not isinstance(drawn, Progress):
        if like is not None:
            raise ValueError("the task keeps state of its own, which a world cannot give")
        return None
    if like.ghosts.ndim == 0 and (drawn.go_to & drawn.later or drawn.done_actions):
        raise ValueError("this task cannot follow its instruction; play it with GridWorld-v0")
    return drawn._replace(ghosts=jnp.zeros_like(like.ghosts))
