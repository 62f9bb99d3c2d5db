"""Find a key and unlock a door, which the instruction may not even mention."""

from typing import ClassVar

import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.envs import keywords
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.babyai.clauses import (
    DOOR_NOUN,
    GO_TO,
    OPEN,
    PICK_UP,
    Clauses,
    description,
    named,
    noun_of,
)
from voxgym.envs.gridworld.babyai.draft import Draft, Things
from voxgym.envs.gridworld.babyai.env import BabyAI, Maze, Rooms, require_space
from voxgym.envs.gridworld.babyai.grammar import clause
from voxgym.envs.gridworld.cells import BALL, BOX, KEY, LOCKED_DOOR, cell
from voxgym.envs.gridworld.state import GridParams
from voxgym.grid import EAST
from voxgym.worlds import COLORS


class LockedMaze(Maze):
    """A maze with one locked room, and objects in each of the others."""

    objects_per_room: ClassVar[int]

    smallest = Rooms(5)

    def check(self) -> None:
        self.require_several_rooms()
        count = self.objects_per_room * (self.rooms.number - 1) + 1
        require_space(self.rooms, count, reachable=True, cause="this task")

    def lock_a_room(self, draft: Draft) -> Array:
        room = draft.rand_int(0, draft.num_rooms)
        return draft.add_locked_room(room, draft.rand_side(room))

    def fill_other_rooms(self, draft: Draft) -> None:
        rooms = draft.other_room(np.arange(draft.num_rooms - 1).repeat(self.objects_per_room))
        draft.add_distractors(len(rooms), rooms)
        draft.place_agent()
        draft.require_reachable()


class Unlock(LockedMaze):
    """Open a door of the same colour as the locked one, in a maze that holds its key."""

    objects_per_room = 3

    def draw(self, draft: Draft) -> Clauses:
        door = self.lock_a_room(draft)
        is_unique = draft.rand_bool()
        colors = draft.rand_int(0, len(COLORS) - is_unique.astype(jnp.int32), (draft.num_inner_walls,))
        draft.connect_all(colors + (is_unique & (colors >= cells.color_of(door))))
        self.fill_other_rooms(draft)
        return clause(OPEN, named(door))


class GoToImpUnlock(LockedMaze):
    """Go to an object like the one in the locked room of a maze."""

    objects_per_room = 2

    def draw(self, draft: Draft) -> Clauses:
        self.lock_a_room(draft)
        draft.connect_all()
        self.fill_other_rooms(draft)
        return clause(GO_TO, named(draft.add_distractors(1, draft.locked_room)))


class LockedIn(Maze):
    """A room whose one door is locked."""

    smallest = Rooms(5, 2, 2)

    def lock(self, draft: Draft) -> Array:
        """Adds the door, and returns its key."""
        room, color = draft.room(1, 1), draft.rand_colors(1)
        draft.add_doors(room, draft.rand_side(room), cell(LOCKED_DOOR, color))
        key: Array = cell(KEY, color)
        return key


class UnlockLocal(LockedIn):
    """Open the locked door of a room that holds its key."""

    distractors: bool = False

    def check(self) -> None:
        keywords.flags(self, "distractors")

    def draw(self, draft: Draft) -> Clauses:
        draft.add_objects(self.lock(draft), draft.room(1, 1))
        if self.distractors:
            draft.add_distractors(3, draft.room(1, 1), unique=True)
        draft.place_agent(draft.room(1, 1))
        return clause(OPEN, description(DOOR_NOUN))


class KeyInBox(LockedIn):
    """Open the locked door of a room, whose key is in a box."""

    def blueprint(self) -> GridParams:
        return super().blueprint().with_full_boxes()

    def draw(self, draft: Draft) -> Clauses:
        box = cell(BOX, draft.rand_colors(1)) | self.lock(draft) << cells.CELL_BITS
        draft.add_objects(box, draft.room(1, 1))
        draft.place_agent(draft.room(1, 1))
        return clause(OPEN, description(DOOR_NOUN))


class BoxNextDoor(BabyAI):
    """Two rooms with a locked door between them, and a box in the second."""

    @property
    def rooms(self) -> Rooms:
        return Rooms(6, 1, 2)

    def lock_box_away(self, draft: Draft) -> tuple[Array, Array]:
        """Returns the box, and the key that is still to be placed."""
        box = draft.add_objects(cell(BOX, draft.rand_colors(1)), 1)
        door = draft.add_doors(0, EAST, cell(LOCKED_DOOR, draft.rand_colors(1)))
        return box, cells.with_kind(door, KEY)


class UnlockPickup(BoxNextDoor):
    """Pick up the box behind a locked door."""

    distractors: bool = False

    steps_per_cell = 8

    def check(self) -> None:
        keywords.flags(self, "distractors")

    def draw(self, draft: Draft) -> Clauses:
        box, key = self.lock_box_away(draft)
        draft.add_objects(key, 0)
        if self.distractors:
            draft.add_distractors(4, unique=True)
        draft.place_agent(0)
        return clause(PICK_UP, named(box))


class BlockedUnlockPickup(BoxNextDoor):
    """Pick up the box behind a locked door that a ball blocks."""

    steps_per_cell = 16

    def draw(self, draft: Draft) -> Clauses:
        _, key = self.lock_box_away(draft)
        draft.objects += Things(draft.doors.positions - np.int32([[0, 1]]), cell(BALL, draft.rand_colors(1)))
        draft.add_objects(key, 0)
        draft.place_agent(0)
        return clause(PICK_UP, description(noun_of(BOX)))


class UnlockToUnlock(BabyAI):
    """Pick up the ball behind a locked door, whose key is behind another."""

    steps_per_cell = 30

    @property
    def rooms(self) -> Rooms:
        return Rooms(6, 1, 3)

    def draw(self, draft: Draft) -> Clauses:
        colors = draft.rand_distinct(len(COLORS), 2)
        for room in (0, 1):
            draft.add_doors(room, EAST, cell(LOCKED_DOOR, colors[room]))
        draft.add_objects(
            jnp.append(cell(KEY, colors), cell(BALL, draft.rand_colors(1))), np.array([2, 1, 0])
        )
        draft.place_agent(1)
        return clause(PICK_UP, description(noun_of(BALL)))
