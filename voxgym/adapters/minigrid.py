"""Imports the level of a live MiniGrid env as a world."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from voxgym.adapters.minigrid_babyai import babyai_world
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.export import Snapshot, to_world
from voxgym.worlds import DOOR_STATES, Entity, EvoWorld, Task
from voxgym.worlds.task import INSTRUCTION

_ENV_METHODS = ("step", "_reward", "gen_obs", "gen_obs_grid", "get_view_exts", "front_pos", "dir_vec")
_OBJECT_METHODS = ("can_overlap", "can_pickup", "can_contain", "see_behind", "toggle", "encode")


class _Aim(NamedTuple):
    """What a MiniGrid task's own `step` looks for."""

    goal: str
    is_target: Callable[[Any], bool] = lambda thing: False
    landmarks: tuple[Any, ...] = ()  # MiniGrid's objects


def from_minigrid(env: Any, goal: str | None = None, *, agent_view_size: int = 7) -> EvoWorld:
    """The level that a MiniGrid env is playing, as a world that `GridWorld-v0` plays the same way.

    Args:
        env: a MiniGrid env that has been reset, with or without wrappers.
        goal: "reach", to import the level without the rules of an env that has a `step`, a `_reward` or
            an observation of its own, which cannot be read from it.
        agent_view_size: the one that the world will be played with. A world does not hold it.

    Raises:
        ValueError: if the env has not been reset, or the world would play differently.
    """
    env = env.unwrapped
    if env.agent_pos is None:
        raise ValueError("reset the MiniGrid env before importing its level")
    if env.agent_view_size != agent_view_size:
        raise ValueError(
            f"the env has a view size of {env.agent_view_size}, which a world does not hold; "
            f"pass agent_view_size={env.agent_view_size} both to from_minigrid and to make"
        )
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
    return babyai_world(env, level, task) if aim.goal == INSTRUCTION else to_world(level, task)


def _entity(thing: Any, aim: _Aim) -> Entity:
    if (own := _own_behaviour(thing, _OBJECT_METHODS)) or thing.type != _standard_class(
        thing
    ).__name__.lower():
        raise ValueError(
            f"the level holds a {type(thing).__name__}, which has its own `{own or 'type'}`; "
            "only MiniGrid's own objects can be imported"
        )
    state = DOOR_STATES[thing.encode()[2]] if thing.type == "door" else None
    content = None if thing.contains is None else _entity(thing.contains, aim)
    return Entity(thing.type, thing.color, state, contains=content, target=bool(aim.is_target(thing)) or None)


def _standard_class(thing: Any) -> type:
    return next((cls for cls in type(thing).__mro__ if cls.__module__.startswith("minigrid.")), object)


def _own_behaviour(thing: Any, methods: tuple[str, ...]) -> str | None:
    """The first of the methods that a subclass, or an assignment, has replaced."""
    standard = _standard_class(thing)
    replaced = (
        name
        for name in methods
        if name in vars(thing) or getattr(type(thing), name, None) is not getattr(standard, name, None)
    )
    return next(replaced, None)


def _aim(env: Any) -> _Aim:
    def looks_like(kind: str, color: str) -> Callable[[Any], bool]:
        return lambda thing: (thing.type, thing.color) == (kind, color)

    own = _own_behaviour(env, _ENV_METHODS)
    match None if own else next(cls for cls in type(env).__mro__ if "step" in vars(cls)).__name__:
        case "MiniGridEnv":
            return _Aim("reach")
        case "RoomGridLevel":
            return _Aim(INSTRUCTION)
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
        f"{type(env).__name__} has rules of its own in `{own or 'step'}`, which cannot be imported; "
        'pass goal="reach" to import the level without them'
    )
