import jax.numpy as jnp

from voxgym.envs import keywords
from voxgym.envs.gridworld.cells import BALL, BLUE, cell
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.rules import Dodge
from voxgym.envs.gridworld.state import GridParams
from voxgym.envs.gridworld.tasks.empty import Empty


class DynamicObstacles(Empty):
    """Reach the goal without walking into a wall or one of the wandering balls."""

    n_obstacles: int = 4

    rules = Dodge()
    restart_chunk_share = 1 / 32

    def blueprint(self) -> GridParams:
        keywords.integer(self, "size", 5)
        keywords.integer(self, "n_obstacles", 0)
        return super().blueprint()

    def layout(self, level: Level) -> None:
        level.scatter()
        # MiniGrid quietly lowers a count that would crowd the room.
        count = self.n_obstacles if self.n_obstacles <= self.size / 2 + 1 else self.size // 2
        level.landmarks = level.place_each(jnp.full(count, cell(BALL, BLUE)))
