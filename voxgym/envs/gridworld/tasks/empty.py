import numpy as np

from voxgym.envs import keywords
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.state import GridParams


class ChosenStart(GridEnv):
    """A task in which the agent starts at `agent_start_pos`, or anywhere if that is None."""

    agent_start_pos: tuple[int, int] | None = (1, 1)
    agent_start_dir: int = 0
    see_through_walls: bool | None = True

    def with_start(self, params: GridParams) -> GridParams:
        """Pins the agent, which the file places at random."""
        direction = keywords.integer(self, "agent_start_dir", 0, 3)
        if self.agent_start_pos is None:
            return params
        height, width = params.cells.shape
        return params.replace(
            agent_pos=np.array(keywords.point(self, "agent_start_pos", 1, width - 2, height - 2), np.int32),
            agent_dir=np.array(direction, np.int32),
            scattered=params.scattered[:0],
            regions=params.regions[:0],
        )


class Empty(ChosenStart):
    """Cross an empty room to the goal in the far corner."""

    size: int = 8

    def blueprint(self) -> GridParams:
        size = keywords.integer(self, "size", 4)
        return self.with_start(shell("goal-room-random-start", size, max_steps=4 * size**2))
