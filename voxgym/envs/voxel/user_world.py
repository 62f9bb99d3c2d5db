"""`VoxelWorld-v0`: a user's file, with one of the stock rewards."""

import dataclasses
import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

from jax import Array

from voxgym.envs import keywords
from voxgym.envs.voxel.compiler import compile_voxel_world
from voxgym.envs.voxel.env import VoxelEnv
from voxgym.envs.voxel.observations import ORIENTATION, SHAPE, VELOCITY, Part, floor
from voxgym.envs.voxel.robots import robot_of
from voxgym.envs.voxel.state import Moment, VoxelParams
from voxgym.envs.voxel.tasks import manipulation, movement
from voxgym.worlds import MAX_SIDE, EvoWorld, Task, fields
from voxgym.worlds.shipped import shipped_world


class _Walk(VoxelEnv):
    observation = (VELOCITY, ORIENTATION, SHAPE, floor(5))


GOALS: dict[str, VoxelEnv] = {
    "walk": _Walk(),
    "climb": movement.Climber(),
    "jump": movement.Jumper(),
    "flip": movement.Flipper(),
    "push": manipulation.Pusher(),
    "carry": manipulation.Carrier(),
    "throw": manipulation.Thrower(),
}
"""Each goal borrows the observation and the reward of a task, but not its endings."""


class VoxelWorld(VoxelEnv):
    """Plays the robot of a world file. Its `task` may give `goal`, `target`, `robot` and `max_steps`.

    Args:
        world: an `EvoWorld` or the path of its file.
        start_at: `(x, y)` of the body's bottom left corner. By default `body` takes the robot's place.
        allow_experimental_slopes: compiles slopes as whole fixed voxels, so that a world can be inspected.
    """

    world: Any = None
    start_at: tuple[int, int] | None = None
    allow_experimental_slopes: bool = False

    @cached_property
    def program(self) -> Self:
        return dataclasses.replace(super().program, world=None, start_at=None)

    def compile_world(self) -> VoxelParams:
        if isinstance(self.world, str | os.PathLike):
            world = EvoWorld.from_json(self.world)
            with fields.located(str(self.world)):
                return self._compile(world)
        if self.world is not None and not isinstance(self.world, EvoWorld):
            raise fields.refusal("world", "an EvoWorld or the path of a world file", self.world)
        return self._compile(shipped_world("voxel-playground") if self.world is None else self.world.copy())

    def _compile(self, world: EvoWorld) -> VoxelParams:
        self._check(world)
        task, robot = world.task or Task(), robot_of(world)
        goal = fields.word(task.goal or "walk", "task.goal", GOALS)
        if GOALS[goal].target is not None and task.target is None:
            raise ValueError(f"the goal {goal!r} needs task.target, the name of the object to move")
        if self.start_at is not None:
            spawn = keywords.point(self, "start_at", 0, MAX_SIDE, MAX_SIDE)[::-1]
        elif robot is not None:
            spawn = robot.get_pos()
        else:
            raise ValueError("no object has an actuator; add a robot, or give start_at=(x, y) for a body")
        if robot is not None:
            world.task = None
            world.remove_object(robot.name)
        return compile_voxel_world(
            [world],
            (robot or self.default_body) if self.body is None else self.body,
            self.connections,
            spawn,
            max_steps=(task.max_steps or self.step_limit) if self.max_steps is None else self.max_steps,
            dtype=self.dtype,
            physics=self.physics,
            target=task.target,
            goal=goal,
            allow_slopes=self.allow_experimental_slopes,
        )

    def _check(self, world: EvoWorld) -> None:
        keywords.flags(self, "allow_experimental_slopes")
        if world.is_gridworld:
            raise ValueError("this is a gridworld; play it with GridWorld-v0")
        world.check()

    def observation_parts(self, params: VoxelParams) -> Sequence[Part]:
        return GOALS[str(params.plan.goal)].observation

    def reward(self, before: Moment, now: Moment) -> Array:
        return GOALS[str(now.params.plan.goal)].reward(before, now)
