"""What a saved episode keeps of a gridworld."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from voxgym.core import checks
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.babyai.verifier import Progress
from voxgym.envs.gridworld.cells import GREY_WALL
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.missions import decode_mission, encode_instruction, encode_mission
from voxgym.envs.gridworld.state import GridState
from voxgym.envs.gridworld.world_set import WorldSetState
from voxgym.episodes.arrays import read_array, read_tree, write_array, write_tree

_COMMON_ARRAYS = ("step_count", "agent_pos", "agent_dir", "carrying", "landmarks")
_WORLD_SET_ARRAYS = ("world_index", "goal_index", "step_limit")
_RULE_KEYWORDS = ("done_actions",)  # of the tasks that have them


def rules(env: GridEnv, state: GridState, params: Any) -> dict[str, Any]:
    played = env.rules_for(state, params)
    return {
        "goal": played.goal if played.is_built_in else type(played).__name__,
        "max_steps": int(np.asarray(env.step_limit(state, params))),
        "see_through_walls": params.see_through_walls,
        **{name: value for name, value in vars(env).items() if name in _RULE_KEYWORDS},
    } | ({"kinds": [f"{kind.color} {kind.name}" for kind in state.kinds.members]} if state.kinds else {})


def write_state(state: GridState) -> dict[str, Any]:
    return {
        "mission": decode_mission(state.mission),
        **{name: write_array(getattr(state, name)) for name in (*_array_names(state), "cells")},
    } | ({} if state.memory is None else {"memory": write_tree(state.memory)})


def read_state(record: Mapping[str, Any], shapes: GridState, params: Any) -> GridState:
    arrays = {
        name: read_array(record, name, getattr(shapes, name).shape, getattr(shapes, name).dtype)
        for name in _array_names(shapes)
    }
    size = np.subtract(shapes.padded_cells.shape, 2 * shapes.margin).tolist()
    things = read_array(record, "cells", tuple(size), shapes.padded_cells.dtype)
    places = np.concatenate([arrays["agent_pos"][None], arrays["landmarks"]])
    if (places < 0).any() or (places >= size).any():
        raise ValueError(
            f"agent_pos and landmarks must lie on the map of {size[0]} rows and {size[1]} columns"
        )
    checks.integer(int(arrays["agent_dir"]), "agent_dir", 0, 3)
    if isinstance(shapes, WorldSetState):
        checks.integer(int(arrays["goal_index"]), "goal_index", 0, len(params.goals) - 1)
    codes = np.unique(np.append(things, arrays["carrying"]))
    codes = cells.without_marks(codes) if shapes.has_marks else codes
    if not all(cells.is_valid(code, shapes.kinds.cells) for code in codes.tolist()):
        raise ValueError("cells or carrying holds a number that is not a cell")
    memory = read_tree(record, "memory", shapes.memory)
    encode = encode_instruction if isinstance(memory, Progress) and memory.clauses else encode_mission
    mission = encode(checks.text(record.get("mission"), "mission"), shapes.mission.shape[0])
    if mission.shape != shapes.mission.shape:
        raise ValueError("its mission is longer than this env has room for")
    padded = np.pad(things, shapes.margin, constant_values=GREY_WALL)
    return shapes.replace(padded_cells=padded, mission=mission, memory=memory, **arrays)


def _array_names(state: GridState) -> list[str]:
    return [name for name in (*_COMMON_ARRAYS, *_WORLD_SET_ARRAYS) if hasattr(state, name)]
