"""Open a door, or two doors in order."""

import jax.numpy as jnp
import numpy as np

from voxgym import grid
from voxgym.envs import keywords
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.babyai.clauses import DOOR_NOUN, OPEN, Clauses, description, named
from voxgym.envs.gridworld.babyai.draft import Draft
from voxgym.envs.gridworld.babyai.env import BabyAI, ManyRooms, Maze, Rooms, require_space
from voxgym.envs.gridworld.babyai.grammar import clause, then
from voxgym.envs.gridworld.cells import CLOSED_DOOR, RED, cell
from voxgym.worlds import COLORS
from voxgym.worlds.instruction import LOCATIONS


class Open(Maze):
    """Open a door of a given colour, anywhere in a maze."""

    def check(self) -> None:
        self.require_several_rooms()
        require_space(self.rooms, 18, reachable=True, cause="this task")

    def draw(self, draft: Draft) -> Clauses:
        draft.fill_maze(18)
        draft.require_reachable()
        doors = draft.doors.cells
        chosen = grid.random_index(draft.next_key(), cells.kind_of(doors) == CLOSED_DOOR)
        return clause(OPEN, named(doors[chosen]))


class OpenRedDoor(BabyAI):
    """Open the red door between two rooms."""

    @property
    def rooms(self) -> Rooms:
        return Rooms(5, 1, 2)

    def draw(self, draft: Draft) -> Clauses:
        door = draft.add_doors(0, grid.EAST, cell(CLOSED_DOOR, RED))
        draft.place_agent(0)
        return clause(OPEN, named(door))


class OpenDoor(Maze):
    """Open one of a room's four doors, named by its colour or by where it is."""

    debug: bool = False
    select_by: str | None = None

    smallest = Rooms(4, 3, 3)

    def check(self) -> None:
        keywords.flags(self, "debug")
        if self.select_by is not None:
            keywords.word(self, "select_by", ("color", "loc"))

    def draw(self, draft: Draft) -> Clauses:
        doors = draft.add_four_doors(draft.rand_distinct(len(COLORS), 4))
        draft.place_agent(draft.room(1, 1))
        by_color = draft.rand_bool() if self.select_by is None else self.select_by.lower() == "color"
        located = description(DOOR_NOUN, location=draft.rand_int(1, 1 + len(LOCATIONS)))
        return clause(OPEN, jnp.where(by_color, named(doors[grid.EAST]), located), strict=self.debug)


class OpenTwoDoors(ManyRooms):
    """Open the door on the west side of a room, and then the one on the east side."""

    first_color: str | None = None
    second_color: str | None = None
    strict: bool = False

    smallest = Rooms(6, 2, 3)
    steps_per_cell = 20

    def check(self) -> None:
        keywords.flags(self, "strict")
        for name in ("first_color", "second_color"):
            if getattr(self, name) is not None:
                keywords.word(self, name, COLORS)

    def draw(self, draft: Draft) -> Clauses:
        colors = draft.rand_distinct(len(COLORS), 2)
        for place, given in enumerate((self.first_color, self.second_color)):
            if given is not None:
                colors = jnp.where(np.arange(2) == place, COLORS.index(given.lower()), colors)
        doors = draft.add_doors(draft.room(1, 1), np.array([grid.WEST, grid.EAST]), cell(CLOSED_DOOR, colors))
        draft.place_agent(draft.room(1, 1))
        return then(clause(OPEN, named(doors[0]), strict=self.strict), clause(OPEN, named(doors[1])))


class OpenDoorsOrder(ManyRooms):
    """Open one of a room's doors, or two of them in a given order."""

    num_doors: int = 2
    debug: bool = False

    smallest = Rooms(6, 3, 3)
    steps_per_cell = 20

    def check(self) -> None:
        keywords.flags(self, "debug")
        keywords.integer(self, "num_doors", 2, 4)

    def draw(self, draft: Draft) -> Clauses:
        sides, colors = (draft.rand_distinct(n, self.num_doors) for n in (4, len(COLORS)))
        doors = draft.add_doors(draft.room(1, 1), sides, cell(CLOSED_DOOR, colors))
        draft.place_agent(draft.room(1, 1))
        both = then(*(clause(OPEN, named(door), strict=self.debug) for door in doors[:2]))
        is_single, is_reversed = draft.rand_int(0, 3) == np.arange(2)
        return both._replace(
            verbs=both.verbs * ~(is_single & both.is_later), is_later=both.is_later ^ is_reversed
        )
