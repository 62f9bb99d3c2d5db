import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.envs import keywords
from voxgym.envs.gridworld.cells import (
    BALL,
    BLUE,
    BOX,
    CELL_BITS,
    CLOSED_DOOR,
    GREEN,
    GREY,
    KEY,
    LOCKED_DOOR,
    TARGET,
    cell,
)
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.room_grid import RoomGrid, sealed_rooms
from voxgym.envs.gridworld.rules import PickUp
from voxgym.envs.gridworld.state import GridParams
from voxgym.grid import EAST, translate

_ROOM_SIZE = 6
_PRIZE = cell(BALL, BLUE) | TARGET
_MIDDLE = (1, 1)
_SIDE_ROOMS = ((1, 2), (2, 1), (1, 0), (0, 1))  # east, south, west and north of the middle
_CORNERS = np.array([(0, 2), (2, 2), (2, 0), (0, 0)])


class _Obstructed(GridEnv):
    key_in_box: bool = True
    blocked: bool = True

    rules = PickUp()
    restart_chunk_share = 1 / 128

    def rooms(self, num_rows: int, num_cols: int, visited: int) -> GridParams:
        keywords.flags(self, "key_in_box", "blocked")
        params = sealed_rooms(
            _ROOM_SIZE, num_rows, num_cols, 4 * visited * _ROOM_SIZE**2, "pick up the blue ball"
        )
        return params.with_full_boxes() if self.key_in_box else params

    def lock(self, rooms: RoomGrid, room: tuple[int, int], side: int, color: Array) -> None:
        door = rooms.add_door(room, side, cell(LOCKED_DOOR, color))
        if self.blocked:
            rooms.level.put(translate(door, side, -1), cell(BALL, GREEN))

    def hide_key(self, rooms: RoomGrid, room: tuple[int, int], color: Array) -> None:
        key = cell(KEY, color)
        rooms.add_object(room, key << CELL_BITS | cell(BOX, GREY) if self.key_in_box else key)


class ObstructedDoor(_Obstructed):
    """Pick up the blue ball behind a locked door. The key may be in a box, and the door behind a ball."""

    def blueprint(self) -> GridParams:
        return self.rooms(1, 2, visited=2)

    def layout(self, level: Level) -> None:
        rooms, color = RoomGrid(level, _ROOM_SIZE), level.rand_int(0, 6)
        self.lock(rooms, (0, 0), EAST, color)
        self.hide_key(rooms, (0, 0), color)
        rooms.add_object((0, 1), _PRIZE)
        rooms.place_agent((0, 0))


class ObstructedMaze(_Obstructed):
    """Pick up the blue ball in a corner of nine rooms, past locked doors, boxed keys and blocking balls.

    Attributes:
        keys_last: whether a room's keys are placed after both its doors, as from version 1 on. Otherwise a
            blocking ball can replace a key, and leave the level unsolvable.
    """

    agent_room: tuple[int, int] = (1, 1)
    num_quarters: int = 4
    num_rooms_visited: int = 25
    keys_last: bool = False

    def blueprint(self) -> GridParams:
        keywords.point(self, "agent_room", 0, 2, 2)
        keywords.integer(self, "num_quarters", 1, 4)
        keywords.flags(self, "keys_last")
        return self.rooms(3, 3, keywords.integer(self, "num_rooms_visited", 1, 10**6))

    def layout(self, level: Level) -> None:
        rooms, colors = RoomGrid(level, _ROOM_SIZE), level.rand_distinct(6, 6)
        for side, room in enumerate(_SIDE_ROOMS[: self.num_quarters]):
            rooms.add_door(_MIDDLE, side, cell(CLOSED_DOOR, colors[side]))
            for turned in (side - 1, side + 1):
                self.lock(rooms, room, turned % 4, colors[turned])
                if not self.keys_last:
                    self.hide_key(rooms, room, colors[turned])
            for turned in (side - 1, side + 1) if self.keys_last else ():
                self.hide_key(rooms, room, colors[turned])
        row, col = jnp.asarray(_CORNERS)[level.rand_int(0, self.num_quarters)]
        rooms.add_object((row, col), _PRIZE)
        rooms.place_agent(self.agent_room[::-1])
