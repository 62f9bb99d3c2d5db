import numpy as np

from voxgym.envs import keywords
from voxgym.envs.gridworld.cells import (
    BLUE,
    CLOSED_DOOR,
    RED,
    cell,
)
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.rules import OpenInOrder
from voxgym.envs.gridworld.state import GridParams
from voxgym.grid import position_of


class RedBlueDoors(GridEnv):
    """Open the red door, and then the blue one."""

    size: int = 8

    rules = OpenInOrder()

    def blueprint(self) -> GridParams:
        size = keywords.integer(self, "size", 4, 512)
        cols = [0, *[1] * (size // 2 - 1), 2, *[3] * (size - 2), 4, *[5] * (size - size // 2 - 1), 6]
        return shell("middle-room", size, cols, max_steps=20 * size**2)

    def layout(self, level: Level) -> None:
        level.scatter()
        walls = self.size // 2 + np.array([0, self.size - 1])
        level.landmarks = position_of(level.rand_int(1, self.size - 1, (2,)), walls)
        level.put(level.landmarks[0], cell(CLOSED_DOOR, RED))
        level.put(level.landmarks[1], cell(CLOSED_DOOR, BLUE))
