"""A complete search over errands: walk to a pose, then take one action that may change something.

There are far too many places to drop things, so the order matters. A situation goes first if it reaches a
cell or a thing that no earlier one reached with the same load in hand; all others wait their turn.
"""

import hashlib
import heapq
from collections import defaultdict
from collections.abc import Hashable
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
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.rules import terminates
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
    parent: "_Situation | None" = None
    errand: tuple[int, int] = (0, 0)  # the pose and the action that led here
    change: tuple[int, int] | None = None  # a cell's index and value, still to be written


class Search:
    def __init__(self, env: GridEnv, state: GridState, params: GridParams, steps: int, effort: int) -> None:
        self._env, self._state, self._params = env, state, params
        self._steps_allowed, self._effort = steps, effort
        self._queue: list[tuple[int, int, int, _Situation]] = []
        self._tickets = count()
        self._fewest_steps: dict[Hashable, int] = {}
        self._met: dict[Hashable, set[int]] = defaultdict(set)

    def run(self) -> list[int] | None:
        """The actions of a win, or None if there is none."""
        state = self._state
        place = int(idx_from_coordinates(state.padded_cells, state.agent_pos + state.margin))
        start = _Situation(
            np.array(state.padded_cells), int(state.carrying), 4 * place + int(state.agent_dir), 0
        )
        # A level can start where even a turn ends it. Then only the very first action can do anything.
        if self._steps_allowed > 0 and self._try(start, [(start.pose, int(Actions.left))])[0][1]:
            if win := self._expand(
                start, self._walks(start), [(start.pose, int(action)) for action in Actions]
            ):
                return self._actions(win)
        else:
            self._wait(_NOVEL, start)
        while self._queue:
            tier, _, _, now = heapq.heappop(self._queue)
            if (now := _written(now)).steps > self._fewest_steps.get(identity := _identity(now), now.steps):
                continue
            if tier == _NOVEL and now.steps == self._fewest_steps.get(identity):
                continue
            self._fewest_steps[identity] = now.steps
            walks = self._walks(now)
            if tier == _NOVEL and (later := self._tier(now, walks)) != _NOVEL:
                self._wait(later, now)
            elif win := self._expand(now, walks, self._errands(now, walks, every_drop=tier == _FAMILIAR)):
                return self._actions(win)
            elif tier != _FAMILIAR and now.carrying != cells.EMPTY:
                self._wait(_FAMILIAR, now)
        return None

    def _wait(self, tier: int, situation: _Situation) -> None:
        heapq.heappush(self._queue, (tier, situation.steps, next(self._tickets), situation))

    def _spend(self, situation: _Situation) -> None:
        if self._effort <= 0:
            raise OutOfEffort
        self._effort -= situation.cells.size + _OVERHEAD_IN_CELLS

    def _watched(self, things: Ints) -> NDArray[np.bool_]:
        """The cells around targets and landmarks, where any step or action may end the episode."""
        marked = cells.is_target(things)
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
        for rank, context in ((_NOVEL_FOR_ITS_PROGRESS, (now.carrying, progress)), (_NOVEL, now.carrying)):
            if not features <= self._met[context]:
                self._met[context] |= features
                tier = rank
        return tier

    def _errands(self, now: _Situation, walks: Walks, every_drop: bool) -> list[tuple[int, int]]:
        poses = np.flatnonzero(walks.steps < self._steps_allowed - now.steps)
        poses = poses[np.argsort(walks.steps[poses], kind="stable")]
        ahead = walks.ahead[poses]
        kinds, watched = cells.kind_of(now.cells.ravel()[ahead]), self._watched(now.cells).ravel()
        is_thing = ~np.isin(kinds, (cells.EMPTY, cells.WALL, cells.FLOOR, cells.LAVA))
        can_drop = (kinds == cells.EMPTY) & (now.carrying != cells.EMPTY)
        if not every_drop:
            can_drop &= (np.cumsum(can_drop) <= _NEAREST_DROPS) | watched[ahead]
        worth_trying = {
            Actions.forward: ~self._open_cells(now.cells).ravel()[ahead] & cells.is_walkable(kinds),
            Actions.pickup: is_thing,
            Actions.drop: can_drop,
            Actions.toggle: is_thing,
            Actions.done: watched[poses >> 2],
        }
        errands = [
            (pose, int(action)) for action, mask in worth_trying.items() for pose in poses[mask].tolist()
        ]
        return sorted(errands, key=lambda errand: walks.steps[errand[0]])

    def _try(self, now: _Situation, errands: list[tuple[int, int]]) -> list[list[int]]:
        state = self._state.replace(padded_cells=now.cells, carrying=now.cells.dtype.type(now.carrying))
        results = []
        for first in range(0, len(errands), _PROBES_AT_ONCE):
            self._spend(now)
            chunk = np.resize(
                np.array(errands[first : first + _PROBES_AT_ONCE], np.int32), (_PROBES_AT_ONCE, 2)
            )
            results += np.asarray(_probe(self._env, state, chunk, self._params)).tolist()
        return results[: len(errands)]

    def _expand(self, now: _Situation, walks: Walks, errands: list[tuple[int, int]]) -> _Situation | None:
        """Queues where each errand leads, or returns the first that wins."""
        for errand, (won, ended, pose, carrying, thing) in zip(errands, self._try(now, errands), strict=True):
            place, steps = int(walks.ahead[errand[0]]), now.steps + int(walks.steps[errand[0]]) + 1
            after = _Situation(now.cells, carrying, pose, steps, now, errand, (place, thing))
            if won:
                return after
            if not ended and (pose != errand[0] or thing != now.cells.flat[place]):
                self._wait(_NOVEL, after)
        return None

    def _actions(self, end: _Situation) -> list[int]:
        actions: list[int] = []
        while (start := end.parent) is not None:
            pose, action = end.errand
            actions = [*Walks(self._open_cells(start.cells), start.pose).actions_to(pose), action, *actions]
            end = start
        return actions


def _written(situation: _Situation) -> _Situation:
    if situation.change is None:
        return situation
    things = situation.cells.copy()
    things.flat[situation.change[0]] = situation.change[1]
    return situation._replace(cells=things, change=None)


def _identity(situation: _Situation) -> Hashable:
    return (
        hashlib.blake2b(situation.cells.tobytes(), digest_size=16).digest(),
        situation.carrying,
        situation.pose,
    )


@jax.jit(static_argnums=0)
def _probe(env: GridEnv, state: GridState, errands: Array, params: GridParams) -> Array:
    """For each errand: whether it wins or ends, and the pose, the load and the cell ahead after it."""

    def try_one(pose: Array, action: Array) -> Array:
        position = coordinates_from_idx(state.padded_cells, pose >> 2) - state.margin
        rules = env.rules_for(state, params)
        move, verdict = rules.step(
            jnp.zeros(2, jnp.uint32), state.replace(agent_pos=position, agent_dir=pose & 3), action
        )
        after = move.state
        pose = 4 * idx_from_coordinates(state.padded_cells, after.agent_pos + state.margin) + after.agent_dir
        results = (verdict.won, terminates(move, verdict), pose, after.carrying, move.ahead_after)
        return jnp.stack([jnp.asarray(result, jnp.uint32) for result in results])

    return jax.vmap(try_one)(errands[:, 0], errands[:, 1])
