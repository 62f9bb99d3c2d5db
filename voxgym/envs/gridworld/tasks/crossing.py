import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.envs import keywords
from voxgym.envs.gridworld.cells import EMPTY
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.state import GridParams
from voxgym.envs.gridworld.tasks.obstacle_course import ObstacleCourse
from voxgym.grid import position_of
from voxgym.grid.fusion import stored


class Crossing(ObstacleCourse):
    """Cross rivers of lava or wall, each with one gap, to reach the goal."""

    num_crossings: int = 1

    def blueprint(self) -> GridParams:
        keywords.integer(self, "size", 5, 101, odd=True)
        keywords.integer(self, "num_crossings", 0)
        return super().blueprint()

    def layout(self, level: Level) -> None:
        lines = np.arange(2, self.size - 2, 2)
        count = min(self.num_crossings, 2 * len(lines))
        if count == 0:
            return
        along_rows, along_cols = stored(level.rand_order(2 * len(lines)).reshape(2, -1) < count)
        river = jnp.zeros_like(level.cells, bool)
        for index, line in enumerate(lines):
            river |= (level.rows == line) & along_rows[index] | (level.cols == line) & along_cols[index]
        level.fill(river & (level.cells == EMPTY), self.obstacle)

        # A path to the goal crosses one river with each move, down or right, in a random order.
        down = level.rand_order(count) < along_rows.sum()
        top, bottom = _banks(along_rows, jnp.cumsum(down) - down)
        left, right = _banks(along_cols, jnp.cumsum(~down) - ~down)
        along = level.rand_int(jnp.where(down, left, top) + 1, jnp.where(down, right, bottom))
        for gap in stored(position_of(jnp.where(down, bottom, along), jnp.where(down, along, right))):
            level.put(gap, EMPTY)


def _banks(rivers: Array, crossed: Array) -> tuple[Array, Array]:
    """The lines on either side of the agent, rivers or outer walls, after it has crossed so many rivers."""
    so_far = jnp.cumsum(rivers)[None]
    behind, ahead = (2 + 2 * (so_far < number[:, None]).sum(axis=1) for number in (crossed, crossed + 1))
    return jnp.where(crossed == 0, 0, behind), ahead
