import numpy as np

from voxgym.envs import keywords
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.state import GridParams


class Empty(GridEnv):
    """Cross an empty room to the goal in the far corner."""

    size: int = 8
    agent_start_pos: tuple[int, int] | None = (1, 1)
    agent_start_dir: int = 0
    see_through_walls: bool = True

    def blueprint(self) -> GridParams:
        size = keywords.integer(self, "size", 4)
        if self.agent_start_pos is None:
            return shell("goal-room-random-start", size, max_steps=4 * size**2)
        return shell("goal-room", size, max_steps=4 * size**2).replace(
            agent_pos=np.array(keywords.point(self, "agent_start_pos", 1, size - 2, size - 2), np.int32),
            agent_dir=np.array(keywords.integer(self, "agent_start_dir", 0, 3), np.int32),
        )
