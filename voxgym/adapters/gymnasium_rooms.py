"""The gridworlds that MiniGrid builds on `RoomGrid`, whose `place_agent` takes a room."""

import numpy as np

from voxgym.adapters.grid_methods import Point
from voxgym.adapters.gymnasium_gridworld import GridworldEnv
from voxgym.core import checks
from voxgym.envs.gridworld import cells

_MOST_TRIES = 1000


class RoomGridEnv(GridworldEnv):
    """A gridworld of square rooms in rows and columns. Neighbours share a wall."""

    def place_agent(  # type: ignore[override]
        self, i: int | None = None, j: int | None = None, rand_dir: bool = True
    ) -> Point:
        """Moves the agent to a random empty cell of a room, where it faces no object or door.

        Args:
            i: the room's column. By default, a random one.
            j: the room's row. By default, a random one.
            rand_dir: whether to draw the agent's direction too.
        """
        pitch = self._room_pitch
        top = (
            pitch * self._room(i, "i", self.width // pitch),
            pitch * self._room(j, "j", self.height // pitch),
        )
        for _ in range(_MOST_TRIES):
            position = super().place_agent(top, (pitch + 1, pitch + 1), rand_dir, _MOST_TRIES)
            ahead = self.grid.encode()[*self.front_pos, 0]
            if ahead in (cells.EMPTY, cells.WALL):
                return position
        raise RecursionError("the agent faces an object from every free cell of the room")

    @property
    def _room_pitch(self) -> int:
        """From one wall to the next. In the blueprint, the diagonal meets walls only at rooms' corners."""
        return int(np.flatnonzero(cells.kind_of(self.params.cells.diagonal()) == cells.WALL)[1])

    def _room(self, index: int | None, name: str, count: int) -> int:
        if index is None:
            return int(self.np_random.integers(count))
        return checks.integer(index, f"the room's {name}", 0, count - 1)
