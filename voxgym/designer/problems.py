"""What is wrong with a drawing, and where. The rules and their messages are the package's own."""

from collections import Counter
from typing import Any

from voxgym.designer.drawings import Drawing, cells_of, filled_objects, to_world
from voxgym.envs.gridworld.solver import DEFAULT_EFFORT
from voxgym.envs.gridworld.solver.survey import solvability
from voxgym.envs.voxel.user_world import VoxelWorld
from voxgym.softbody import has_actuator
from voxgym.worlds import CONTRACTILE, EvoWorld, Task, fields

# A verdict is asked for after every stroke.
_SOLVER_EFFORT = DEFAULT_EFFORT // 5


def broken_rule(drawing: Drawing) -> dict[str, Any] | None:
    """The first rule of the format that the drawing breaks, with the cells concerned."""
    try:
        to_world(drawing)
    except ValueError as error:
        named = [
            obj for obj in filled_objects(drawing) if _names(str(error), obj["name"], drawing.get("task"))
        ]
        counts = Counter((x, y) for obj in named for x, y, _ in cells_of(obj).tolist())
        shared = [cell for cell, count in counts.items() if count > 1]
        return {"message": str(error), "cells": shared or list(counts)}
    return None


def verdict(world: EvoWorld) -> dict[str, Any]:
    """Whether a gridworld can be won, or a voxel world can run. A valid file need do neither."""
    if world.is_gridworld:
        status, message = solvability(world, _SOLVER_EFFORT)
        return {"status": status, "message": message, "cells": []}
    try:
        VoxelWorld(world=world).compile_world()
    except ValueError as error:
        return {"status": "cannot run", "message": str(error), "cells": _refused_voxels(str(error), world)}
    return {"status": "runs", "message": "ready to run", "cells": []}


def _names(message: str, name: str, task: Any) -> bool:
    if fields.object_label(name) in message:
        return True
    # An error in the task names a field, and the field names the objects.
    return any(
        f"task.{key}" in message and (name in value if isinstance(value, list) else name == value)
        for key, value in fields.record(task or {}, "task").items()
    )


def _refused_voxels(message: str, world: EvoWorld) -> list[list[int]]:
    objects, robot = world.objects.values(), (world.task or Task()).robot
    if "has slopes" in message:
        places = [obj.positions[obj.types > CONTRACTILE] for obj in objects]
    elif message.startswith(("the body", "connections", "the robot", "the world has several robots")):
        robots = [obj for obj in objects if (has_actuator(obj.types) if robot is None else obj.name == robot)]
        places = [obj.positions for obj in robots]
    else:
        places = []
    return [cell for positions in places for cell in positions.tolist()]
