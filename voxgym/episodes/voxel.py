"""What a saved episode keeps of a voxel world."""

import zlib
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from voxgym.core import checks
from voxgym.envs.voxel import Moment, VoxelEnv, VoxelParams, VoxelState
from voxgym.envs.voxel.world_list import VoxelWorldList
from voxgym.episodes.arrays import read_tree, write_tree
from voxgym.softbody import Scene, at_rest
from voxgym.softbody.bodies import compiled_robot
from voxgym.softbody.constants import VOXEL
from voxgym.softbody.terrain import MARGIN, cell_types


def rules(env: VoxelEnv, state: VoxelState, params: VoxelParams) -> dict[str, Any]:
    scene, arrangement = jax.device_get(Moment(params, state).scene), int(state.motion.arrangement)
    limit = params.max_steps_in_episode
    if isinstance(params, VoxelWorldList):
        limit = min(limit, params.step_limits[arrangement])
    return {
        "dtype": scene.dtype.name,
        "goal": params.plan.goal,
        "max_steps": int(limit),
        **{name: np.asarray(value, scene.dtype).tolist() for name, value in vars(params.physics).items()},
        "body": compiled_robot(scene).types.tolist(),
        "world_checksum": _checksum(scene, arrangement),
    }


def write_state(state: VoxelState) -> dict[str, Any]:
    return {"state": write_tree(state)}


def read_state(record: Mapping[str, Any], shapes: VoxelState, params: VoxelParams) -> VoxelState:
    state = read_tree(record, "state", shapes)
    count = params.count if isinstance(params, VoxelWorldList) else len(params.scene.scenery)
    checks.integer(int(state.motion.arrangement), "motion.arrangement", 0, int(count) - 1)
    if not all(np.isfinite(values).all() for values in state.motion):
        raise ValueError("its motion holds a number that is not finite")
    return state


def _checksum(scene: Scene, arrangement: int) -> int:
    """Of what the world holds and where it starts, and not of how that is compiled, which may change."""
    start = at_rest(scene, arrangement)
    nodes = np.round(start.positions / VOXEL) + start.origin[:, None]
    x, y = np.indices(scene.terrain.region(arrangement)[1:]) - MARGIN
    terrain = cell_types(scene.terrain, x, y, arrangement)
    cells = np.stack([x, y, terrain])[:, terrain != 0]
    target = scene.layout.target.points if scene.layout.target else ()
    parts = nodes, cells, scene.body.types, compiled_robot(scene).linked, target
    return zlib.crc32(np.concatenate([np.ravel(part) for part in parts]).astype("<i4").tobytes())
