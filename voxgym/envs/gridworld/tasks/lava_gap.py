from voxgym.envs.gridworld.cells import EMPTY
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.tasks.obstacle_course import ObstacleCourse


class LavaGap(ObstacleCourse):
    """Pass through the one gap in a strip of lava to reach the goal."""

    def layout(self, level: Level) -> None:
        strip, gap = level.rand_int(2, self.size - 2), level.rand_int(1, self.size - 1)
        level.fill((level.cols == strip) & (level.rows != gap) & (level.cells == EMPTY), self.obstacle)
