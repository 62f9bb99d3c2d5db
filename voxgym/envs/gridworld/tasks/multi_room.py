import itertools
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from voxgym.core import draws
from voxgym.envs import keywords
from voxgym.envs.gridworld.cells import (
    CLOSED_DOOR,
    GREEN_GOAL,
    GREY_WALL,
    cell,
)
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.state import GridParams
from voxgym.grid import EAST, SOUTH
from voxgym.grid.fusion import stored

_SMALLEST_ROOM = 4
_TRIES_PER_ROOM = 8
_MOST_CROWDED = 0.75
_MOST_ROOMS = 20


class MultiRoom(GridEnv):
    """Open the doors of a chain of rooms, to reach the goal in the last."""

    minNumRooms: int = 6
    maxNumRooms: int = 6
    maxRoomSize: int = 10
    width: int = 25
    height: int = 25

    def blueprint(self) -> GridParams:
        width, height = keywords.integer(self, "width", 8), keywords.integer(self, "height", 8)
        largest = keywords.integer(self, "maxRoomSize", _SMALLEST_ROOM, min(width, height))
        # A reset retries until a chain fits, which on a crowded map would never end.
        typical_area = ((_SMALLEST_ROOM + largest) / 2 - 1) ** 2
        tightest_packing = ((width - 1) // 3) * ((height - 2) // 3)
        most = max(
            1, min(_MOST_ROOMS, tightest_packing // 2, int(_MOST_CROWDED * width * height / typical_area))
        )
        count = keywords.integer(self, "maxNumRooms", keywords.integer(self, "minNumRooms", 1, most), most)
        mission = "traverse the rooms to get to the goal"
        return shell("open-ground", height, width, max_steps=20 * count, mission=mission)

    def layout(self, level: Level) -> None:
        count = level.rand_int(self.minNumRooms, self.maxNumRooms + 1)
        chain = self._draw_chain(level.next_key(), count)
        # Each door's colour differs from the last one's.
        colors = (level.rand_int(0, 6) + jnp.cumsum(level.rand_int(1, 6, (self.maxNumRooms,)))) % 6
        for number in range(self.maxNumRooms):
            level.fill(level.outline(*chain.rooms[:4, number]) & (number < count), GREY_WALL)
            if number:
                level.fill(
                    level.at(chain.rooms[4:, number]) & (number < count), cell(CLOSED_DOOR, colors[number])
                )
        level.place_agent(within=level.inside(*chain.rooms[:4, 0]))
        level.place(GREEN_GOAL, within=level.inside(*chain.rooms[:4, count - 1]))

    def _draw_chain(self, key: Array, count: Array) -> _Chain:
        """Adds a room at a time, and starts again whenever all of a room's tries fail, as MiniGrid does."""

        def extend(chain: _Chain) -> _Chain:
            key, draw_key = stored(tuple(draws.split(chain.key)))
            tries, headings = stored(self._candidates(draw_key, chain))
            numbers = jnp.where(self._fits(tries, chain), jnp.arange(_TRIES_PER_ROOM), _TRIES_PER_ROOM)
            first = numbers.min()
            room = jnp.stack(stored([part[first] for part in tries]))
            rooms = jnp.where(jnp.arange(self.maxNumRooms)[None] == chain.length, room[:, None], chain.rooms)
            return _Chain(
                key, rooms, jnp.where(first < _TRIES_PER_ROOM, chain.length + 1, 0), headings[first]
            )

        empty = _Chain(key, jnp.zeros((6, self.maxNumRooms), jnp.int32), jnp.int32(0), jnp.int32(EAST))
        return lax.while_loop(lambda chain: chain.length < count, extend, empty)

    def _candidates(self, key: Array, chain: _Chain) -> tuple[list[Array], Array]:
        """Independent tries at the next room, as in `_Chain.rooms`, and the heading into each."""
        keys = (draws.nth_key(key, number) for number in itertools.count())

        def rand_int(low: ArrayLike, high: ArrayLike) -> Array:
            return draws.random_int(next(keys), low, high, (_TRIES_PER_ROOM,))

        heading, is_first = (chain.heading + rand_int(-1, 2)) & 3, chain.length == 0
        last = stored(chain.rooms[:, jnp.maximum(chain.length - 1, 0)])
        spans = []
        for near, far, onward in ((last[0], last[2], SOUTH), (last[1], last[3], EAST)):
            size = rand_int(_SMALLEST_ROOM, self.maxRoomSize + 1)
            ahead, behind = heading == onward, heading == onward + 2
            door = jnp.where(ahead, far, jnp.where(behind, near, rand_int(near + 1, far)))
            start = door - jnp.where(ahead, 0, jnp.where(behind, size - 1, rand_int(1, size - 1)))
            # MiniGrid bounds both coordinates of the first room by the width.
            start = jnp.where(is_first, rand_int(0, self.width - 2), start)
            spans.append((start, start + size - 1, door))
        tries = [span[part] for part in range(3) for span in spans]
        return tries, jnp.where(is_first, EAST, heading)

    def _fits(self, tries: list[Array], chain: _Chain) -> Array:
        """MiniGrid's test, which keeps an extra line free below a new room and to its right."""
        top, left, bottom, right = tries[:4]
        fits = (top >= 0) & (left >= 0) & (right < self.width) & (bottom + 1 < self.height)
        for number in range(self.maxNumRooms - 2):
            old_top, old_left, old_bottom, old_right = chain.rooms[:4, number]
            apart = (right + 1 < old_left) | (old_right < left) | (bottom + 1 < old_top) | (old_bottom < top)
            fits &= apart | (number >= chain.length - 1)
        return jnp.asarray(fits)


class _Chain(NamedTuple):
    key: Array
    rooms: (
        Array  # i32[6, n]: each room's top, left, bottom and right wall, and the row and column of its door
    )
    length: Array  # i32[], the rooms so far
    heading: Array  # i32[], the direction in which the last room is entered
