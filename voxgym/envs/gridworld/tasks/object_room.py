import jax.numpy as jnp
from jax import Array

from voxgym.envs import keywords
from voxgym.envs.gridworld.cells import (
    KEY,
    cell,
)
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.state import GridParams


class ObjectRoom(GridEnv):
    """A square room with a few objects, of which the mission names one or two."""

    size: int = 6
    numObjs: int = 2
    see_through_walls: bool | None = True

    def room(self, *, fewest: int, most: int, max_steps: int) -> GridParams:
        keywords.integer(self, "numObjs", fewest, most)
        return shell("room", self.size, max_steps=max_steps)

    def distinct_objects(self, level: Level) -> Array:
        """Keys, balls and boxes, no two alike."""
        kinds, colors = jnp.divmod(level.rand_distinct(18, self.numObjs), 6)
        things: Array = cell(KEY + kinds, colors)
        return things
