"""Fixed voxels, as a grid that is looked up and never simulated.

Each cell has a *code*, whose bits hold all that a step asks about it::

    25 .. 21    20      19 .. 16    15 .. 0
    type        node    surface     around

`surface` has a bit for each side with no link. `node` says that some fixed voxel has a corner at the cell's
bottom left. `around` says which of the 4 x 4 cells about that corner have a surface, from the bottom left.
"""

from typing import NamedTuple

import numpy as np

from voxgym.core.arrays import AnyArray, namespace, take
from voxgym.softbody.constants import VOXEL

WINDOW = 4
"""The cells a side of the square about a lattice node that a voxel is searched against."""

AROUND_MASK, SURFACE_SHIFT, NODE_SHIFT, TYPE_SHIFT = 0xFFFF, 16, 20, 21

MARGIN = 3
"""Empty cells around a world, so that the border, which stands for all beyond it, has nothing around it."""


class Terrain(NamedTuple):
    """The cells of each arrangement, row by row from the bottom, padded so that worlds share programs."""

    codes: AnyArray  # i32[cells]
    owners: AnyArray  # i32[cells], the number of each one's object, if part of that is simulated
    bounds: AnyArray | None  # f64[4, cells]: left, right, bottom, top; float32 has no use for it
    regions: AnyArray  # i32[3, arrangements]: the first cell, and the numbers of columns and rows

    def region(self, arrangement: AnyArray) -> AnyArray:
        return take(self.regions, arrangement, axis=1)


def cell_index(region: AnyArray, x: AnyArray, y: AnyArray) -> AnyArray:
    """Where the cell `(x, y)` of a world stands in the tables."""
    xp, (first, width, height) = namespace(region, x), region
    return first + xp.clip(y + MARGIN, 0, height - 1) * width + xp.clip(x + MARGIN, 0, width - 1)


def cell_codes(terrain: Terrain, x: AnyArray, y: AnyArray, arrangement: AnyArray) -> AnyArray:
    return take(terrain.codes, cell_index(terrain.region(arrangement), x, y))


def cell_types(terrain: Terrain, x: AnyArray, y: AnyArray, arrangement: AnyArray = 0) -> AnyArray:
    """The type of the terrain at each `(x, y)`: 0, FIXED or a slope."""
    return cell_codes(terrain, x, y, arrangement) >> TYPE_SHIFT & 31


def cell_corners(terrain: Terrain, index: AnyArray, cell: AnyArray, corner: AnyArray) -> AnyArray:
    """`[2, m, n]` positions of corners of the cells at `index`, which lie `cell` voxels from the origin."""
    axis = np.arange(2, dtype=np.int32)[:, None, None]
    # Clockwise from the top left, the corners lie 0, 1, 1, 0 cells across and 1, 1, 0, 0 cells up.
    steps = (corner[None] + 1 + axis) >> 1 & 1
    if terrain.bounds is None:
        return (cell + steps).astype(np.float32) * np.float32(VOXEL)
    return take(terrain.bounds.ravel(), (2 * axis + steps) * len(terrain.codes) + index[None])
