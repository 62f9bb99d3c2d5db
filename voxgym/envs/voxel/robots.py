"""Reads the `body` and `connections` keywords, and checks that each robot fits where it starts."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxgym.core import checks
from voxgym.softbody import Shape, has_actuator
from voxgym.softbody.bodies import checked_robot
from voxgym.worlds import CONTRACTILE, EvoWorld, Task, WorldObject, fields
from voxgym.worlds.body_files import load_body
from voxgym.worlds.faults import concerning, fault

_SINGLE = (str, os.PathLike, EvoWorld, WorldObject)


def is_population(body: Any) -> bool:
    if isinstance(body, _SINGLE) or not _is_filled_list(body) or _is_body_with_links(body):
        return False
    return isinstance(body[0], _SINGLE) or (_is_filled_list(body[0]) and _is_filled_list(body[0][0]))


def _is_body_with_links(value: Any) -> bool:
    """Tells `(body, connections)`, as `sample_robot` returns it, from a population of two bodies."""
    if not isinstance(value, list | tuple) or len(value) != 2:
        return False
    body, links = map(_as_matrix, value)
    if body is None or links is None or len(links) != 2:
        return body is not None and value[1] is None
    cannot_be_body = not links.size or links.max() > CONTRACTILE
    if isinstance(value, tuple) and cannot_be_body:
        return True
    if not (isinstance(value, tuple) or cannot_be_body):
        return False
    try:
        checked_robot(body, links, 0, 0)
    except ValueError:
        return False
    return True


def _as_matrix(value: Any) -> NDArray[Any] | None:
    try:
        array = np.asarray(value)
    except ValueError:  # rows of several lengths
        return None
    return array if array.ndim == 2 and array.dtype.kind in "iuf" else None


def _is_filled_list(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return is_list and len(value) > 0


def place_robots(body: Any, connections: Any, spawn: tuple[int, int], others: Sequence[Shape]) -> list[Shape]:
    """One robot for a single body, or one for each of a population."""
    taken = {
        (x, y): shape.name for shape in others for x, y in shape.cells(*np.nonzero(shape.types)).T.tolist()
    }
    if not is_population(body):
        return [_place(body, connections, spawn, taken)]
    if connections is None:
        connections = [None] * len(body)
    if not _is_filled_list(connections) or len(connections) != len(body):
        raise checks.refusal(
            "connections", f"a list with an entry for each of {len(body)} bodies", connections
        )
    robots = []
    for index, (one, links) in enumerate(zip(body, connections, strict=True)):
        with checks.located(f"body {index}"):
            robots.append(_place(one, links, spawn, taken))
    return robots


def _place(body: Any, connections: Any, spawn: tuple[int, int], taken: dict[tuple[int, int], str]) -> Shape:
    file = os.fspath(body) if isinstance(body, str | os.PathLike) else None
    drawn = body if isinstance(body, WorldObject) else None
    if isinstance(body, _SINGLE):
        body, stored = _load(body)
        connections = stored if connections is None else connections
    elif _is_body_with_links(body):
        if connections is not None:
            raise ValueError("body is a pair (body, connections), so connections= must be left out")
        body, connections = body
    with checks.located(file), concerning(drawn):
        robot = checked_robot(body, connections, *spawn)
    for x, y in robot.cells(*np.nonzero(robot.types)).T.tolist():
        if (x, y) in taken:
            rows, cols = robot.types.shape
            raise ValueError(
                f"the body, {cols} wide and {rows} high, overlaps {fields.object_label(taken[x, y])} at "
                f"({x}, {y}); {_room(spawn, cols, taken)}"
            )
    return robot


def _room(spawn: tuple[int, int], wanted_width: int, taken: dict[tuple[int, int], str]) -> str:
    across, up = (np.array(list(taken)) - spawn).T
    across, up = (offsets[(across >= 0) & (up >= 0)] for offsets in (across, up))
    width = across[up == 0].min(initial=wanted_width)
    if width == 0:
        return f"there is no room at the start, {spawn}"
    above = up[across < width]
    height = f"{above.min()} high" if above.size else "of any height"
    return f"the start, {spawn}, has room for a body {width} wide and {height}"


def robot_of(world: EvoWorld) -> WorldObject | None:
    """The object that `task.robot` names, or else the only one with an actuator."""
    if world.task is not None and world.task.robot is not None:
        return world.objects[world.task.robot]
    robots = [obj for obj in world.objects.values() if has_actuator(obj.types)]
    if len(robots) > 1:
        names = checks.shown([robot.name for robot in robots])
        raise fault(f"the world has several robots, {names}; name the controlled one in task.robot", *robots)
    return robots[0] if robots else None


def is_plain_terrain(world: EvoWorld) -> bool:
    """Whether a voxel world holds no robot and says nothing of how it is played."""
    states_task = world.task is not None and dataclasses.replace(world.task, extras={}) != Task()
    return not states_task and not any(has_actuator(obj.types) for obj in world.objects.values())


def _load(source: Any) -> tuple[Any, Any]:
    if isinstance(source, str | os.PathLike):
        if not isinstance(loaded := load_body(source), EvoWorld):
            return loaded
        with checks.located(os.fspath(source)):
            return _load(loaded)
    robot = robot_of(source) if isinstance(source, EvoWorld) else source
    if robot is None:
        raise ValueError("the world given as a body has no actuator")
    return robot.get_structure(), robot.get_connections()
