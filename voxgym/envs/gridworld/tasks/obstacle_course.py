from voxgym.envs import keywords
from voxgym.envs.gridworld.cells import (
    GREY_WALL,
    LAVA,
)
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.state import GridParams

_OBSTACLES = {
    "lava": (LAVA, "avoid the lava and get to the green goal square"),
    "wall": (GREY_WALL, "find the opening and get to the green goal square"),
}


class ObstacleCourse(GridEnv):
    """A square room in which lava or walls lie between the agent and the goal."""

    size: int = 9
    obstacle_type: str | type = "lava"

    @property
    def obstacle(self) -> int:
        return _OBSTACLES[keywords.word(self, "obstacle_type", list(_OBSTACLES))][0]

    def blueprint(self) -> GridParams:
        size = keywords.integer(self, "size", 5)
        _, mission = _OBSTACLES[keywords.word(self, "obstacle_type", list(_OBSTACLES))]
        return shell("goal-room", size, max_steps=4 * size**2, mission=mission)
