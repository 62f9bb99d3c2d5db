"""Finds, in every substep, each corner that may lie in a voxel. Nothing is cached, so nothing is missed.

The result is a table of bits, `[1 + words, 4, voxels, worlds]`, with a row for each corner of each
simulated voxel. The first word concerns the 4 x 4 terrain cells about that voxel: 16 bits for the corner
lying in a cell, then 16 for the cell's corner of the same name lying in the voxel. The other words have
a bit for each simulated voxel.
"""

import functools
from typing import NamedTuple

import numpy as np

from voxgym.softbody.arrays import AnyArray, greater, kernel, lesser, namespace, rows, take, total
from voxgym.softbody.constants import VOXEL
from voxgym.softbody.contact_sieve import FEWEST_VOXELS, sifted
from voxgym.softbody.layout import Layout, set_members
from voxgym.softbody.scene import Matter
from voxgym.softbody.terrain import AROUND_MASK, WINDOW, Terrain, cell_index

CELLS_AROUND = WINDOW**2
WIDEST_BOX = 2.99 * VOXEL
"""A voxel any wider could reach past the cells about it. The strain limit keeps most under 1.8 voxels."""

_TICKS = 2.0**13
_NODE_TO_CELL_SHIFTS = np.array([1, 0, WINDOW, WINDOW + 1], np.uint32)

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
    """Returns the table for the `wanted` worlds, and the node nearest each voxel, from the origin."""
    nodes = _nearest_nodes(boxes)
    codes = _codes(terrain, _indices(terrain, whereabouts, nodes))
    searched = _searched(matter.surface, wanted)
    with_terrain = _against_terrain(
        layout, x, nodes, *_terrain_in_reach(layout, searched, boxes, nodes, codes)
    )
    by_slot = _slots_in_boxes(*_in_ticks(x, boxes), matter.may_touch)
    if layout.num_voxels >= FEWEST_VOXELS and namespace(x) is not np:
        by_slot = sifted(layout, x, by_slot)
    return _table(layout, searched, with_terrain, by_slot), nodes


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
def _nearest_nodes(boxes: Boxes) -> Pair:
    xp = namespace(boxes)
    x, y = (xp.floor((low + high) * (0.5 / VOXEL) + 0.5) for low, high in zip(*boxes, strict=True))
    return x, y


@kernel
def _indices(terrain: Terrain, whereabouts: Whereabouts, nodes: Pair) -> AnyArray:
    x, y = (nodes[axis].astype(np.int32) + whereabouts.origin[axis][None] for axis in range(2))
    return cell_index(terrain, x, y, whereabouts.arrangement[None])


@kernel
def _codes(terrain: Terrain, indices: AnyArray) -> AnyArray:
    return take(terrain.codes, indices)


@kernel
def _terrain_in_reach(layout: Layout, searched: AnyArray, boxes: Boxes, nodes: Pair, codes: AnyArray) -> Pair:
    """The cells about each voxel that have a surface, and the window's inner nodes that lie in its box."""
    masks = np.where(layout.meets_terrain, AROUND_MASK, 0).astype(np.uint32)[:, None]
    around = codes.astype(np.uint32) & masks & searched

    def nodes_along(axis: int, stride: int) -> AnyArray:
        low, high = (side[axis] * (1 / VOXEL) - nodes[axis] for side in boxes)
        slack = _slack(nodes[axis])
        return total(
            [_bit((low - slack <= at) & (high + slack >= at), (at + 1) * stride) for at in (-1, 0, 1)]
        )

    return around, nodes_along(0, 1) * nodes_along(1, WINDOW)


@kernel
def _against_terrain(layout: Layout, x: Pair, nodes: Pair, around: AnyArray, in_box: AnyArray) -> AnyArray:
    def cells_along(axis: int, stride: int) -> AnyArray:
        offset = rows(x[axis], layout.corners) * (1 / VOXEL) - nodes[axis][None]
        reach = 0.5 + _slack(nodes[axis])[None]
        return total([_bit(abs(offset - (cell - 1.5)) <= reach, cell * stride) for cell in range(WINDOW)])

    corner_in_cell = cells_along(0, 1) * cells_along(1, WINDOW) & around[None]
    cell_in_voxel = in_box[None] << _NODE_TO_CELL_SHIFTS[:, None, None] & around[None]
    return corner_in_cell | cell_in_voxel << CELLS_AROUND


@kernel
def _table(layout: Layout, searched: AnyArray, with_terrain: AnyArray, by_slot: AnyArray) -> AnyArray:
    """Gives each corner its slot's sets, two to a word, behind the terrain's word."""
    sets, slots, worlds = by_slot.shape
    words = np.arange(-1, sets // 2, dtype=np.int32)[:, None, None]
    first = (2 * slots * words.clip(0) + layout.corners).ravel()
    low, high = (
        rows(by_slot.reshape(-1, worlds), first + half * slots).astype(np.uint32) for half in range(2)
    )
    joined = (low | high << set_members(layout.num_voxels).shape[1]).reshape(-1, *with_terrain.shape)
    return namespace(by_slot).where(words[..., None] < 0, with_terrain[None], joined & searched[None, None])


def _slack(nodes: AnyArray) -> AnyArray:
    """In voxels. It covers rounding, so that the contact rule alone decides ties."""
    return (abs(nodes) + 2) * (8 * float(np.finfo(nodes.dtype).eps))


def _bit(flags: AnyArray, place: int) -> AnyArray:
    return namespace(flags).where(flags, np.uint32(1 << place), np.uint32(0))
