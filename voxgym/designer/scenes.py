"""A running world as data that the page paints, in its own colours and at any zoom."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym import grid
from voxgym.core.tracing import typed_jit
from voxgym.envs.base import AnyEnvironment
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.export import Snapshot
from voxgym.envs.gridworld.state import GridParams, GridState
from voxgym.envs.voxel.state import VoxelParams, VoxelState
from voxgym.render.voxel_view import COLORS, following_camera, moving_voxels
from voxgym.worlds import DIRECTIONS


def scene(env: AnyEnvironment, state: Any, params: Any) -> dict[str, Any]:
    return _grid_scene(env, state, params) if isinstance(env, GridEnv) else _voxel_scene(state, params)


def _voxel_scene(state: VoxelState, params: VoxelParams) -> dict[str, Any]:
    """The voxels that move, in the drawing's coordinates. An actuator is brighter the more it expands."""
    compiled, motion, action = jax.device_get((params.scene, state.motion, state.action))
    corners, colors, present = moving_voxels(compiled, motion, action)
    types, camera = compiled.body.types[present], following_camera(compiled, motion)
    # JSON cannot hold what a simulation leaves when it blows up.
    quads = np.nan_to_num(corners[..., present].T.astype(float) + motion.origin)
    return {
        "quads": quads.round(3).tolist(),
        "types": types.tolist(),
        "brightness": (colors[present].mean(axis=1) / COLORS[types].mean(axis=1)).tolist(),
        "focus": np.nan_to_num(camera.centre + motion.origin).tolist(),
        "sight": camera.height,
    }


def _grid_scene(env: GridEnv, state: GridState, params: GridParams) -> dict[str, Any]:
    """`map` and `view` are rows of codes, bottom row first; `legend` says what each code is."""
    view, places = jax.device_get(_look(env.program, state, params))
    level, (row, col), _, carrying, _ = Snapshot.of(state)
    height, width = level.shape
    seen_rows, seen_cols = np.divmod(places[(view != cells.UNSEEN) & (places >= 0)], width)
    entities = {code: cells.decode_entity(code) for code in {*np.union1d(level, view).tolist(), carrying}}
    return {
        "map": level[::-1].tolist(),
        "view": view[::-1].tolist(),
        "legend": {code: entity.to_dict() for code, entity in entities.items() if entity},
        "unseen": cells.UNSEEN,
        "seen": np.column_stack([seen_cols, height - 1 - seen_rows]).tolist(),
        "agent": {"x": col, "y": height - 1 - row, "direction": DIRECTIONS[int(state.agent_dir)]},
        "carrying": carrying,
        "mission": env.caption(state),
    }


@typed_jit(static_argnums=0)
def _look(env: GridEnv, state: GridState, params: GridParams) -> tuple[Array, Array]:
    """The agent's view, and where each cell of the view lies in the flattened map."""
    numbered = jnp.arange(state.cells.size).reshape(state.cells.shape)
    places = grid.crop(numbered, state.agent_pos, state.agent_dir, env.agent_view_size // 2, -1)
    return env.view(state, params).T, places
