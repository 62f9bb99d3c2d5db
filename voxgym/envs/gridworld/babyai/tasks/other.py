"""Find an object and pick it up, or do one of several things in a room."""

from typing import ClassVar

import jax.numpy as jnp

from voxgym.envs import keywords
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
from voxgym.envs.gridworld.babyai.draft import Draft
from voxgym.envs.gridworld.babyai.env import ManyRooms, Maze, OneRoom, Rooms, instruct, with_instructions
from voxgym.envs.gridworld.babyai.grammar import clause
from voxgym.envs.gridworld.babyai.verifier import Follow
from voxgym.envs.gridworld.cells import BALL, TARGET, cell
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.state import GridParams
from voxgym.envs.gridworld.tasks import key_corridor
from voxgym.worlds.instruction import NOUNS


class ActionObjDoor(ManyRooms):
    """Go to an object or a door, pick up an object or open a door, all in one room."""

    smallest = Rooms(7, 3, 3)

    def draw(self, draft: Draft) -> Clauses:
        things = draft.add_distractors(5, draft.room(1, 1), unique=True)
        doors = draft.add_four_doors(draft.rand_colors(4))
        draft.place_agent(draft.room(1, 1))
        thing = draft.rand_elem(jnp.append(things, doors))
        handle = jnp.where(noun_of(thing) == DOOR_NOUN, OPEN, PICK_UP)
        return clause(jnp.where(draft.rand_bool(), GO_TO, handle), named(thing))


class FindObj(Maze):
    """Find the only object in a maze, and pick it up."""

    room_size: int = 5

    smallest = Rooms(4, 2, 2)
    steps_per_cell = 20

    def draw(self, draft: Draft) -> Clauses:
        thing = draft.add_distractors(1)
        draft.place_agent(draft.room(1, 1))
        draft.connect_all()
        return clause(PICK_UP, description(noun_of(thing)))


class KeyCorridor(key_corridor.KeyCorridor):
    """Find the key in a room off the corridor, then pick up the object behind the locked door."""

    done_actions: bool = False

    rules = Follow()  # type: ignore[assignment]
    keeps_ghosts: ClassVar[bool] = False

    def blueprint(self) -> GridParams:
        keywords.flags(self, "done_actions")
        return with_instructions(super().blueprint())

    def layout(self, level: Level) -> None:
        super().layout(level)
        level.cells &= ~jnp.asarray(TARGET, level.cells.dtype)
        wanted = description(NOUNS.index(self.obj_type.lower()))
        instruct(level, clause(PICK_UP, wanted), self.room_size, self.done_actions, self.keeps_ghosts)


class LoneBall(OneRoom):
    """Pick up the ball in an otherwise empty room."""

    def draw(self, draft: Draft) -> Clauses:
        draft.add_objects(cell(BALL, draft.rand_colors(1)))
        draft.place_agent()
        return clause(PICK_UP, description(noun_of(BALL)))
