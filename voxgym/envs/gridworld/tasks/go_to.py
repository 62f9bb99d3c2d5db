from voxgym.envs import keywords
from voxgym.envs.gridworld.cells import (
    CLOSED_DOOR,
    GREY_WALL,
    TARGET,
    cell,
)
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.level import Level, Position
from voxgym.envs.gridworld.missions import color_word, compose, kind_word
from voxgym.envs.gridworld.rules import GoToNoToggle
from voxgym.envs.gridworld.state import GridParams
from voxgym.envs.gridworld.tasks.object_room import ObjectRoom
from voxgym.grid import position_of
from voxgym.grid.fusion import stored


class GoToObject(ObjectRoom):
    """Stand beside the object that the mission names, and choose `done`."""

    rules = GoToNoToggle()
    restart_chunk_share = 1 / 16

    def blueprint(self) -> GridParams:
        size = keywords.integer(self, "size", 4)
        return self.room(fewest=1, most=min((size - 2) ** 2 - 1, 18), max_steps=5 * size**2)

    def layout(self, level: Level) -> None:
        things = self.distinct_objects(level)
        level.place_each(things.at[0].add(TARGET))
        level.scatter()
        level.mission = compose("go to the", color_word(things[0]), kind_word(things[0]))


class GoToDoor(GridEnv):
    """Stand beside the door that the mission names, and choose `done`."""

    size: int = 5
    see_through_walls: bool | None = True

    rules = GoToNoToggle()
    restart_chunk_share = 1 / 16

    def blueprint(self) -> GridParams:
        size = keywords.integer(self, "size", 5)
        return shell("open-ground", size, max_steps=4 * size**2)

    def layout(self, level: Level) -> None:
        bottom, right = stored((level.rand_int(4, self.size), level.rand_int(4, self.size)))
        level.fill(level.outline(0, 0, bottom, right), GREY_WALL)
        places: list[Position] = [(row, level.rand_int(2, right - 1)) for row in (0, bottom)]
        places += [(level.rand_int(2, bottom - 1), col) for col in (0, right)]
        doors, wanted = cell(CLOSED_DOOR, level.rand_distinct(6, 4)), level.rand_int(0, 4)
        for number, place in enumerate(places):
            level.put(place, doors[number] | TARGET * (wanted == number))
        level.agent_pos = position_of(level.rand_int(1, bottom), level.rand_int(1, right))
        level.mission = compose("go to the", color_word(doors[wanted]), "door")
