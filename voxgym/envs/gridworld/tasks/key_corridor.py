from voxgym.envs import keywords
from voxgym.envs.gridworld.cells import KEY, LOCKED_DOOR, TARGET, cell
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.missions import color_word, compose, kind_word
from voxgym.envs.gridworld.room_grid import RoomGrid, room_lines
from voxgym.envs.gridworld.rules import PickUp
from voxgym.envs.gridworld.state import GridParams
from voxgym.grid import WEST
from voxgym.worlds import CARRIABLE


class KeyCorridor(GridEnv):
    """Find the key in a room off the corridor, then pick up the object behind the locked door."""

    num_rows: int = 3
    room_size: int = 6
    obj_type: str = "ball"

    rules = PickUp()
    restart_chunk_share = 1 / 128

    def blueprint(self) -> GridParams:
        size, num_rows = keywords.integer(self, "room_size", 3, 32), keywords.integer(self, "num_rows", 1, 32)
        keywords.word(self, "obj_type", CARRIABLE)
        return shell(
            "corridor", room_lines(size, num_rows, 2), room_lines(size, 3, 3), max_steps=30 * size**2
        )

    def layout(self, level: Level) -> None:
        rooms = RoomGrid(level, self.room_size)
        locked, color = (level.rand_int(0, self.num_rows), 2), level.rand_color()
        prize = cell(KEY + CARRIABLE.index(self.obj_type.lower()), level.rand_color())
        rooms.add_door(locked, WEST, cell(LOCKED_DOOR, color))
        rooms.add_object(locked, prize | TARGET)
        rooms.add_object((level.rand_int(0, self.num_rows), 0), cell(KEY, color))
        rooms.place_agent((self.num_rows // 2, 1))
        rooms.connect_all(locked)
        level.mission = compose("pick up the", color_word(prize), kind_word(prize))
