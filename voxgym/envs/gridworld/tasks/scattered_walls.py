from collections.abc import Sequence

import jax.numpy as jnp

from voxgym.envs import keywords
from voxgym.envs.gridworld import mutation
from voxgym.envs.gridworld.cells import GREEN_GOAL, GREY_WALL
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.state import GridParams


class ScatteredWalls(GridEnv):
    """Find the goal among randomly scattered walls, which may cut it off.

    Attributes:
        size: the side of the map, with its outer walls.
        min_walls: each level draws a number from this to `max_walls`, and has so many walls on average.
        max_walls: by default 36% of the free cells, which is 60 at the default size.
        lava: whether mutation adds lava.
        doors: whether mutation adds a locked door and its key.
    """

    size: int = 15
    min_walls: int = 0
    max_walls: int | None = None
    lava: bool = False
    doors: bool = False

    def blueprint(self) -> GridParams:
        size = keywords.integer(self, "size", 4, 255)
        keywords.integer(self, "min_walls", 0, self._most_walls)
        keywords.flags(self, "lava", "doors")
        return shell("room", size, max_steps=250, mission="get to the green goal square")

    def layout(self, level: Level) -> None:
        level.scatter()
        level.place(GREEN_GOAL)
        walls = level.rand_int(self.min_walls, self._most_walls + 1)
        lots = level.rand_int(0, self._free_cells, jnp.shape(level.cells))
        level.fill(level.free & (lots < walls), GREY_WALL)

    @property
    def edits(self) -> Sequence[mutation.Edit]:
        return mutation.WALL_EDITS + mutation.LAVA_EDITS * self.lava + mutation.DOOR_EDITS * self.doors

    @property
    def _most_walls(self) -> int:
        if self.max_walls is None:
            return round(0.36 * self._free_cells)
        return keywords.integer(self, "max_walls", 0, self._free_cells)

    @property
    def _free_cells(self) -> int:
        return (self.size - 2) ** 2 - 2
