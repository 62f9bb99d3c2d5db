"""Finds, in every substep, each corner that may lie in a voxel. Nothing is cached, so nothing is missed.

The result is a table of bits, `[1 + words, 4, voxels, worlds]`, with a row for each corner of each
simulated voxel. The first word concerns the 3 x 3 terrain cells about that voxel: nine bits for the corner
lying in a cell, then nine for the cell's corner of the same name lying in the voxel. The other words have
a bit for each simulated voxel.
"""

import functools
from typing import NamedTuple

import numpy as np

from voxgym.softbody.arrays import AnyArray, greater, kernel, lesser, namespace, rows, take
from voxgym.softbody.constants import VOXEL
from voxgym.softbody.layout import Layout, set_members
from voxgym.softbody.scene import Matter
from voxgym.softbody.terrain import AROUND_MASK, Terrain, cell_index

CELLS_AROUND = 9
WIDEST_BOX = 1.99 * VOXEL
"""A voxel any wider could reach past the cells about it. The strain limit keeps it near 1.77 voxels."""

_TICKS = 2.0**13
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


def voxel_boxes(layout: Layout, x: Pair) -> Boxes:
    return Boxes((_least(layout, x[0]), _least(layout, x[1])), (_most(layout, x[0]), _most(layout, x[1])))


@kernel
def _least(layout: Layout, values: AnyArray) -> AnyArray:
    return functools.reduce(lesser, [rows(values, slots) for slots in layout.corners])


@kernel
def _most(layout: Layout, values: AnyArray) -> AnyArray:
    return functools.reduce(greater, [rows(values, slots) for slots in layout.corners])


def search(
    layout: Layout,
    matter: Matter,
    terrain: Terrain,
    whereabouts: Whereabouts,
    x: Pair,
    boxes: Boxes,
    wanted: AnyArray,
) -> tuple[AnyArray, Pair]:
    """Returns the table for the `wanted` worlds, and the cell under each voxel's middle, from the origin."""
    cells = _middle_cells(boxes)
    codes = _codes(terrain, _indices(terrain, whereabouts, cells))
    searched = _searched(matter.surface, wanted)
    with_terrain = _against_terrain(
        layout, x, cells, *_terrain_in_reach(layout, searched, boxes, cells, codes)
    )
    by_slot = _slots_in_boxes(*_in_ticks(x, boxes), matter.may_touch)
    return _table(with_terrain, _against_voxels(layout, searched, by_slot)), cells


@kernel
def _searched(surface: AnyArray, wanted: AnyArray) -> AnyArray:
    """All bits for each voxel whose corners take part, and none for the rest."""
    return namespace(surface).where((surface != 0) & wanted[None], ~np.uint32(0), np.uint32(0))


@kernel
def _in_ticks(x: Pair, boxes: Boxes) -> tuple[Pair, Pair, Pair]:
    """Positions, and the starts and widths of boxes, as 16-bit integers: twice as many fit an instruction.

    They wrap round every 80 voxels. That, like their rounding, can only add pairs for the rule to reject.
    """
    members = set_members(len(boxes.low[0])).T

    def ticks(values: AnyArray) -> AnyArray:
        return (values * _TICKS).astype(np.int32).astype(np.uint16)

    def along(axis: int) -> tuple[AnyArray, ...]:
        low, high = (ticks(rows(side[axis], members)) for side in boxes)
        return ticks(x[axis]), low, high - low

    places, starts, widths = zip(along(0), along(1), strict=True)
    return places, starts, widths


@kernel
def _slots_in_boxes(x: Pair, starts: Pair, widths: Pair, may_touch: AnyArray) -> AnyArray:
    """`[sets, slots, worlds]`, the voxels that can push each slot, and whose boxes hold it."""
    found = np.uint16(0)
    for bit in range(len(starts[0])):
        inside = True
        for axis in range(2):
            inside &= x[axis][None] - starts[axis][bit][:, None] <= widths[axis][bit][:, None]
        found = namespace(x).where(inside, found | np.uint16(1 << bit), found)
    return found & may_touch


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
def _terrain_in_reach(layout: Layout, searched: AnyArray, boxes: Boxes, cells: Pair, codes: AnyArray) -> Pair:
    """The cells about each voxel that have a surface, and the middle cell's nodes that lie in its box."""
    masks = np.where(layout.meets_terrain, AROUND_MASK, 0).astype(np.uint32)[:, None]
    around = codes.astype(np.uint32) & masks & searched

    def nodes_along(axis: int, stride: int) -> AnyArray:
        low, high = (side[axis] * (1 / VOXEL) - cells[axis] for side in boxes)
        slack = _slack(cells[axis])
        return _bit(low <= slack, 0) | _bit(high >= 1 - slack, stride)

    return around, nodes_along(0, 1) * nodes_along(1, 3)


@kernel
def _against_terrain(layout: Layout, x: Pair, cells: Pair, around: AnyArray, nodes: AnyArray) -> AnyArray:
    def cells_along(axis: int, stride: int) -> AnyArray:
        offset = rows(x[axis], layout.corners) * (1 / VOXEL) - cells[axis][None]
        slack = _slack(cells[axis])[None]
        middle = _bit(abs(offset - 0.5) <= 0.5 + slack, stride)
        return _bit(offset <= slack, 0) | middle | _bit(offset >= 1 - slack, 2 * stride)

    corner_in_cell = cells_along(0, 1) * cells_along(1, 3) & around[None]
    cell_in_voxel = nodes[None] << _NODE_TO_CELL_SHIFTS[:, None, None] & around[None]
    return corner_in_cell | cell_in_voxel << CELLS_AROUND


@kernel
def _against_voxels(layout: Layout, searched: AnyArray, by_slot: AnyArray) -> AnyArray:
    low, high = (rows(by_slot[half::2], layout.corners).astype(np.uint32) for half in range(2))
    return (low | high << set_members(layout.num_voxels).shape[1]) & searched[None, None]


@kernel
def _table(with_terrain: AnyArray, with_voxels: AnyArray) -> AnyArray:
    return namespace(with_voxels).concatenate([with_terrain[None], with_voxels])


def _slack(cells: AnyArray) -> AnyArray:
    """In voxels. It covers rounding, so that the contact rule alone decides ties."""
    return (abs(cells) + 2) * (8 * float(np.finfo(cells.dtype).eps))


def _bit(flags: AnyArray, place: int) -> AnyArray:
    return namespace(flags).where(flags, np.uint32(1 << place), np.uint32(0))
