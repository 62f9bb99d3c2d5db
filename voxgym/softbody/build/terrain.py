"""Writes the fixed voxels of each arrangement into the tables of a `Terrain`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgym.core.arrays import Floats, Indices
from voxgym.softbody.build.mesh import CORNER_OFFSETS, Shape
from voxgym.softbody.terrain import MARGIN, NODE_SHIFT, SURFACE_SHIFT, TYPE_SHIFT, WINDOW, Terrain

MAX_CELLS = 2**26
"""In all the arrangements of a scene together."""

_SMALLEST_TABLE = 4096


class Ground(NamedTuple):
    """The part of an object that belongs to the terrain."""

    shape: Shape  # with its other voxels emptied
    owner: int


def extent(grounds: Sequence[Ground]) -> tuple[int, int]:
    """The columns and rows that an arrangement takes in the tables."""
    ends = [(shape.x + shape.types.shape[1], shape.y + len(shape.types)) for shape, _ in grounds]
    width, height = (np.max([(0, 0), *ends], axis=0) + 2 * MARGIN).tolist()
    return width, height


def table_size(cells: int) -> int:
    """Rounded up, so that terrains of about the same size share a program."""
    if cells > MAX_CELLS:
        raise ValueError(f"the terrains take {cells} cells in all; the most is {MAX_CELLS}")
    return max(_SMALLEST_TABLE, 1 << (cells - 1).bit_length())


def build_terrain(arrangements: Sequence[Sequence[Ground]], room: int | None = None) -> Terrain:
    """The tables have `room` cells, which by default is about as many as are needed."""
    widths, heights = np.array([extent(grounds) for grounds in arrangements]).T
    ends = np.cumsum(widths * heights)
    room = table_size(int(ends[-1])) if room is None else room
    if ends[-1] > room:
        raise ValueError(f"the terrains take {ends[-1]} cells in all, and there is room for {room}")
    codes, owners, bounds = np.zeros(room, np.int32), np.zeros(room, np.int32), np.zeros((4, room))
    firsts = ends - widths * heights
    for grounds, first, end, width in zip(arrangements, firsts, ends, widths, strict=True):
        own = slice(first, end)
        _write(
            grounds,
            codes[own].reshape(-1, width),
            owners[own].reshape(-1, width),
            bounds[:, own].reshape(4, -1, width),
        )
    return Terrain(codes, owners, bounds, np.array([firsts, widths, heights]))


def _write(grounds: Sequence[Ground], codes: Indices, owners: Indices, bounds: Floats) -> None:
    for shape, owner in grounds:
        row, col = np.nonzero(shape.types)
        x, y = shape.cells(row, col) + MARGIN
        codes[y, x] |= shape.surface[row, col] << SURFACE_SHIFT | shape.types[row, col] << TYPE_SHIFT
        owners[y, x] = owner
        for up, across in CORNER_OFFSETS:
            codes[y + up, x + across] |= 1 << NODE_SHIFT
        (left, top), (right, bottom) = (shape.node_positions(row + k, col + k) for k in (0, 1))
        bounds[:, y, x] = left, right, bottom, top
    has_surface = (codes >> SURFACE_SHIFT & 15 != 0).astype(np.int32)
    for bit in range(WINDOW**2):
        codes |= np.roll(has_surface, (2 - bit // WINDOW, 2 - bit % WINDOW), (0, 1)) << bit
