"""Gridworld episodes saved part-way, as JSON files with a format version."""

import json
import math
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array
from numpy.typing import NDArray

from voxgym.core import checks
from voxgym.core.draws import raw
from voxgym.core.files import FilePath, replace_file
from voxgym.envs.base import AnyEnvironment
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.babyai.verifier import Progress
from voxgym.envs.gridworld.cells import GREY_WALL
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.memory import Memory
from voxgym.envs.gridworld.missions import decode_mission, encode_instruction, encode_mission
from voxgym.envs.gridworld.state import GridParams, GridState
from voxgym.envs.gridworld.world_set import WorldSetState
from voxgym.worlds import fields, files

FORMAT = "voxgym episode"
VERSION = 2
"""Version 2 adds `memory`, `kinds` and marks where a task has them. A file of version 1 has none."""

_COMMON_ARRAYS = ("step_count", "agent_pos", "agent_dir", "carrying", "landmarks")
_WORLD_SET_ARRAYS = ("world_index", "goal_index", "step_limit")


class SavedEpisode(NamedTuple):
    state: GridState
    key: NDArray[np.uint32] | None  # raw, which `jax.random` accepts


def save_episode(
    path: FilePath,
    env: AnyEnvironment,
    state: GridState,
    params: GridParams | None = None,
    key: Array | NDArray[np.uint32] | None = None,
) -> None:
    """Saves one world's state, and the key to go on with. A failed save leaves the old file whole."""
    record = {"format": FORMAT, "version": VERSION, "id": env.name, **_rules(_gridworld(env), state, params)}
    record["key"] = None if key is None else np.asarray(raw(key)).tolist()
    record["mission"] = decode_mission(state.mission)
    record |= {name: np.asarray(getattr(state, name)).tolist() for name in (*_array_names(state), "cells")}
    if state.memory is not None:
        record["memory"] = {name: _listed(values) for name, values in _named(state.memory).items()}
    replace_file(path, (json.dumps(record) + "\n").encode())


def load_episode(path: FilePath, env: AnyEnvironment, params: GridParams | None = None) -> SavedEpisode:
    """Opens a saved episode, to go on with it in `env`.

    Raises:
        ValueError: if the file is damaged, or is from another id, other keywords or a newer format.
    """
    task = _gridworld(env)
    with checks.located(os.fspath(path)):
        record = _checked_header(files.load_json(path), env.name)
        shapes = jax.eval_shape(lambda: task.reset(jax.random.key(0), params)[1])
        state = _read_state(record, shapes)
        if isinstance(state, WorldSetState):
            checks.integer(
                int(state.goal_index), "goal_index", 0, len(env.params_or_default(params).goals) - 1
            )
        if hasattr(task, "done_actions") and state.memory.done_actions != task.done_actions:
            raise ValueError(f"it was not saved with done_actions={task.done_actions}, which this env has")
        for name, value in _rules(task, state, params).items():
            if record.get(name) != value:
                raise ValueError(
                    f"it was saved with {name} {checks.shown(record.get(name))}, and this env has {value!r}"
                )
        key = None if record.get("key") is None else _array(record, "key", (2,), np.dtype(np.uint32))
        return SavedEpisode(state, key)


def _gridworld(env: AnyEnvironment) -> GridEnv:
    if not isinstance(env, GridEnv):
        raise ValueError(f"only gridworld episodes can be saved, and {env.name} is not a gridworld")
    return env


def _array_names(state: GridState) -> list[str]:
    return [name for name in (*_COMMON_ARRAYS, *_WORLD_SET_ARRAYS) if hasattr(state, name)]


def _rules(env: GridEnv, state: GridState, params: GridParams | None) -> dict[str, Any]:
    """What must be the same, beyond the state, for the episode to go on as it would have."""
    params = env.params_or_default(params)
    if np.ndim(state.agent_dir):
        raise ValueError("an episode is one world, not a batch")
    rules = env.rules_for(state, params)
    return {
        "goal": rules.goal if rules.is_built_in else type(rules).__name__,
        "max_steps": int(np.asarray(env.step_limit(state, params))),
        "see_through_walls": params.see_through_walls,
    } | ({"kinds": [f"{kind.color} {kind.name}" for kind in state.kinds.members]} if state.kinds else {})


def _named(memory: Memory) -> dict[str, Any]:
    return {
        jax.tree_util.keystr(path, simple=True, separator="."): values
        for path, values in jax.tree.leaves_with_path(memory)
    }


def _listed(values: Array) -> Any:
    """Floats are written as text, since JSON has no infinities."""
    array = np.asarray(values)
    return (array if array.dtype.kind in "biu" else array.astype(float).astype(str)).tolist()


def _read_memory(record: Mapping[str, Any], shapes: Memory) -> Memory:
    saved, needed = fields.record(record.get("memory", {}), "memory"), _named(shapes)
    if saved.keys() != needed.keys():
        raise ValueError(f"its memory holds {checks.shown(list(saved))}, and this env's {list(needed)}")
    with checks.located("memory"):
        arrays = [_array(saved, name, like.shape, like.dtype) for name, like in needed.items()]
    return jax.tree.unflatten(jax.tree.structure(shapes), arrays)


def _checked_header(data: Any, env_id: str) -> Mapping[str, Any]:
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError(f'this is not a saved episode, whose "format" is "{FORMAT}"')
    record = fields.record(data, "the episode", required=("version", "id", "mission"))
    checks.format_version(record["version"], VERSION)
    if record["id"] != env_id:
        raise ValueError(f"it is an episode of {checks.shown(record['id'])}, not of {env_id!r}")
    return record


def _read_state(record: Mapping[str, Any], shapes: GridState) -> GridState:
    arrays = {
        name: _array(record, name, getattr(shapes, name).shape, getattr(shapes, name).dtype)
        for name in _array_names(shapes)
    }
    size = np.subtract(shapes.padded_cells.shape, 2 * shapes.margin).tolist()
    things = _array(record, "cells", tuple(size), shapes.padded_cells.dtype)
    places = np.concatenate([arrays["agent_pos"][None], arrays["landmarks"]])
    if (places < 0).any() or (places >= size).any():
        raise ValueError(
            f"agent_pos and landmarks must lie on the map of {size[0]} rows and {size[1]} columns"
        )
    checks.integer(int(arrays["agent_dir"]), "agent_dir", 0, 3)
    checks.integer(int(arrays["step_count"]), "step_count", 0, 2**31 - 2)
    codes = np.unique(np.append(things, arrays["carrying"]))
    codes = cells.without_marks(codes) if shapes.has_marks else codes
    if not all(cells.is_valid(code, shapes.kinds.cells) for code in codes.tolist()):
        raise ValueError("cells or carrying holds a number that is not a cell")
    memory = _read_memory(record, shapes.memory)
    encode = encode_instruction if isinstance(memory, Progress) and memory.clauses else encode_mission
    mission = encode(checks.text(record["mission"], "mission"), shapes.mission.shape[0])
    if mission.shape != shapes.mission.shape:
        raise ValueError("its mission is longer than this env has room for")
    padded = np.pad(things, shapes.margin, constant_values=GREY_WALL)
    return shapes.replace(padded_cells=padded, mission=mission, memory=memory, **arrays)


def _array(
    record: Mapping[str, Any], name: str, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> NDArray[Any]:
    values = np.array(record.get(name), object)
    if values.shape != shape and (values.size or math.prod(shape)):
        raise ValueError(f"{name} has shape {values.shape}, and this env needs {shape}")
    entries = values.ravel().tolist()
    if dtype.kind in "iu":
        checks.integers(entries, name, int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
    elif dtype.kind == "b":
        for entry in entries:
            checks.flag(entry, name)
    else:
        with checks.located(name):
            values = np.array([float(checks.text(entry, "each number")) for entry in entries])
    return values.astype(dtype).reshape(shape)
