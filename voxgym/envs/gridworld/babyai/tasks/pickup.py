"""Pick up an object."""

import jax.numpy as jnp

from voxgym import grid
from voxgym.envs import keywords
from voxgym.envs.gridworld.babyai.clauses import ANY, PICK_UP, Clauses, color_of, description, named, noun_of
from voxgym.envs.gridworld.babyai.draft import Draft
from voxgym.envs.gridworld.babyai.env import BabyAI, ManyRooms, Maze, Rooms, require_space
from voxgym.envs.gridworld.babyai.grammar import clause
from voxgym.envs.gridworld.cells import CLOSED_DOOR, cell


class Pickup(Maze):
    """Pick up an object that may be in any room of a maze."""

    def check(self) -> None:
        require_space(self.rooms, 18, reachable=True, cause="this task")

    def draw(self, draft: Draft) -> Clauses:
        things = draft.fill_maze(18)
        draft.require_reachable()
        return clause(PICK_UP, named(things[0]))


class UnblockPickup(Maze):
    """Pick up an object in a maze where objects block the way to something."""

    def check(self) -> None:
        require_space(self.rooms, 20, reachable=False, cause="this task")
        if self.rooms.number == 1 and self.room_size > 16:
            raise ValueError(
                "room_size must be at most 16 in a single room, or objects hardly ever block a way"
            )

    def draw(self, draft: Draft) -> Clauses:
        things = draft.fill_maze(20)
        draft.require(~draft.is_all_reachable())
        return clause(PICK_UP, named(things[0]))


class PickupDist(BabyAI):
    """Pick up one of five objects, named by its colour, its kind or both."""

    debug: bool = False

    @property
    def rooms(self) -> Rooms:
        return Rooms(7)

    def check(self) -> None:
        keywords.flags(self, "debug")

    def draw(self, draft: Draft) -> Clauses:
        thing = draft.add_distractors(5, unique=True)[0]
        draft.place_agent(0)
        omitted = draft.rand_int(0, 3)
        noun, color = (
            jnp.where(omitted == 1, ANY, noun_of(thing)),
            jnp.where(omitted == 2, ANY, color_of(thing)),
        )
        return clause(PICK_UP, description(noun, color), strict=self.debug)


class PickupAbove(ManyRooms):
    """Pick up the object in the room above the agent's."""

    smallest = Rooms(6, 2, 2)
    steps_per_cell = 8

    def draw(self, draft: Draft) -> Clauses:
        thing = draft.add_distractors(1, draft.room(0, 1))
        draft.add_doors(draft.room(1, 1), grid.NORTH, cell(CLOSED_DOOR, draft.rand_colors(1)))
        draft.place_agent(draft.room(1, 1))
        draft.connect_all()
        return clause(PICK_UP, named(thing))
