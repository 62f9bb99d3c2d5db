"""Fixed voxels, as a grid that is looked up and never simulated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgym.softbody.arrays import AnyArray, namespace, take
from voxgym.softbody.constants import VOXEL
from voxgym.softbody.mesh import CORNER_OFFSETS, Shape

WINDOW = 4
"""The cells a side of the square about a lattice node that a voxel is searched against."""

# The fields of a cell's code.
AROUND_MASK = (
    0xFFFF  # which cells have a surface, in the window about its bottom left node, from the bottom left
)
SURFACE_SHIFT = 16  # four bits, one for each side with no link
NODE_SHIFT = 20  # one bit: a fixed voxel has a corner at the cell's bottom left
TYPE_SHIFT = 21  # five bits

_MARGIN = 3  # so that the border, which stands for all that lies beyond, has nothing around it
_SMALLEST_TABLE = 4096


class Terrain(NamedTuple):
    """The cells of each arrangement, row by row from the bottom, padded so that worlds share programs."""

    codes: AnyArray  # i32[cells]
    owners: AnyArray  # i32[cells], the number of each one's object, if part of that is simulated
    bounds: AnyArray | None  # f64[4, cells]: left, right, bottom, top; float32 has no use for it
    size: AnyArray  # i32[2], the columns and rows of one arrangement


class Ground(NamedTuple):
    """The part of an object that belongs to the terrain."""

    shape: Shape  # with its other voxels emptied
    owner: int


def build_terrain(arrangements: Sequence[Sequence[Ground]]) -> Terrain:
    shapes = [ground.shape for grounds in arrangements for ground in grounds]
    ends = [(0, 0)] + [(shape.x + shape.types.shape[1], shape.y + len(shape.types)) for shape in shapes]
    width, height = np.max(ends, axis=0) + 2 * _MARGIN
    codes, owners = np.zeros((2, len(arrangements), height, width), np.int32)
    bounds = np.zeros((4, *codes.shape))
    for arrangement, grounds in enumerate(arrangements):
        for shape, owner in grounds:
            row, col = np.nonzero(shape.types)
            x, y = shape.cells(row, col) + _MARGIN
            codes[arrangement, y, x] |= shape.surface[row, col] << SURFACE_SHIFT
            owners[arrangement, y, x] = owner
            codes[arrangement, y, x] |= shape.types[row, col] << TYPE_SHIFT
            for up, across in CORNER_OFFSETS:
                codes[arrangement, y + up, x + across] |= 1 << NODE_SHIFT
            (left, top), (right, bottom) = (shape.node_positions(row + k, col + k) for k in (0, 1))
            bounds[:, arrangement, y, x] = left, right, bottom, top
    has_surface = (codes >> SURFACE_SHIFT & 15 != 0).astype(np.int32)
    for bit in range(WINDOW**2):
        codes |= np.roll(has_surface, (2 - bit // WINDOW, 2 - bit % WINDOW), (1, 2)) << bit
    padding = (0, max(_SMALLEST_TABLE, 1 << (codes.size - 1).bit_length()) - codes.size)
    size = np.array([width, height], np.int32)
    return Terrain(
        np.pad(codes.ravel(), padding),
        np.pad(owners.ravel(), padding),
        np.pad(bounds.reshape(4, -1), ((0, 0), padding)),
        size,
    )


def cell_index(terrain: Terrain, x: AnyArray, y: AnyArray, arrangement: AnyArray) -> AnyArray:
    """Where the cell `(x, y)` of the world stands in the tables."""
    xp, width, height = namespace(terrain, x), terrain.size[0], terrain.size[1]
    row = arrangement * height + xp.clip(y + _MARGIN, 0, height - 1)
    return row * width + xp.clip(x + _MARGIN, 0, width - 1)


def cell_types(terrain: Terrain, x: AnyArray, y: AnyArray, arrangement: AnyArray = 0) -> AnyArray:
    """The type of the terrain at each `(x, y)`: 0, FIXED or a slope."""
    return take(terrain.codes, cell_index(terrain, x, y, arrangement)) >> TYPE_SHIFT & 31


def cell_corners(terrain: Terrain, index: AnyArray, cell: AnyArray, corner: AnyArray) -> AnyArray:
    """`[2, m, n]` positions of corners of the cells at `index`, which lie `cell` voxels from the origin."""
    axis = np.arange(2, dtype=np.int32)[:, None, None]
    steps = (corner[None] + 1 + axis) >> 1 & 1
    if terrain.bounds is None:
        return (cell + steps).astype(np.float32) * np.float32(VOXEL)
    return take(terrain.bounds.ravel(), (2 * axis + steps) * len(terrain.codes) + index[None])
