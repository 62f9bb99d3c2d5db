"""Turns a voxel task's level into a world, and tells which level a world is."""

import dataclasses
from collections import Counter
from itertools import chain, count
from typing import Any

import numpy as np

from voxgym.envs.voxel.robots import is_population, place_robots, robot_of
from voxgym.envs.voxel.state import VoxelState
from voxgym.softbody import Shape
from voxgym.worlds import EvoWorld, Task


def arrangement_of(state: VoxelState) -> int:
    if np.ndim(state.step_count):
        raise ValueError(
            "this needs one world, not a batch; pick one with jax.tree.map(lambda x: x[i], state)"
        )
    return int(state.motion.arrangement)


def with_robot(
    scenery: EvoWorld, body: Any, connections: Any, spawn: tuple[int, int], task: Task
) -> EvoWorld:
    """A copy of the scenery, with a robot that is given as the keywords give one."""
    if is_population(body):
        raise ValueError("a world holds one robot, and this env has a population; make it with one body")
    (robot,) = place_robots(body, connections, spawn, [])
    world, names = scenery.copy(), chain(["robot"], (f"robot_{number}" for number in count(2)))
    name = next(name for name in names if name not in world.objects)
    world.add_from_array(name, robot.types, robot.x, robot.y, robot.connections)
    world.task = dataclasses.replace(task, robot=name)
    return world


def scenery_of(world: EvoWorld) -> Counter[tuple[Any, ...]]:
    """The objects other than the robot, whatever their names, in a form that can be compared."""
    robot = robot_of(world)
    shapes = (Shape.of_object(obj)._replace(name="") for obj in world.objects.values() if obj is not robot)
    return Counter((shape.x, shape.y, *shape.form) for shape in shapes)
