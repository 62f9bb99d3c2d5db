import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.envs import keywords
from voxgym.envs.gridworld.cells import (
    CLOSED_DOOR,
    GREEN_GOAL,
    KEY,
    LOCKED_DOOR,
    cell,
)
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.missions import color_word, compose
from voxgym.envs.gridworld.state import GridParams
from voxgym.grid import position_of


class LockedRoom(GridEnv):
    """Fetch a key from one of six rooms off a hallway, and reach the goal in the locked one."""

    size: int = 19

    def blueprint(self) -> GridParams:
        size = keywords.integer(self, "size", 12)
        floors, width = size // 3 - 1, size // 2 - 3
        rows = [0, *[1] * floors, 2, *[1] * floors, 2, *[1] * (size - 2 * floors - 4), 4]
        cols = [0, *[1] * width, 2, 3, 3, 3, 4, *[5] * (size - width - 7), 6]
        return shell("hallway", rows, cols, max_steps=10 * size)

    def layout(self, level: Level) -> None:
        pitch, west, east = self.size // 3, self.size // 2 - 2, self.size // 2 + 2

        def spot_in(room: Array) -> Array:
            return position_of(
                room // 2 * pitch + level.rand_int(1, pitch), room % 2 * east + level.rand_int(1, west)
            )

        colors, (locked, key_room), rooms = level.rand_distinct(6, 6), level.rand_distinct(6, 2), np.arange(6)
        doors = cell(jnp.where(rooms == locked, LOCKED_DOOR, CLOSED_DOOR), colors)
        level.put(spot_in(locked), GREEN_GOAL)
        level.put(spot_in(key_room), cell(KEY, colors[locked]))
        level.put_each(position_of(rooms // 2 * pitch + 3, np.where(rooms % 2, east, west)), doors)
        level.scatter()
        color, where = color_word(doors[locked]), color_word(doors[key_room])
        level.mission = compose(
            "get the", color, "key from the", where, "room, unlock the", color, "door and go to the goal"
        )
