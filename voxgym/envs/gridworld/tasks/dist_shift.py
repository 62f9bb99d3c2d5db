from voxgym.envs import keywords
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.state import GridParams
from voxgym.envs.gridworld.tasks.empty import ChosenStart


class DistShift(ChosenStart):
    """Reach the goal past two strips of lava. Moving the second strip shifts the distribution."""

    width: int = 9
    height: int = 7
    strip2_row: int = 2

    def blueprint(self) -> GridParams:
        width, height = keywords.integer(self, "width", 6), keywords.integer(self, "height", 4)
        strip = keywords.integer(self, "strip2_row", 1, height - 2)
        rows = [0, 1, *(3 if row == strip else 2 for row in range(2, height - 1)), 4]
        cols = [0, 1, 2, *[3] * (width - 6), 4, 5, 6]
        params = shell("lava-strips", rows, cols, max_steps=4 * width * height)
        return self.with_start(params)
