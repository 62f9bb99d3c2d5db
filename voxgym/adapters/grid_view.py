"""Cells that are read and changed as MiniGrid's `Grid` is."""

import copy
import inspect
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from voxgym.adapters.grid_objects import Origin, check_object, looks_by_channels, object_for, origin_of
from voxgym.core import checks
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.kinds import NO_KINDS, Kinds
from voxgym.extras import needs_extra

# These of MiniGrid's methods work on anything with `get` and `set`.
_BORROWED = frozenset(
    "horz_wall vert_wall wall_rect rotate_left slice render render_tile decode process_vis".split()  # noqa: SIM905
)


class GridView:
    """A grid whose objects are made when they are first asked for. Only they need MiniGrid installed.

    A *place* is an index into the cells, row by row. As in MiniGrid, a place always gives the same object,
    and changing that object changes the cell.
    """

    def __init__(self, by_x_and_y: NDArray[Any], kinds: Kinds = NO_KINDS, has_marks: bool = False) -> None:
        self.width, self.height = by_x_and_y.shape
        self._cells, self._kinds = by_x_and_y.T.flatten(), kinds
        self._depth = self._cells.itemsize - has_marks  # the bytes for a thing and its contents
        self._has_marks, self._looks = has_marks, looks_by_channels(kinds)
        self._objects: dict[int, tuple[Any, int]] = {}  # by place, each with the cell that it last stood for

    def get(self, i: int, j: int) -> Any:
        """The object at `(x, y)`, or None. All round the grid are walls."""
        if 0 <= i < self.width and 0 <= j < self.height:
            return self._object_at(int(j) * self.width + int(i))
        return object_for(cells.GREY_WALL, self._kinds)

    def set(self, i: int, j: int, v: Any) -> None:
        """Puts an object, or None, at `(x, y)`."""
        x, y = checks.integer(i, "x", 0, self.width - 1), checks.integer(j, "y", 0, self.height - 1)
        self._put(y * self.width + x, v)

    @property
    def grid(self) -> list[Any]:
        """The objects and Nones, row by row."""
        return _Cells(self)

    @grid.setter
    def grid(self, things: list[Any]) -> None:
        if len(things) != self.width * self.height:
            raise ValueError(f"the grid has {self.width * self.height} cells, and was given {len(things)}")
        for place, thing in enumerate(things):
            self._put(place, thing)

    def encode(self, vis_mask: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
        """MiniGrid's `uint8[x, y, 3]`, with zeros where the mask is false."""
        self._read_objects()
        shown = self._cells[: self.width * self.height].reshape(self.height, self.width).T.astype(np.uint8)
        if vis_mask is not None:
            shown = np.where(vis_mask, shown, cells.UNSEEN)
        return self._kinds.channels.take(shown, axis=0)

    def copy(self) -> Self:
        """A grid that can be changed without changing this one."""
        return copy.deepcopy(self)

    def __contains__(self, key: Any) -> bool:
        return bool(_minigrid_grid().__contains__(self, key))

    def __eq__(self, other: Any) -> bool:
        return hasattr(other, "grid") and np.array_equal(self.encode(), other.encode())

    def __getattr__(self, name: str) -> Any:
        if name not in _BORROWED:
            raise AttributeError(f"the grid has no attribute {name!r}")
        return inspect.getattr_static(_minigrid_grid(), name).__get__(self, _minigrid_grid())

    def _object_at(self, place: int) -> Any:
        if place not in self._objects:
            if cells.kind_of(code := self._cells.item(place)) in (cells.UNSEEN, cells.EMPTY):
                return None
            self._objects[place] = self._new_object(place, code), code
        return self._objects[place][0]

    def _new_object(self, place: int, code: int, landmark: int | None = None) -> Any:
        marks, bare = divmod(code, 1 << self._depth * cells.CELL_BITS)
        return object_for(bare, self._kinds, marks, landmark)

    def _put(self, place: int, thing: Any) -> None:
        if thing is None:
            self._objects.pop(place, None)
            self._cells[place] = cells.EMPTY
        else:
            self._check(thing, self._depth)
            code = self._code_of(thing)
            self._objects[place], self._cells[place] = (thing, code), code

    def _read_objects(self) -> None:
        """Takes in what has been assigned to the objects' attributes."""
        for place, (thing, known) in self._objects.items():
            is_plain_wall = known == cells.GREY_WALL and thing.color == "grey"  # Most objects are.
            if not is_plain_wall and self._code_of(thing) != known:
                self._put(place, thing)

    def _check(self, thing: Any, depth: int) -> None:
        check_object(thing)
        if thing.encode() not in self._looks:
            raise ValueError(f"this task has no {thing.color} {thing.type}")
        if thing.contains is not None:
            if thing.type != "box":
                raise ValueError(f"only a box can contain something, not a {thing.type}")
            if depth == 1:
                raise ValueError(
                    "this task's cells have no room for what the box contains; put the box in a world, "
                    "which env.unwrapped.to_world() gives, and play that with GridWorld-v0"
                )
            self._check(thing.contains, depth - 1)

    def _code_of(self, thing: Any) -> int:
        origin = origin_of(thing)
        marks = origin.marks if origin and self._has_marks else 0
        return self._bare_code_of(thing) | marks << self._depth * cells.CELL_BITS

    def _bare_code_of(self, thing: Any) -> int:
        look = self._looks[thing.encode()]
        content = 0 if thing.contains is None else self._bare_code_of(thing.contains)
        return look | cells.TARGET * self._is_target(look, origin_of(thing)) | content << cells.CELL_BITS

    def _is_target(self, look: int, origin: Origin | None) -> bool:
        return origin is not None and bool(origin.byte & cells.TARGET)


class _Cells(list[Any]):
    """The list of a grid's objects. Assigning to an entry sets the cell."""

    def __init__(self, grid: GridView) -> None:
        super().__init__(map(grid._object_at, range(grid.width * grid.height)))
        self._grid = grid

    def __setitem__(self, index: Any, value: Any) -> None:
        places = range(len(self))[index]
        if isinstance(places, int):
            self._grid._put(places, value)
        else:
            for place, thing in zip(places, value := list(value), strict=True):
                self._grid._put(place, thing)
        super().__setitem__(index, value)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return list, (list(self),)


def _minigrid_grid() -> Any:
    with needs_extra("minigrid"):
        from minigrid.core.grid import Grid

    return Grid
