"""The methods of `MiniGridEnv` that need only its other public attributes. Positions are `(x, y)`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxgym.envs.gridworld import cells

Point = tuple[int, int]


class ViewGeometry:
    """Where the agent's view lies on the map."""

    agent_pos: Any
    agent_view_size: Any
    dir_vec: Any
    grid: Any
    gen_obs_grid: Callable[..., Any]

    @property
    def right_vec(self) -> NDArray[np.int64]:
        """The step to the agent's right."""
        dx, dy = self.dir_vec
        return np.array((-dy, dx))

    @property
    def front_pos(self) -> NDArray[np.int64]:
        """The cell that the agent faces."""
        return np.asarray(self.dir_vec + self.agent_pos)

    def get_view_coords(self, i: int, j: int) -> Point:
        """Where a cell of the map is in the view's coordinates, which may be outside the view."""
        size, offset = self.agent_view_size, np.subtract((i, j), self.agent_pos)
        return size // 2 + int(offset @ self.right_vec), size - 1 - int(offset @ self.dir_vec)

    def get_view_exts(self, agent_view_size: int | None = None) -> tuple[int, int, int, int]:
        """The view's left, top, right and bottom on the map. The last two are exclusive."""
        size = agent_view_size or self.agent_view_size
        left, top = ((self.dir_vec - 1) * (size // 2) + self.agent_pos).tolist()
        return left, top, left + size, top + size

    def relative_coords(self, x: int, y: int) -> Point | None:
        """Where a cell of the map is in the view, or None if it is outside."""
        place = self.get_view_coords(x, y)
        return place if min(place) >= 0 and max(place) < self.agent_view_size else None

    def in_view(self, x: int, y: int) -> bool:
        """Whether a cell lies in the view's square, hidden or not."""
        return self.relative_coords(x, y) is not None

    def agent_sees(self, x: int, y: int) -> bool:
        """Whether the observation shows the object in a cell."""
        place = self.relative_coords(x, y)
        if place is None or not (0 <= x < self.grid.width and 0 <= y < self.grid.height):
            return False
        view, visible = self.gen_obs_grid()
        # The agent's own cell shows what it carries.
        return bool(view.encode(visible)[place][0] == self.grid.encode()[x, y, 0] != cells.EMPTY)


class Placement:
    """Puts things on the map, with the same draws from `np_random` as MiniGrid makes."""

    agent_pos: Any
    agent_dir: Any
    grid: Any
    np_random: Any

    def put_obj(self, obj: Any, i: int, j: int) -> None:
        """Puts an object at `(x, y)`."""
        self.grid.set(i, j, obj)
        obj.init_pos = obj.cur_pos = i, j

    def place_obj(
        self,
        obj: Any,
        top: Point | None = None,
        size: Point | None = None,
        reject_fn: Callable[[Any, Point], bool] | None = None,
        max_tries: float = math.inf,
    ) -> Point:
        """Puts an object on a random empty cell that the agent is not on, and returns its position.

        Args:
            obj: the object, or None to draw a position only.
            top: the top left corner of the rectangle to draw from.
            size: that rectangle's width and height.
            reject_fn: given the env and a position, whether to draw again.
            max_tries: how many draws may fail.

        Raises:
            RecursionError: as in MiniGrid, if more draws fail. Also if the rectangle has no free cell.
        """
        free = self.grid.encode()[..., 0] == cells.EMPTY
        free[self.agent_pos] = False
        position = self._draw_position(free, top, size, reject_fn, max_tries)
        if obj is not None:
            self.put_obj(obj, *position)
        return position

    def place_agent(
        self,
        top: Point | None = None,
        size: Point | None = None,
        rand_dir: bool = True,
        max_tries: float = math.inf,
    ) -> Point:
        """Moves the agent to a random empty cell, as `place_obj` draws one, and returns its position."""
        free = self.grid.encode()[..., 0] == cells.EMPTY
        self.agent_pos = position = self._draw_position(free, top, size, None, max_tries)
        if rand_dir:
            self.agent_dir = self.np_random.integers(4)
        return position

    def _draw_position(
        self,
        free: NDArray[np.bool_],
        top: Point | None,
        size: Point | None,
        reject_fn: Callable[[Any, Point], bool] | None,
        max_tries: float,
    ) -> Point:
        corner = np.maximum((0, 0) if top is None else top, 0)
        (left, upper), (right, lower) = (
            corner,
            np.minimum(corner + (free.shape if size is None else size), free.shape),
        )
        if not free[left:right, upper:lower].any():
            raise RecursionError("the rectangle has no free cell")
        tries = 0
        while tries <= max_tries:
            position = int(self.np_random.integers(left, right)), int(self.np_random.integers(upper, lower))
            if free[position] and not (reject_fn and reject_fn(self, position)):
                return position
            tries += 1
        raise RecursionError(f"no free cell was drawn in {tries} tries")
