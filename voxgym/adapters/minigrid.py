"""Imports the level of a live MiniGrid env as a world."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.export import Snapshot, to_world
from voxgym.worlds import DOOR_STATES, Entity, EvoWorld, Task


class _Aim(NamedTuple):
    """What a MiniGrid task's own `step` looks for."""

    goal: str
    is_target: Callable[[Any], bool] = lambda thing: False
    landmarks: tuple[Any, ...] = ()  # MiniGrid's objects


def from_minigrid(env: Any, goal: str | None = None) -> EvoWorld:
    """The level that a MiniGrid env is playing, as a world that `GridWorld-v0` plays the same way.

    Args:
        env: a MiniGrid env that has been reset, with or without wrappers.
        goal: "reach", for an env with a `step` of its own, whose rules cannot be read from it.

    Raises:
        ValueError: if the env has not been reset, or its rules are unknown and `goal` is not given.
    """
    env = env.unwrapped
    if env.agent_pos is None:
        raise ValueError("reset the MiniGrid env before importing its level")
    aim = _aim(env) if goal is None else _Aim(goal)
    things = env.grid.grid

    def code(thing: Any) -> int:
        return cells.EMPTY if thing is None else cells.encode_entity(_entity(thing, aim))

    col, row = map(int, env.agent_pos)
    level = Snapshot(
        cells=np.array(list(map(code, things)), np.uint32).reshape(env.grid.height, env.grid.width),
        agent_pos=(row, col),
        agent_dir=int(env.agent_dir),
        carrying=code(env.carrying),
        landmarks=[divmod(things.index(landmark), env.grid.width) for landmark in aim.landmarks],
    )
    task = Task(aim.goal, None, env.max_steps, env.mission, see_through_walls=env.see_through_walls or None)
    return to_world(level, task)


def _entity(thing: Any, aim: _Aim) -> Entity:
    state = DOOR_STATES[thing.encode()[2]] if thing.type == "door" else None
    content = None if thing.contains is None else _entity(thing.contains, aim)
    return Entity(thing.type, thing.color, state, contains=content, target=bool(aim.is_target(thing)) or None)


def _aim(env: Any) -> _Aim:
    def looks_like(kind: str, color: str) -> Callable[[Any], bool]:
        return lambda thing: (thing.type, thing.color) == (kind, color)

    owner = next(cls for cls in type(env).__mro__ if "step" in vars(cls))
    match owner.__name__ if owner.__module__.startswith("minigrid.") else None:
        case "MiniGridEnv":
            return _Aim("reach")
        case "DynamicObstaclesEnv":
            return _Aim("dodge", landmarks=tuple(env.obstacles))
        case "KeyCorridorEnv" | "UnlockPickupEnv" | "BlockedUnlockPickupEnv" | "ObstructedMazeEnv":
            return _Aim("pickup", lambda thing: thing is env.obj)
        case "UnlockEnv":
            return _Aim("open", lambda thing: thing is env.door)
        case "FetchEnv":
            return _Aim("fetch", looks_like(env.targetType, env.targetColor))
        case "GoToDoorEnv":
            return _Aim("go_to_no_toggle", looks_like("door", env.target_color))
        case "GoToObjectEnv":
            return _Aim("go_to_no_toggle", looks_like(env.targetType, env.target_color))
        case "PutNearEnv":
            return _Aim(
                "put_near", looks_like(env.move_type, env.moveColor), (env.grid.get(*env.target_pos),)
            )
        case "RedBlueDoorEnv":
            return _Aim("open_in_order", landmarks=(env.red_door, env.blue_door))
        case "MemoryEnv":
            # MiniGrid keeps the cells on the hallway's side of the two objects.
            ends = (env.success_pos, env.failure_pos)
            return _Aim("match", landmarks=tuple(env.grid.get(x, 2 * y - env.height // 2) for x, y in ends))
    raise ValueError(
        f"{owner.__name__} has rules of its own in `step`, which cannot be imported; "
        'pass goal="reach" to import the level without them'
    )
