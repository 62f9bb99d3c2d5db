"""Put an object next to another."""

from typing import ClassVar

import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.envs import keywords
from voxgym.envs.gridworld.babyai.clauses import PUT, Clauses, named
from voxgym.envs.gridworld.babyai.draft import NUM_LOOKS, Draft
from voxgym.envs.gridworld.babyai.env import MAX_ROOM_SIZE, BabyAI, OneRoom, Rooms, require_space
from voxgym.envs.gridworld.babyai.grammar import clause, require_work_for_each_put, then
from voxgym.envs.gridworld.cells import EMPTY
from voxgym.envs.gridworld.state import GridParams


class PutNextLocal(OneRoom):
    """Put one object next to another, in a room where no two are alike."""

    num_objs: int = 8

    steps_per_cell = 2

    def check(self) -> None:
        count = keywords.integer(self, "num_objs", 2, NUM_LOOKS)
        require_space(self.rooms, count, reachable=True, cause=f"num_objs={count}")

    def draw(self, draft: Draft) -> Clauses:
        draft.place_agent()
        things = draft.add_distractors(self.num_objs, unique=True)
        draft.require_reachable()
        put = clause(PUT, *named(things[:2]))
        require_work_for_each_put(draft, put)
        return put


class TwoHalves(BabyAI):
    """Two rooms with no wall between them, and `objs_per_room` objects in each, no two alike."""

    room_size: int = 5
    objs_per_room: int = 2

    fewest_objects: ClassVar[int] = 1

    @property
    def rooms(self) -> Rooms:
        return Rooms(keywords.integer(self, "room_size", 4, MAX_ROOM_SIZE), 1, 2)

    def check(self) -> None:
        # The agent in a corner keeps three cells clear.
        keywords.integer(self, "objs_per_room", 1, min(NUM_LOOKS // 2, self.rooms.floor - 3))
        keywords.integer(self, "objs_per_room", self.fewest_objects, NUM_LOOKS // 2)

    def blueprint(self) -> GridParams:
        params = super().blueprint()
        joined = params.cells.copy()
        joined[1:-1, self.room_size - 1] = EMPTY
        return params.replace(cells=joined)

    def fill(self, draft: Draft) -> Array:
        """Places the agent on the left, and returns the objects of each half."""
        draft.place_agent(0)
        halves = np.arange(2).repeat(self.objs_per_room)
        return draft.add_distractors(len(halves), halves, unique=True).reshape(2, -1)


class PutNext(TwoHalves):
    """Put an object next to one in the other half of a long room."""

    start_carrying: bool = False

    steps_per_cell = 8

    def check(self) -> None:
        super().check()
        keywords.flags(self, "start_carrying")

    def draw(self, draft: Draft) -> Clauses:
        left, right = self.fill(draft)[:, 0]
        rightward = draft.rand_bool()
        moved, fixed = jnp.where(rightward, left, right), jnp.where(rightward, right, left)
        if self.start_carrying:
            things = draft.objects.cells
            draft.objects = draft.objects._replace(cells=jnp.where(things == moved, EMPTY, things))
            draft.carrying = moved
        return clause(PUT, named(moved), named(fixed))


class MoveTwoAcross(TwoHalves):
    """Carry one object to the right half of a long room, and then another to the left half."""

    fewest_objects = 2
    steps_per_cell = 16

    def draw(self, draft: Draft) -> Clauses:
        left, right = named(self.fill(draft))
        return then(clause(PUT, left[0], right[0]), clause(PUT, right[1], left[1]))
