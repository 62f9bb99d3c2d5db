"""Finds, in every substep, each corner that may lie in a terrain cell, and each cell's corner in a voxel.

The result is a word of bits for each corner of each simulated voxel. It concerns the 4 x 4 cells about that
voxel: 16 bits for the corner lying in a cell, then 16 for the cell's corner of the same name lying in the
voxel. `all_pairs` or `near_pairs` goes on to search the simulated voxels against each other.
"""

from typing import NamedTuple

import numpy as np

from voxgym.softbody.arrays import AnyArray, elementwise, flag_bit, kernel, namespace, rows, take, total
from voxgym.softbody.boxes import Boxes, Pair
from voxgym.softbody.constants import VOXEL
from voxgym.softbody.layout import Layout
from voxgym.softbody.terrain import AROUND_MASK, WINDOW, Terrain, cell_index

CELLS_AROUND = WINDOW**2
WIDEST_BOX = 2.99 * VOXEL
"""A voxel any wider could reach past the cells about it. The strain limit keeps most under 1.8 voxels."""

_NODE_TO_CELL_SHIFTS = np.array([1, 0, WINDOW, WINDOW + 1], np.uint32)


class Whereabouts(NamedTuple):
    """Where the worlds of a tile stand in the terrain."""

    origin: AnyArray  # i32[2, worlds]
    arrangement: AnyArray  # i32[worlds]


class Probe(NamedTuple):
    """A search that has got as far as the terrain."""

    x: Pair
    boxes: Boxes
    searched: AnyArray  # u32[voxels, worlds], all bits if its corners take part, else none
    with_terrain: AnyArray  # u32[4, voxels, worlds]


def search_terrain(
    layout: Layout,
    surface: AnyArray,
    terrain: Terrain,
    whereabouts: Whereabouts,
    x: Pair,
    boxes: Boxes,
    wanted: AnyArray,
) -> tuple[Probe, Pair]:
    """Searches the `wanted` worlds. Also returns the node nearest each voxel, from the origin."""
    nodes = _nearest_nodes(boxes)
    codes = _codes(terrain, _indices(terrain, whereabouts, nodes))
    searched = _searched(surface, wanted)
    in_reach = _terrain_in_reach(layout, searched, boxes, nodes, codes)
    return Probe(x, boxes, searched, _against_terrain(layout, x, nodes, *in_reach)), nodes


@kernel
def _searched(surface: AnyArray, wanted: AnyArray) -> AnyArray:
    return namespace(surface).where((surface != 0) & wanted[None], ~np.uint32(0), np.uint32(0))


@elementwise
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
            [flag_bit((low - slack <= at) & (high + slack >= at), (at + 1) * stride) for at in (-1, 0, 1)]
        )

    return around, nodes_along(0, 1) * nodes_along(1, WINDOW)


@kernel
def _against_terrain(layout: Layout, x: Pair, nodes: Pair, around: AnyArray, in_box: AnyArray) -> AnyArray:
    def cells_along(axis: int, stride: int) -> AnyArray:
        offset = rows(x[axis], layout.corners) * (1 / VOXEL) - nodes[axis][None]
        reach = 0.5 + _slack(nodes[axis])[None]
        return total([flag_bit(abs(offset - (cell - 1.5)) <= reach, cell * stride) for cell in range(WINDOW)])

    corner_in_cell = cells_along(0, 1) * cells_along(1, WINDOW) & around[None]
    cell_in_voxel = in_box[None] << _NODE_TO_CELL_SHIFTS[:, None, None] & around[None]
    return corner_in_cell | cell_in_voxel << CELLS_AROUND


def _slack(nodes: AnyArray) -> AnyArray:
    """In voxels. It covers rounding, so that the contact rule alone decides ties."""
    return (abs(nodes) + 2) * (8 * float(np.finfo(nodes.dtype).eps))
