from voxgym.envs import keywords
from voxgym.envs.gridworld.cells import GREY_WALL, KEY, LOCKED_DOOR, YELLOW, cell
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.state import GridParams


class DoorKey(GridEnv):
    """Pick up the key, unlock the door in the dividing wall, and reach the goal behind it."""

    size: int = 8

    def blueprint(self) -> GridParams:
        size = keywords.integer(self, "size", 5)
        mission = "use the key to open the door and then get to the goal"
        return shell("goal-room", size, max_steps=10 * size**2, mission=mission)

    def layout(self, level: Level) -> None:
        wall = level.rand_int(2, self.size - 2)
        level.fill(level.cols == wall, GREY_WALL)
        level.put((level.rand_int(1, self.size - 2), wall), cell(LOCKED_DOOR, YELLOW))
        level.place_agent(within=level.cols < wall)
        level.place(cell(KEY, YELLOW), within=level.cols < wall)
