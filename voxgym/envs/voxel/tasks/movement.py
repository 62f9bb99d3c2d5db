"""Climbing, jumping, flipping and balancing."""

import math

import jax.numpy as jnp
from jax import Array

from voxgym.envs.voxel.default_bodies import BLOCK, CLIMBER
from voxgym.envs.voxel.env import VoxelEnv
from voxgym.envs.voxel.observations import ORIENTATION, SHAPE, VELOCITY, ceiling, floor
from voxgym.envs.voxel.rules import Ending, approach
from voxgym.envs.voxel.state import Moment


class Climber(VoxelEnv):
    """Climb a straight pipe."""

    terrain, step_limit, default_body = "voxel-pipe", 400, CLIMBER
    endings = (Ending(lambda now: now.robot.y > 8.6, bonus=1),)

    def reward(self, before: Moment, now: Moment) -> Array:
        return now.robot.y - before.robot.y


class SoftPipeClimber(Climber):
    """Climb a pipe with soft patches."""

    terrain, step_limit = "voxel-soft-pipe", 600
    endings = (Ending(lambda now: now.robot.y > 6.5, bonus=1),)


class BentPipeClimber(VoxelEnv):
    """Climb a pipe that bends to the right."""

    terrain, step_limit, default_body = "voxel-bent-pipe", 1000, CLIMBER
    observation = (VELOCITY, ORIENTATION, SHAPE, ceiling(3))

    def reward(self, before: Moment, now: Moment) -> Array:
        return now.robot.y - before.robot.y + 0.2 * (now.robot.x - before.robot.x)


class Jumper(VoxelEnv):
    """Jump high, on the spot."""

    terrain, spawn, default_body = "voxel-yard", (32, 1), BLOCK
    observation = (VELOCITY, SHAPE, floor(2))

    def reward(self, before: Moment, now: Moment) -> Array:
        return 10 * (now.robot.y - before.robot.y) - 5 * abs(now.robot.x - before.robot.x)


class Flipper(VoxelEnv):
    """Roll anticlockwise."""

    terrain, spawn, step_limit, default_body = "voxel-short-track", (60, 1), 600, BLOCK
    observation = (ORIENTATION, SHAPE)
    endings = (Ending(lambda now: now.robot.x < 0.1),)

    def reward(self, before: Moment, now: Moment) -> Array:
        first, second = before.robot.orientation, now.robot.orientation

        def wraps(high: Array, low: Array) -> Array:
            return jnp.where((high > 5 * math.pi / 3) & (low < math.pi / 3), 2 * math.pi, 0)

        return second - first + wraps(first, second) - wraps(second, first)


class Balancer(VoxelEnv):
    """Stay on top of a thin pole."""

    terrain, spawn, step_limit, default_body = "voxel-pole", (15, 3), 600, BLOCK
    observation = (ORIENTATION, SHAPE)
    perch = (1.7, 0.5)

    def reward(self, before: Moment, now: Moment) -> Array:
        x, y = self.perch
        return approach(before.robot.x, now.robot.x, x) + approach(before.robot.y, now.robot.y, y)


class JumpingBalancer(Balancer):
    """Get onto a thin pole from the ground, and stay there."""

    terrain, spawn = "voxel-tall-pole", (10, 1)
    perch = (1.75, 0.6)
