from voxgym.envs import keywords
from voxgym.envs.gridworld.cells import EMPTY, GREEN_GOAL
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.state import GridParams
from voxgym.grid import position_of

_MIDDLE, _LAST = 9, 17


class FourRooms(GridEnv):
    """Find the goal among four rooms joined by gaps."""

    agent_pos: tuple[int, int] | None = None
    goal_pos: tuple[int, int] | None = None

    def blueprint(self) -> GridParams:
        self._fixed("agent_pos")
        self._fixed("goal_pos")
        return shell("four-rooms")

    def layout(self, level: Level) -> None:
        for corner in (0, _MIDDLE):
            level.put((corner + level.rand_int(1, _MIDDLE), _MIDDLE), EMPTY)
            level.put((_MIDDLE, corner + level.rand_int(1, _MIDDLE)), EMPTY)
        agent, goal = self._fixed("agent_pos"), self._fixed("goal_pos")
        if agent:
            level.put(agent, EMPTY)
            level.agent_pos = position_of(*agent)
        level.scatter(slice(1 if agent else 0, 1 if goal else 2))  # The file lists the agent, then the goal.
        if goal:
            level.put(goal, GREEN_GOAL)

    def _fixed(self, name: str) -> tuple[int, int] | None:
        return None if getattr(self, name) is None else keywords.point(self, name, 1, _LAST, _LAST)
