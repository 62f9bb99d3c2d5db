"""Go to an object or a door, which means to face it."""

from typing import ClassVar

import jax.numpy as jnp
import numpy as np

from voxgym.envs import keywords
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.babyai.clauses import GO_TO, Clauses, named
from voxgym.envs.gridworld.babyai.draft import Draft
from voxgym.envs.gridworld.babyai.env import MAX_OBJECTS, ManyRooms, Maze, OneRoom, Rooms, require_space
from voxgym.envs.gridworld.babyai.grammar import clause
from voxgym.envs.gridworld.cells import BALL, BLUE, CLOSED_DOOR, GREY, OPEN_DOOR, RED, cell


class Distracted(OneRoom):
    """A room with `num_dists` random objects, all of which the agent can walk up to."""

    num_dists: int = 7

    own_objects: ClassVar[int] = 1

    def check(self) -> None:
        count = keywords.integer(self, "num_dists", 1 - self.own_objects, MAX_OBJECTS)
        require_space(self.rooms, count + self.own_objects, reachable=True, cause=f"num_dists={count}")


class GoToRedBall(Distracted):
    """Go to a red ball, in a room with other objects."""

    def draw(self, draft: Draft) -> Clauses:
        draft.place_agent()
        draft.add_objects(jnp.append(cell(BALL, RED), draft.rand_objects(self.num_dists)))
        draft.require_reachable()
        return clause(GO_TO, named(cell(BALL, RED)))


class GoToRedBallGrey(Distracted):
    """Go to the red ball, in a room where every other object is grey."""

    def draw(self, draft: Draft) -> Clauses:
        draft.place_agent()
        others = cell(cells.kind_of(draft.rand_objects(self.num_dists)), GREY)
        draft.add_objects(jnp.append(cell(BALL, RED), others))
        draft.require_reachable()
        return clause(GO_TO, named(cell(BALL, RED)))


class GoToRedBlueBall(Distracted):
    """Go to the one ball that is red or blue, in a room with other objects."""

    def draw(self, draft: Draft) -> Clauses:
        draft.place_agent()
        ball = cell(BALL, jnp.where(draft.rand_bool(), RED, BLUE))
        # MiniGrid rejects a level with another such ball. Never drawing one gives the same distribution.
        others = draft.rand_objects(self.num_dists, besides=np.array([cell(BALL, RED), cell(BALL, BLUE)]))
        draft.add_objects(jnp.append(others, ball))
        draft.require_reachable()
        return clause(GO_TO, named(ball))


class GoToObj(OneRoom):
    """Go to the only object in a room."""

    def draw(self, draft: Draft) -> Clauses:
        draft.place_agent()
        return clause(GO_TO, named(draft.add_distractors(1)))


class GoToLocal(Distracted):
    """Go to an object named by its colour and kind, in a room with several."""

    num_dists: int = 8

    own_objects = 0

    def draw(self, draft: Draft) -> Clauses:
        draft.place_agent()
        things = draft.add_distractors(self.num_dists)
        draft.require_reachable()
        return clause(GO_TO, named(things[0]))


class GoTo(Maze):
    """Go to an object that may be in any room of a maze."""

    num_dists: int = 18
    doors_open: bool = False

    def check(self) -> None:
        keywords.flags(self, "doors_open")
        count = keywords.integer(self, "num_dists", 1, MAX_OBJECTS)
        require_space(self.rooms, count, reachable=True, cause=f"num_dists={count}")

    def draw(self, draft: Draft) -> Clauses:
        things = draft.fill_maze(self.num_dists)
        draft.require_reachable()
        if self.doors_open:
            doors = draft.doors.cells
            opened = jnp.where(cells.kind_of(doors) == CLOSED_DOOR, cells.with_kind(doors, OPEN_DOOR), doors)
            draft.doors = draft.doors._replace(cells=opened)
        return clause(GO_TO, named(things[0]))


class GoToDoor(ManyRooms):
    """Go to one of a room's four doors, named by its colour."""

    smallest = Rooms(7, 3, 3)

    def draw(self, draft: Draft) -> Clauses:
        doors = draft.add_four_doors(draft.rand_colors(4), locked=draft.rand_bool(np.full(4, 0.5)))
        draft.place_agent(draft.room(1, 1))
        return clause(GO_TO, named(draft.rand_elem(doors)))


class GoToObjDoor(ManyRooms):
    """Go to an object or a door, in a room with eight objects and four doors."""

    smallest = Rooms(8, 3, 3)

    def draw(self, draft: Draft) -> Clauses:
        room = draft.room(1, 1)
        draft.place_agent(room)
        things = draft.add_distractors(8, room)
        doors = draft.add_four_doors(draft.rand_colors(4), locked=draft.rand_bool(np.full(4, 0.5)))
        draft.require_reachable(room)
        return clause(GO_TO, named(draft.rand_elem(jnp.append(things, doors))))
