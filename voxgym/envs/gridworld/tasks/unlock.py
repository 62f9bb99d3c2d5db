from jax import Array

from voxgym.envs.gridworld.cells import BALL, BOX, KEY, LOCKED_DOOR, TARGET, cell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.missions import color_word, compose
from voxgym.envs.gridworld.room_grid import RoomGrid, sealed_rooms
from voxgym.envs.gridworld.rules import Open, PickUp
from voxgym.envs.gridworld.state import GridParams
from voxgym.grid import EAST, translate

_ROOM_SIZE = 6
_FIRST, _SECOND = (0, 0), (0, 1)


class Unlock(GridEnv):
    """Pick up the key and open the locked door."""

    rules = Open()

    def blueprint(self) -> GridParams:
        return sealed_rooms(_ROOM_SIZE, 1, 2, max_steps=8 * _ROOM_SIZE**2, mission="open the door")

    def layout(self, level: Level) -> None:
        rooms, color = RoomGrid(level, _ROOM_SIZE), level.rand_color()
        rooms.add_door(_FIRST, EAST, cell(LOCKED_DOOR, color) | TARGET)
        rooms.add_object(_FIRST, cell(KEY, color))
        rooms.place_agent(_FIRST)


class UnlockPickup(GridEnv):
    """Unlock the door, and pick up the box behind it."""

    rules = PickUp()

    def blueprint(self) -> GridParams:
        return sealed_rooms(_ROOM_SIZE, 1, 2, max_steps=8 * _ROOM_SIZE**2)

    def layout(self, level: Level) -> None:
        rooms, color, box = RoomGrid(level, _ROOM_SIZE), level.rand_color(), cell(BOX, level.rand_color())
        rooms.add_object(_SECOND, box | TARGET)
        self.obstruct(level, rooms.add_door(_FIRST, EAST, cell(LOCKED_DOOR, color)))
        rooms.add_object(_FIRST, cell(KEY, color))
        rooms.place_agent(_FIRST)
        level.mission = compose("pick up the", color_word(box), "box")

    def obstruct(self, level: Level, door: Array) -> None:
        """Leaves the door clear."""


class BlockedUnlockPickup(UnlockPickup):
    """Move a ball out of the way, unlock the door, and pick up the box behind it."""

    def blueprint(self) -> GridParams:
        return sealed_rooms(_ROOM_SIZE, 1, 2, max_steps=16 * _ROOM_SIZE**2)

    def obstruct(self, level: Level, door: Array) -> None:
        level.put(translate(door, EAST, -1), cell(BALL, level.rand_color()))
