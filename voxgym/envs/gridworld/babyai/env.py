"""What every BabyAI task shares: redrawing a level until it is accepted, the verifier, and the time limit."""

import dataclasses
import math
from abc import abstractmethod
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.core import draws
from voxgym.core.rejection import first_accepted
from voxgym.envs import keywords
from voxgym.envs.gridworld.babyai.clauses import Clauses
from voxgym.envs.gridworld.babyai.draft import Draft, Things
from voxgym.envs.gridworld.babyai.verifier import Follow, begin
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.missions import INSTRUCTION_LENGTH, encode_mission
from voxgym.envs.gridworld.room_grid import sealed_rooms
from voxgym.envs.gridworld.state import GridParams

MAX_ROOM_SIZE = 32
MAX_ROOMS_IN_A_LINE = 8
MAX_OBJECTS = 64

_LEAST_ODDS = 1e-3
"""Keywords are refused if the estimated share of attempts that are accepted is below this."""

_SPARSE = 0.2  # objects for each cell of floor, up to which the estimate can be trusted
_TRIALS = 8192


class Rooms(NamedTuple):
    size: int  # of a room, with its walls
    rows: int = 1
    cols: int = 1

    @property
    def number(self) -> int:
        return self.rows * self.cols

    @property
    def floor(self) -> int:
        """The cells inside one room."""
        return (self.size - 2) ** 2


class BabyAI(GridEnv):
    """A BabyAI task: its `rooms`, and how to `draw` a level and an instruction in them.

    Attributes:
        done_actions: whether a clause succeeds only when `done` follows the action that carries it out,
            and any other `done` fails it. MiniGrid reads this from the variable `BABYAI_DONE_ACTIONS`.
    """

    done_actions: bool = False

    rules = Follow()

    steps_per_cell: ClassVar[int | None] = None
    """The time limit in units of a room's area. By default, the number of rooms."""

    @property
    @abstractmethod
    def rooms(self) -> Rooms:
        """Checks the keywords that shape the map."""

    @abstractmethod
    def draw(self, draft: Draft) -> Clauses:
        """Makes one attempt at a level, and returns its instruction."""

    def check(self) -> None:
        """Checks the task's other keywords."""

    @property
    def keeps_ghosts(self) -> bool:
        """Whether a go-to clause can be left waiting for a thing that has gone: see `verifier.begin`."""
        return self.done_actions

    def blueprint(self) -> GridParams:
        keywords.flags(self, "done_actions")
        rooms = self.rooms
        self.check()
        _require_accepted_attempts(_generator_of(self))
        params = sealed_rooms(*rooms, max_steps=(self.steps_per_cell or rooms.number) * rooms.size**2)
        return with_instructions(params)

    def layout(self, level: Level) -> None:
        things, pose, clauses = first_accepted(self._attempt, level.next_key())
        level.put_each(*things)
        level.agent_pos, level.agent_dir, level.carrying = pose
        instruct(level, clauses, self.rooms.size, self.done_actions, self.keeps_ghosts)

    def _attempt(self, key: Array) -> tuple[tuple[Things, tuple[Array, Array, Array], Clauses], Array | None]:
        draft = Draft(key, *self.rooms)
        clauses = self.draw(draft)
        pose = draft.agent_pos, draft.agent_dir, jnp.int32(draft.carrying)
        return (draft.objects + draft.doors, pose, clauses), draft.accepted


class OneRoom(BabyAI):
    """A task in a single room."""

    room_size: int = 8

    @property
    def rooms(self) -> Rooms:
        return Rooms(keywords.integer(self, "room_size", 4, MAX_ROOM_SIZE))


class ManyRooms(BabyAI):
    """A task in rows and columns of rooms."""

    num_rows: int = 3
    num_cols: int = 3

    smallest: ClassVar[Rooms] = Rooms(3)
    """The least that the task accepts. Unless it is a `Maze`, this is also the only size of its rooms."""

    def checked_room_size(self) -> int:
        return self.smallest.size

    def require_several_rooms(self, needed: str = "a door") -> None:
        if self.rooms.number == 1:
            raise ValueError(f"num_rows and num_cols are both 1, and {needed} needs two rooms")

    @property
    def rooms(self) -> Rooms:
        return Rooms(
            self.checked_room_size(),
            keywords.integer(self, "num_rows", self.smallest.rows, MAX_ROOMS_IN_A_LINE),
            keywords.integer(self, "num_cols", self.smallest.cols, MAX_ROOMS_IN_A_LINE),
        )


class Maze(ManyRooms):
    """A task in rows and columns of rooms of any size."""

    room_size: int = 8

    def checked_room_size(self) -> int:
        return keywords.integer(self, "room_size", self.smallest.size, MAX_ROOM_SIZE)


def with_instructions(params: GridParams) -> GridParams:
    """The blueprint, with room for any instruction and for the marks on what it describes."""
    return params.replace(mission=encode_mission("", INSTRUCTION_LENGTH)).with_marks()


def instruct(level: Level, clauses: Clauses, room_size: int, done_actions: bool, keeps_ghosts: bool) -> None:
    """Gives an instruction to a finished level of rooms."""
    pitch = room_size - 1
    top, left = level.agent_pos // pitch * pitch
    begin(level, clauses, level.inside(top, left, top + pitch, left + pitch), done_actions, keeps_ghosts)


def require_space(rooms: Rooms, count: int, *, reachable: bool, cause: str) -> None:
    """Refuses more objects than a generator could place in a reasonable number of attempts.

    Args:
        rooms: where the objects go, each into a random room.
        count: how many there are.
        reachable: whether a level is accepted only if the agent can walk up to every object and door.
        cause: the keywords at fault, for the message.
    """
    if count > MAX_OBJECTS:
        raise ValueError(f"{cause} gives {count} objects, and a level can have at most {MAX_OBJECTS}")
    if _odds_of_acceptance(rooms, count, reachable) < _LEAST_ODDS:
        raise ValueError(
            f"{cause} gives {count} objects, too many to find a level for in {rooms.rows} x {rooms.cols} "
            f"rooms of size {rooms.size}"
        )


def _generator_of(task: BabyAI) -> BabyAI:
    """The task, less the keywords that have no bearing on how its levels are drawn."""
    defaults: dict[str, Any] = {field.name: field.default for field in dataclasses.fields(BabyAI)}
    return dataclasses.replace(task, **defaults)


@lru_cache(maxsize=256)
def _require_accepted_attempts(task: BabyAI) -> None:
    """Tries out a crowded level's generator, since `require_space` can be too hopeful."""
    from voxgym.envs.gridworld.babyai.ids import BABYAI_IDS  # It imports the tasks, which import this.

    if any(
        task == _generator_of(row.task(**row.keywords))
        for row in BABYAI_IDS.values()
        if row.task is type(task)
    ):
        return
    rooms, keys = task.rooms, np.arange(2 * _TRIALS, dtype=np.uint32).reshape(-1, 2)

    def outcome(key: Array) -> tuple[Array, Any]:
        draft = Draft(draws.subkey(key, 0), *rooms)
        task.draw(draft)
        return draft.objects.cells, draft.accepted

    objects, accepted = jax.eval_shape(outcome, keys[0])
    if accepted is None or len(objects) <= _SPARSE * rooms.number * rooms.floor:
        return
    with jax.ensure_compile_time_eval():
        count = int(jax.jit(lambda keys: jnp.sum(jax.vmap(outcome)(keys)[1]))(keys))
    if count < _LEAST_ODDS * _TRIALS / 2:
        raise ValueError(
            f"there are too many objects for {rooms.rows} x {rooms.cols} rooms of size {rooms.size}: "
            f"{count} of {_TRIALS} attempts gave a valid level"
        )


def _odds_of_acceptance(rooms: Rooms, count: int, reachable: bool) -> float:
    """A rough estimate, which treats the rooms, the objects and the doors as independent."""

    def fits(capacity: int) -> float:
        share, numbers = 1 / rooms.number, range(min(capacity, count) + 1)
        return sum(math.comb(count, n) * share**n * (1 - share) ** (count - n) for n in numbers)

    kept_clear = {1: 1, 4: 3}.get(rooms.floor, 5)
    odds = fits(rooms.floor - kept_clear) * fits(rooms.floor) ** (rooms.number - 1)
    if reachable:
        density = min(1, count / (rooms.number * rooms.floor))
        # Both sides of a door to each room must be clear, and no object may be walled in by others.
        odds *= (1 - density) ** (2 * (rooms.number - 1)) * (1 - density**2.5) ** count
    return odds
