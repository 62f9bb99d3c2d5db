"""Tasks that pay for changing shape."""

from jax import Array

from voxgym.envs.voxel.default_bodies import BLOCK
from voxgym.envs.voxel.env import VoxelEnv
from voxgym.envs.voxel.observations import SHAPE
from voxgym.envs.voxel.state import Moment


class _ShapeChanger(VoxelEnv):
    terrain, spawn, step_limit, default_body = "voxel-tub", (7, 1), 600, BLOCK
    observation = (SHAPE,)


class AreaMaximizer(_ShapeChanger):
    """Grow the convex hull."""

    def reward(self, before: Moment, now: Moment) -> Array:
        return 10 * (now.robot.area - before.robot.area)


class AreaMinimizer(_ShapeChanger):
    """Shrink the convex hull."""

    def reward(self, before: Moment, now: Moment) -> Array:
        return 10 * (before.robot.area - now.robot.area)


class WingspanMaximizer(_ShapeChanger):
    """Grow wide."""

    def reward(self, before: Moment, now: Moment) -> Array:
        return now.robot.width - before.robot.width


class HeightMaximizer(_ShapeChanger):
    """Grow tall."""

    step_limit = 500

    def reward(self, before: Moment, now: Moment) -> Array:
        return now.robot.height - before.robot.height
