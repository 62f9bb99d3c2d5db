"""A complete search over errands: walk to a pose, then take one action that may change something.

There are far too many places to drop things, so the order matters. A situation goes first if it reaches a
cell or a thing that no earlier one reached with the same load in hand; all others wait their turn. Under
an instruction, the situations with the fewest clauses left go before all of those.

A walk is taken to change nothing. That holds for every goal but an instruction, whose plans, like those for
a user's own rules, must be checked by playing them.
"""

import hashlib
import heapq
from collections import defaultdict
from collections.abc import Hashable
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray
from scipy import ndimage

from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.actions import Actions
from voxgym.envs.gridworld.babyai.clauses import MAX_CLAUSES
from voxgym.envs.gridworld.babyai.verifier import Progress, has_instruction
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.memory import Memory
from voxgym.envs.gridworld.rules import terminates
from voxgym.envs.gridworld.solver.memories import Packer
from voxgym.envs.gridworld.solver.reachability import lacks_a_thing
from voxgym.envs.gridworld.solver.walking import Walks
from voxgym.envs.gridworld.state import GridParams, GridState
from voxgym.grid import coordinates_from_idx, idx_from_coordinates

Ints = NDArray[Any]

_PROBES_AT_ONCE = 64
_NEAREST_DROPS = 8
_OVERHEAD_IN_CELLS = 500
_NOVEL, _NOVEL_FOR_ITS_PROGRESS, _FAMILIAR = range(3)


class OutOfEffort(Exception):
    pass


class _Situation(NamedTuple):
    cells: Ints  # with the margin; for a waiting situation, its parent's
    carrying: int
    pose: int
    steps: int
    memory: bytes
    parent: _Situation | None = None
    errand: tuple[int, int] = (0, 0)  # the pose and the action that led here
    change: tuple[int, int] | None = None  # a cell's index and value, still to be written
    is_confirmed: bool = False  # whether `done` followed the errand


class _Outcome(NamedTuple):
    """Of an errand."""

    won: int
    ended: int
    pose: int
    carrying: int
    ahead: int  # the cell that the agent faced, as it is afterwards
    is_confirmed: int
    memory: bytes


class Search:
    def __init__(self, env: GridEnv, state: GridState, params: GridParams, steps: int, effort: int) -> None:
        self._env, self._state, self._params = env, state, params
        self._steps_allowed, self._effort = steps, effort
        self._queue: list[tuple[int, int, int, int, _Situation]] = []
        self._packer = Packer(state.memory)
        self._has_instruction = has_instruction(state)
        self._tickets = count()
        self._fewest_steps: dict[Hashable, int] = {}
        self._met: dict[Hashable, set[int]] = defaultdict(set)

    def run(self) -> list[int] | None:
        """The actions of a win, or None if there is none."""
        state = self._state
        place = int(idx_from_coordinates(state.padded_cells, state.agent_pos + state.margin))
        pose, (memory,) = 4 * place + int(state.agent_dir), self._packer.pack(state.memory, 1)
        start = _Situation(np.array(state.padded_cells), int(state.carrying), pose, 0, memory)
        # A level can start where even a turn ends it. Then only the very first action can do anything.
        if self._steps_allowed > 0 and self._try(start, [(start.pose, int(Actions.left))])[0].ended:
            if win := self._expand(
                start, self._walks(start), [(start.pose, int(action)) for action in Actions]
            ):
                return self._actions(win)
        else:
            self._wait(_NOVEL, start)
        while self._queue:
            _, tier, _, _, now = heapq.heappop(self._queue)
            if (now := _written(now)).steps > self._fewest_steps.get(identity := _identity(now), now.steps):
                continue
            if tier == _NOVEL and now.steps == self._fewest_steps.get(identity):
                continue
            self._fewest_steps[identity] = now.steps
            if self._is_hopeless(now):
                continue
            walks = self._walks(now)
            if tier == _NOVEL and (later := self._tier(now, walks)) != _NOVEL:
                self._wait(later, now)
            elif win := self._expand(now, walks, self._errands(now, walks, every_drop=tier == _FAMILIAR)):
                return self._actions(win)
            elif tier != _FAMILIAR and now.carrying != cells.EMPTY:
                self._wait(_FAMILIAR, now)
        return None

    def _wait(self, tier: int, situation: _Situation) -> None:
        left = self._unfinished(situation).bit_count()
        heapq.heappush(self._queue, (left, tier, situation.steps, next(self._tickets), situation))

    def _unfinished(self, situation: _Situation) -> int:
        """The set of clauses that remain, if there is an instruction."""
        return int(self._packer.unpack(situation.memory).unfinished) if self._has_instruction else 0

    def _is_hopeless(self, now: _Situation) -> bool:
        """Whether a box that the instruction needs is gone. With few clauses left, it would go first."""
        return self._has_instruction and lacks_a_thing(
            self._packer.unpack(now.memory), now.cells, now.carrying
        )

    def _spend(self, situation: _Situation) -> None:
        if self._effort <= 0:
            raise OutOfEffort
        self._effort -= situation.cells.size + _OVERHEAD_IN_CELLS

    def _watched(self, things: Ints) -> NDArray[np.bool_]:
        """The cells around targets, landmarks and things to put others next to, where much can happen."""
        marked = cells.is_target(things)
        if self._has_instruction:
            marked |= cells.marks_of(things) >> MAX_CLAUSES != 0
        marked[tuple(np.asarray(self._state.landmarks).T + self._state.margin)] = True
        return np.asarray(ndimage.binary_dilation(marked, np.ones((3, 3), bool)))

    def _walks(self, now: _Situation) -> Walks:
        self._spend(now)
        return Walks(self._open_cells(now.cells), now.pose)

    def _open_cells(self, things: Ints) -> NDArray[np.bool_]:
        """Where the agent can walk with nothing coming of it. A step anywhere else is an errand."""
        harmless = (
            cells.is_walkable(things) & (cells.kind_of(things) != cells.LAVA) & ~cells.is_target(things)
        )
        for row, col in np.asarray(self._state.landmarks) + self._state.margin:
            harmless[row - 1 : row + 2, col - 1 : col + 2] = False
        return np.asarray(harmless)

    def _tier(self, now: _Situation, walks: Walks) -> int:
        reached = np.flatnonzero(np.isfinite(walks.steps))
        things = np.unique(now.cells.ravel()[walks.ahead[reached]]).astype(np.int64)
        features = {*(reached[::4] >> 2).tolist(), *(-things).tolist()}
        kinds = cells.kind_of(now.cells)
        progress = np.count_nonzero(kinds == cells.OPEN_DOOR) - np.count_nonzero(kinds == cells.BOX)
        tier = _FAMILIAR
        stage = (
            (_use_of_load(now), self._unfinished(now))
            if self._has_instruction
            else (now.carrying, now.memory)
        )
        for rank, context in ((_NOVEL_FOR_ITS_PROGRESS, (stage, progress)), (_NOVEL, stage)):
            if not features <= self._met[context]:
                self._met[context] |= features
                tier = rank
        return tier

    def _errands(self, now: _Situation, walks: Walks, every_drop: bool) -> list[tuple[int, int]]:
        poses = np.flatnonzero(walks.steps < self._steps_allowed - now.steps)
        poses = poses[np.argsort(walks.steps[poses], kind="stable")]
        ahead = walks.ahead[poses]
        things = now.cells.ravel()[ahead]
        kinds, watched = cells.kind_of(things), self._watched(now.cells).ravel()
        is_thing = ~np.isin(kinds, (cells.EMPTY, cells.WALL, cells.FLOOR, cells.LAVA))
        can_drop = (kinds == cells.EMPTY) & (now.carrying != cells.EMPTY)
        if not every_drop:
            can_drop &= (np.cumsum(can_drop) <= _NEAREST_DROPS) | watched[ahead]
        worth_trying = {
            Actions.forward: ~self._open_cells(now.cells).ravel()[ahead]
            & self._state.kinds.is_walkable(things),
            Actions.pickup: is_thing,
            Actions.drop: can_drop,
            Actions.toggle: is_thing,
            Actions.done: watched[poses >> 2],
        }
        if self._has_instruction:
            # Facing a thing is enough, so an action that does nothing there is an errand. For a door it is
            # `pickup`. It cannot be `done`, which may fail the instruction.
            going_to = self._unfinished(now) & int(self._packer.unpack(now.memory).go_to)
            worth_trying[Actions.forward] |= cells.marks_of(things) & going_to != 0
            worth_trying[Actions.pickup] = is_thing | (cells.marks_of(things) & going_to != 0)
            del worth_trying[Actions.done]
        errands = [
            (pose, int(action)) for action, mask in worth_trying.items() for pose in poses[mask].tolist()
        ]
        return sorted(errands, key=lambda errand: walks.steps[errand[0]])

    def _try(self, now: _Situation, errands: list[tuple[int, int]]) -> list[_Outcome]:
        load, memory = now.cells.dtype.type(now.carrying), self._packer.unpack(now.memory)
        state = self._state.replace(padded_cells=now.cells, carrying=load, memory=memory)
        results = []
        for first in range(0, len(errands), _PROBES_AT_ONCE):
            self._spend(now)
            chunk = np.resize(
                np.array(errands[first : first + _PROBES_AT_ONCE], np.int32), (_PROBES_AT_ONCE, 2)
            )
            numbers, memories = jax.device_get(_probe(self._env, state, chunk, self._params))
            packed = self._packer.pack(memories, _PROBES_AT_ONCE)
            results += [
                _Outcome._make([*row, own]) for row, own in zip(numbers.tolist(), packed, strict=True)
            ]
        return results[: len(errands)]

    def _expand(self, now: _Situation, walks: Walks, errands: list[tuple[int, int]]) -> _Situation | None:
        """Queues where each errand leads, or returns the first that wins."""
        for errand, outcome in zip(errands, self._try(now, errands), strict=True):
            won, ended, pose, carrying, thing, confirmed, memory = outcome
            place, steps = (
                int(walks.ahead[errand[0]]),
                now.steps + int(walks.steps[errand[0]]) + 1 + confirmed,
            )
            after = _Situation(
                now.cells, carrying, pose, steps, memory, now, errand, (place, thing), confirmed > 0
            )
            if won:
                return after
            if not ended and (pose, thing, memory) != (errand[0], now.cells.flat[place], now.memory):
                self._wait(_NOVEL, after)
        return None

    def _actions(self, end: _Situation) -> list[int]:
        actions: list[int] = []
        while (start := end.parent) is not None:
            pose, action = end.errand
            walk = Walks(self._open_cells(start.cells), start.pose).actions_to(pose)
            actions = [*walk, action, *[int(Actions.done)] * end.is_confirmed, *actions]
            end = start
        return actions


def _written(situation: _Situation) -> _Situation:
    if situation.change is None:
        return situation
    things = situation.cells.copy()
    things.flat[situation.change[0]] = situation.change[1]
    return situation._replace(cells=things, change=None)


def _use_of_load(now: _Situation) -> int:
    """The load, or `BALL` for all that an instruction has no use for, since they are only in the way."""
    load = np.array(now.carrying, now.cells.dtype)
    unlocked = cells.cell(cells.LOCKED_DOOR, cells.color_of(now.carrying))
    unlocks = cells.kind_of(load) == cells.KEY and (cells.look_of(now.cells) == unlocked).any()
    return now.carrying if load == cells.EMPTY or cells.marks_of(load) or unlocks else cells.BALL


def _identity(situation: _Situation) -> Hashable:
    return (
        hashlib.blake2b(situation.cells.tobytes(), digest_size=16).digest(),
        situation.carrying,
        situation.pose,
        situation.memory,
    )


@jax.jit(static_argnums=0)
def _probe(env: GridEnv, state: GridState, errands: Array, params: GridParams) -> tuple[Array, Memory]:
    """For each errand, the numbers of its `_Outcome` and the memory after it."""

    def try_one(pose: Array, action: Array) -> tuple[Array, Memory]:
        position = coordinates_from_idx(state.padded_cells, pose >> 2) - state.margin
        rules, key = env.rules_for(state, params), jnp.zeros(2, jnp.uint32)
        move, verdict = rules.step(key, state.replace(agent_pos=position, agent_dir=pose & 3), action)
        after, won, ended, confirms = move.state, verdict.won, terminates(move, verdict), jnp.array(False)
        memory = after.memory
        if isinstance(memory, Progress):  # With `done_actions`, a clause counts once `done` follows.
            confirms = ~ended & (memory.matched != 0)
            last, verdict = rules.step(key, after, jnp.int32(Actions.done))
            confirmed = verdict.won, terminates(last, verdict), last.state.memory
            won, ended, memory = jax.tree.map(partial(jnp.where, confirms), confirmed, (won, ended, memory))
        pose = 4 * idx_from_coordinates(state.padded_cells, after.agent_pos + state.margin) + after.agent_dir
        results = (won, ended, pose, after.carrying, move.ahead_after, confirms)
        return jnp.stack([jnp.asarray(result, jnp.uint32) for result in results]), memory

    return jax.vmap(try_one)(errands[:, 0], errands[:, 1])
