"""Finds, in every substep, each corner that may lie in a voxel. Nothing is cached, so nothing is missed.

The result is a table of bits, `[1 + words, 4 * voxels, worlds]`, with a row for each corner of each
simulated voxel. The first word concerns the 3 x 3 terrain cells about that voxel: nine bits for the corner
lying in a cell, then nine for the cell's corner of the same name lying in the voxel. The other words have
a bit for each simulated voxel.
"""

import functools
from typing import NamedTuple

import numpy as np

from voxgym.softbody.arrays import AnyArray, kernel, namespace, rows, take
from voxgym.softbody.constants import VOXEL
from voxgym.softbody.layout import Indices, Layout, word_members
from voxgym.softbody.scene import Matter
from voxgym.softbody.terrain import AROUND_MASK, Terrain, cell_index

CELLS_AROUND = 9
WIDEST_BOX = 1.99 * VOXEL
"""A voxel any wider could reach past the cells about it. The strain limit keeps it near 1.77 voxels."""

_TOLERANCE = 2e-4  # in voxels: it covers rounding, so that the contact rule alone decides ties
_NODE_TO_CELL_SHIFTS = np.array([1, 0, 3, 4], np.uint32)

Pair = tuple[AnyArray, AnyArray]


class Boxes(NamedTuple):
    """Each field holds x and y, `[n, worlds]`."""

    low: Pair
    high: Pair


class Whereabouts(NamedTuple):
    """Where the worlds of a tile stand in the terrain."""

    origin: AnyArray  # i32[2, worlds]
    arrangement: AnyArray  # i32[worlds]


@kernel
def voxel_boxes(layout: Layout, x: Pair) -> Boxes:
    xp = namespace(x)

    def extreme(sign: int, axis: int) -> AnyArray:
        def further(first: AnyArray, second: AnyArray) -> AnyArray:
            return xp.where(first < second if sign < 0 else first > second, first, second)

        return functools.reduce(further, [rows(x[axis], slots) for slots in layout.corners])

    return Boxes((extreme(-1, 0), extreme(-1, 1)), (extreme(1, 0), extreme(1, 1)))


def overlaps(boxes: Boxes, others: Boxes, members: Indices) -> AnyArray:
    """`[words, n, worlds]`: for each box, the set of the `members` of `others` that overlap or touch it."""
    xp = namespace(boxes)
    found = np.uint32(0)
    for bit, chosen in enumerate(members.T):
        meets = True
        for axis in range(2):
            meets &= rows(others.low[axis], chosen)[:, None] <= boxes.high[axis][None]
            meets &= rows(others.high[axis], chosen)[:, None] >= boxes.low[axis][None]
        found = xp.where(meets, found | np.uint32(1 << bit), found)
    return found


def search(
    layout: Layout,
    matter: Matter,
    terrain: Terrain,
    whereabouts: Whereabouts,
    x: Pair,
    boxes: Boxes,
    wanted: AnyArray,
) -> tuple[AnyArray, Pair]:
    """Returns the table of bits, and the cell under the middle of each voxel, from the origin."""
    cells = _middle_cells(boxes)
    around = _codes(terrain, _indices(terrain, whereabouts, cells))
    with_terrain = _against_terrain(
        layout, x, cells, *_terrain_in_reach(layout, matter, boxes, cells, around)
    )
    return _table(layout, matter.may_touch, with_terrain, _slots_in_boxes(layout, x, boxes), wanted), cells


@kernel
def _slots_in_boxes(layout: Layout, x: Pair, boxes: Boxes) -> AnyArray:
    return overlaps(Boxes(x, x), boxes, word_members(layout.num_voxels))


@kernel
def _middle_cells(boxes: Boxes) -> Pair:
    xp = namespace(boxes)
    x, y = (xp.floor((low + high) * (0.5 / VOXEL)) for low, high in zip(*boxes, strict=True))
    return x, y


@kernel
def _indices(terrain: Terrain, whereabouts: Whereabouts, cells: Pair) -> AnyArray:
    x, y = (cells[axis].astype(np.int32) + whereabouts.origin[axis][None] for axis in range(2))
    return cell_index(terrain, x, y, whereabouts.arrangement[None])


@kernel
def _codes(terrain: Terrain, indices: AnyArray) -> AnyArray:
    return take(terrain.codes, indices)


@kernel
def _terrain_in_reach(layout: Layout, matter: Matter, boxes: Boxes, cells: Pair, codes: AnyArray) -> Pair:
    """The cells about each voxel that have a surface, and the middle cell's nodes that lie in its box."""
    xp = namespace(boxes)
    masks = np.where(layout.meets_terrain, AROUND_MASK, 0).astype(np.int32)[:, None]
    around = xp.where(matter.surface != 0, codes & masks, 0).astype(np.uint32)

    def nodes_along(axis: int, stride: int) -> AnyArray:
        low, high = (side[axis] * (1 / VOXEL) - cells[axis] for side in boxes)
        return _bit(low <= _TOLERANCE, 0) | _bit(high >= 1 - _TOLERANCE, stride)

    return around, nodes_along(0, 1) * nodes_along(1, 3)


@kernel
def _against_terrain(layout: Layout, x: Pair, cells: Pair, around: AnyArray, nodes: AnyArray) -> AnyArray:
    def cells_along(axis: int, stride: int) -> AnyArray:
        offset = rows(x[axis], layout.corners) * (1 / VOXEL) - cells[axis][None]
        middle = _bit(abs(offset - 0.5) <= 0.5 + _TOLERANCE, stride)
        return _bit(offset <= _TOLERANCE, 0) | middle | _bit(offset >= 1 - _TOLERANCE, 2 * stride)

    corner_in_cell = cells_along(0, 1) * cells_along(1, 3) & around[None]
    cell_in_voxel = nodes[None] << _NODE_TO_CELL_SHIFTS[:, None, None] & around[None]
    return (corner_in_cell | cell_in_voxel << CELLS_AROUND).reshape(1, -1, nodes.shape[-1])


@kernel
def _table(
    layout: Layout, may_touch: AnyArray, with_terrain: AnyArray, by_slot: AnyArray, wanted: AnyArray
) -> AnyArray:
    xp = namespace(by_slot)
    parts = (with_terrain, rows(by_slot, layout.corners.ravel()) & may_touch)
    return xp.concatenate([xp.where(wanted[None, None], part, 0) for part in parts])


def _bit(flags: AnyArray, place: int) -> AnyArray:
    return namespace(flags).where(flags, np.uint32(1 << place), np.uint32(0))
