"""Follow a random instruction from the whole grammar, or from a part of it."""

from functools import cached_property
from numbers import Real
from typing import Self

import jax.numpy as jnp
from jax import lax
from jax.typing import ArrayLike

from voxgym import grid
from voxgym.envs import keywords
from voxgym.envs.gridworld.babyai import grammar
from voxgym.envs.gridworld.babyai.clauses import Clauses
from voxgym.envs.gridworld.babyai.draft import Draft
from voxgym.envs.gridworld.babyai.env import MAX_OBJECTS, Maze, Rooms, require_space
from voxgym.envs.gridworld.babyai.grammar import ACTION_KINDS, INSTR_KINDS
from voxgym.envs.gridworld.babyai.verifier import Progress
from voxgym.envs.gridworld.state import GridParams, GridState
from voxgym.worlds import fields

_RARELY = 0.01


class Synth(Maze):
    """Follow a random instruction of up to four clauses, in a maze that may have a locked room.

    Attributes:
        locked_room_prob: how often a room is locked, with its key elsewhere.
        locations: whether descriptions may say where a thing is.
        unblocking: whether objects may have to be moved out of the way.
        implicit_unlock: whether a description may match only things in the locked room.
        action_kinds: the verbs to draw from.
        instr_kinds: the forms to draw from: one clause, two joined by "and", or a sequence.
    """

    num_dists: int = 18
    locked_room_prob: float = 0.5
    locations: bool = True
    unblocking: bool = True
    implicit_unlock: bool = True
    action_kinds: tuple[str, ...] = tuple(ACTION_KINDS)
    instr_kinds: tuple[str, ...] = INSTR_KINDS

    smallest = Rooms(4)

    def check(self) -> None:
        keywords.flags(self, "locations", "unblocking", "implicit_unlock")
        for name, accepted in (("action_kinds", tuple(ACTION_KINDS)), ("instr_kinds", INSTR_KINDS)):
            given = getattr(self, name)
            if not (isinstance(given, tuple) and given and all(word in accepted for word in given)):
                raise fields.refusal(name, f"a list of one or more of {', '.join(accepted)}", given)
        odds = self.locked_room_prob
        if isinstance(odds, bool) or not isinstance(odds, Real) or not 0 <= odds <= 1:
            raise fields.refusal("locked_room_prob", "a number from 0 to 1", odds)
        if odds > 0:
            self.require_several_rooms("a locked room")
        count = keywords.integer(self, "num_dists", 0, MAX_OBJECTS)
        require_space(self.rooms, count, reachable=not self.unblocking, cause=f"num_dists={count}")
        self._require_something_to_ask(count)

    def draw(self, draft: Draft) -> Clauses:
        if self.locked_room_prob > 0:
            walls = draft.inner_sides(jnp.arange(draft.num_rooms))
            room, side = jnp.divmod(grid.random_index(draft.next_key(), walls), 4)
            draft.add_locked_room(room, side, draft.rand_bool(self.locked_room_prob))
        draft.connect_all()
        draft.add_distractors(self.num_dists)
        draft.place_agent()
        if not self.unblocking:
            draft.require_reachable()

        puts = "putnext" in self.action_kinds
        verbs, is_later = grammar.random_verbs(draft, self.action_kinds, self.instr_kinds)
        blank = Clauses(
            verbs, jnp.zeros((len(verbs), 1 + puts), jnp.int32), is_later, jnp.zeros_like(is_later)
        )
        clauses = grammar.describe_at_random(draft, blank, self.locations, self.implicit_unlock)
        if puts:
            grammar.require_work_for_each_put(draft, clauses)
        if self.unblocking and self.locked_room_prob > 0:
            grammar.require_no_needed_key(draft, clauses)
        return clauses

    @property
    def keeps_ghosts(self) -> bool:
        return "goto" in self.action_kinds and (self.done_actions or "seq" in self.instr_kinds)

    @property
    def steps_per_cell(self) -> int:  # type: ignore[override]
        """That of the longest instruction. A `put` counts as two walks, and any other clause as one."""
        return (
            grammar.most_clauses(self.instr_kinds)
            * (1 + ("putnext" in self.action_kinds))
            * self.rooms.number
        )

    @cached_property
    def program(self) -> Self:
        return self  # `step_limit` reads `max_steps`.

    def step_limit(self, state: GridState, params: GridParams) -> ArrayLike:
        if self.max_steps is not None:
            return params.max_steps_in_episode
        progress: Progress = state.memory
        walks = lax.population_count(progress.clauses) + lax.population_count(progress.put)
        steps = walks.astype(jnp.int32) * (self.rooms.number * self.room_size**2)
        return jnp.minimum(steps, params.max_steps_in_episode)

    def _require_something_to_ask(self, count: int) -> None:
        # The door of a locked room is inside it, and there are no others between two rooms.
        is_door_hidden = (
            self.rooms.number == 2 and self.locked_room_prob > 1 - _RARELY and not self.implicit_unlock
        )
        has_door = self.rooms.number > 1 and not is_door_hidden
        count += self.locked_room_prob >= _RARELY  # The key to the locked room can be named too.
        is_possible = {
            "goto": count > 0 or has_door,
            "pickup": count > 0,
            "open": has_door,
            "putnext": count + has_door > 1,
        }
        if not any(is_possible[kind] for kind in self.action_kinds):
            raise ValueError(
                f"with num_dists={self.num_dists} and {self.num_rows} x {self.num_cols} rooms, a level has "
                f"nothing for an instruction of the action_kinds {', '.join(self.action_kinds)} to name"
            )
