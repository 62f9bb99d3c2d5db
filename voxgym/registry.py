"""The table of ids, and `make`."""

import dataclasses
import difflib
from typing import Any, NamedTuple

import numpy as np

from voxgym.envs.base import AnyEnvironment
from voxgym.envs.gridworld.tasks.crossing import Crossing
from voxgym.envs.gridworld.tasks.door_key import DoorKey
from voxgym.envs.gridworld.tasks.dynamic_obstacles import DynamicObstacles
from voxgym.envs.gridworld.tasks.empty import Empty
from voxgym.envs.gridworld.tasks.four_rooms import FourRooms
from voxgym.envs.gridworld.tasks.key_corridor import KeyCorridor
from voxgym.worlds import fields

NAMESPACE = "voxgym"


class Entry(NamedTuple):
    task: type[AnyEnvironment]
    keywords: dict[str, Any]


def _entry(task: type[AnyEnvironment], **keywords: Any) -> Entry:
    return Entry(task, keywords)


_CROSSINGS = ((9, 1), (9, 2), (9, 3), (11, 5))

REGISTRY: dict[str, Entry] = {
    **{f"MiniGrid-Empty-{n}x{n}-v0": _entry(Empty, size=n) for n in (5, 6, 8, 16)},
    **{f"MiniGrid-Empty-Random-{n}x{n}-v0": _entry(Empty, size=n, agent_start_pos=None) for n in (5, 6)},
    **{f"MiniGrid-DoorKey-{n}x{n}-v0": _entry(DoorKey, size=n) for n in (5, 6, 8, 16)},
    "MiniGrid-FourRooms-v0": _entry(FourRooms),
    **{
        f"MiniGrid-Dynamic-Obstacles-{n}x{n}-v0": _entry(DynamicObstacles, size=n, n_obstacles=n // 2)
        for n in (5, 6, 8, 16)
    },
    **{
        f"MiniGrid-Dynamic-Obstacles-Random-{n}x{n}-v0": _entry(
            DynamicObstacles, size=n, n_obstacles=n // 2, agent_start_pos=None
        )
        for n in (5, 6)
    },
    **{
        f"MiniGrid-KeyCorridorS{size}R{rows}-v0": _entry(KeyCorridor, room_size=size, num_rows=rows)
        for size, rows in ((3, 1), (3, 2), (3, 3), (4, 3), (5, 3), (6, 3))
    },
    **{f"MiniGrid-LavaCrossingS{s}N{n}-v0": _entry(Crossing, size=s, num_crossings=n) for s, n in _CROSSINGS},
    **{
        f"MiniGrid-SimpleCrossingS{s}N{n}-v0": _entry(Crossing, size=s, num_crossings=n, obstacle_type="wall")
        for s, n in _CROSSINGS
    },
}


def ids() -> list[str]:
    """Every registered id."""
    return list(REGISTRY)


def lookup(env_id: str) -> Entry:
    """The entry for an id, with or without Gymnasium's `voxgym/` prefix."""
    name = env_id.removeprefix(f"{NAMESPACE}/")
    if name in REGISTRY:
        return REGISTRY[name]
    by_lower_case = {known.lower(): known for known in REGISTRY}
    close = [known for known in by_lower_case if name.lower() in known][:3]
    close = close or difflib.get_close_matches(name.lower(), by_lower_case, cutoff=0.5)
    hint = f"did you mean {' or '.join(by_lower_case[known] for known in close)}? " if close else ""
    raise ValueError(f"unknown id {env_id!r}; {hint}`voxgym list` prints them all")


def make(env_id: str, **keywords: Any) -> tuple[AnyEnvironment, Any]:
    """Returns `(env, params)`: a task's pure functions, and its compiled world.

    Raises:
        ValueError: for an unknown id or keyword, or a value that the task does not accept.
    """
    task, defaults = lookup(env_id)
    accepted = [field.name for field in dataclasses.fields(task)]
    with fields.located(env_id):
        if unknown := keywords.keys() - accepted:
            raise ValueError(f"unknown keyword {min(unknown)!r}; accepted: {', '.join(sorted(accepted))}")
        env = task(**{name: _hashable(value) for name, value in (defaults | keywords).items()})
        return env, env.default_params


def _hashable(value: Any) -> Any:
    """An environment is a key of JAX's cache of programs, so lists and arrays become tuples."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value
