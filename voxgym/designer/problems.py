"""What is wrong with a drawing, and where. The rules and their messages are the package's own."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from voxgym.core.errors import WorldError, one_line
from voxgym.designer.drawings import cut_links
from voxgym.designer.evogym_order import evogym_order
from voxgym.envs.gridworld.solver import DEFAULT_EFFORT
from voxgym.envs.gridworld.solver.survey import solvability
from voxgym.envs.voxel.robots import robot_of
from voxgym.envs.voxel.user_world import GOALS, VoxelWorld
from voxgym.softbody.bodies import is_connected
from voxgym.worlds import FIXED, EvoWorld, Task, fields
from voxgym.worlds.faults import fault

# A verdict is asked for after every stroke.
_SOLVER_EFFORT = DEFAULT_EFFORT // 5


def described(error: Exception) -> dict[str, Any]:
    """An error as the page shows it: its message, and the cells to mark."""
    if isinstance(error, WorldError):
        return {"message": error.problem, "cells": error.cells}
    return {"message": one_line(error), "cells": []}


def verdict(world: EvoWorld) -> dict[str, Any]:
    """Whether a gridworld can be won, or a voxel world can run. A valid file need do neither."""
    if world.is_gridworld:
        status, message = solvability(world, _SOLVER_EFFORT)
        return {"status": status, "message": message, "cells": [], "warnings": []}
    warnings = list(map(described, _evogym_faults(world)))
    try:
        VoxelWorld(world=world).compile_world()
    except ValueError as error:
        return {"status": "cannot run", **described(error), "warnings": warnings}
    if doubt := next(_doubts(world), None):
        return {"status": "doubtful", **described(doubt), "warnings": warnings}
    return {"status": "runs", "message": "ready to run", "cells": [], "warnings": warnings}


def _doubts(world: EvoWorld) -> Iterator[WorldError]:
    """What a voxel world that runs will hardly be meant to do."""
    task, robot = world.task or Task(), robot_of(world)
    movers = {} if robot is None else {"robot": robot}
    if task.target is not None and GOALS[task.goal or "walk"].target is not None:
        movers["target"] = world.objects[task.target]
    for role, obj in movers.items():
        if (fixed := obj.types == FIXED).any():
            problem = f"the {role}, {fields.shown(obj.name)}, has fixed cells, so it stays in place"
            yield WorldError(problem, [obj.name], obj.positions[fixed])
    if robot is not None and len(cuts := cut_links(robot)):
        problem = "the robot may fold into itself where a link is cut, which ends the episode"
        yield WorldError(problem, [robot.name], robot.positions[np.unique(cuts)])


def _evogym_faults(world: EvoWorld) -> Iterator[WorldError]:
    """Why EvoGym would not open the file as it is drawn."""
    try:
        evogym_order(list(world.objects.values()))
    except WorldError as error:
        yield error
    for obj in world.objects.values():
        if not is_connected(obj.get_structure(), obj.get_connections()):
            label = fields.object_label(obj.name)
            yield fault(f"EvoGym would drop {label}, which is in several pieces; Split parts them", obj)
            return
