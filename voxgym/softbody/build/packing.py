"""Packs the loose parts of a world side by side in one template, wherever they stand in the world."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxgym.core.arrays import Flags
from voxgym.softbody.build.scenery import Piece
from voxgym.softbody.build.template import Placement, Size
from voxgym.softbody.constants import LEFT, TOP

_WIDTH_STEP = 8


class Part(NamedTuple):
    """Simulated voxels that hang together, such as one soft span of a long terrain and its anchors."""

    placement: Placement  # at the top left of a template
    rows: int
    cols: int


def parts_of(pieces: Sequence[Piece]) -> list[Part]:
    """The tallest first."""
    parts = [_part(piece, voxels) for piece in pieces for voxels in _joined_voxels(piece)]
    return sorted(parts, key=lambda part: (-part.rows, -part.cols))


def size_for(worlds: Sequence[Sequence[Part]]) -> Size | None:
    """A template that has room for the parts of any one of the worlds."""
    parts = [part for own in worlds for part in own]
    if not parts:
        return None
    cols = _WIDTH_STEP * -(-max(part.cols for part in parts) // _WIDTH_STEP)
    rows = max(pack(own, cols)[1] for own in worlds)
    return Size(rows, cols, any(part.placement.mesh.shape.has_cut_link for part in parts))


def pack(parts: Sequence[Part], cols: int) -> tuple[list[Placement], int]:
    """Puts each part on the first shelf that has room. Also returns the number of rows that are used."""
    shelves: dict[int, int] = {}  # the next free column on the shelf that begins at each row
    placements, rows = [], 0
    for placement, height, width in parts:
        top = next((top for top, left in shelves.items() if left + width <= cols), rows)
        if top == rows:
            shelves[top], rows = 0, rows + height
        offset = placement.offset[0] + top, placement.offset[1] + shelves[top]
        placements.append(placement._replace(offset=offset))
        shelves[top] += width + 1  # neighbours in a row would share their slots
    return placements, rows


def _joined_voxels(piece: Piece) -> Iterator[Flags]:
    from scipy.sparse import coo_array, csgraph  # SciPy would slow every `import voxgym`.

    mesh = piece.mesh
    corners = mesh.corners[piece.voxels]
    sides = corners[:, :-1].ravel(), corners[:, 1:].ravel()
    graph = coo_array((np.ones(len(sides[0])), sides), shape=(len(mesh.fixed),) * 2)
    labels = csgraph.connected_components(graph, directed=False)[1][mesh.corners[:, 0]]
    for label in np.unique(labels[piece.voxels]):
        yield piece.voxels & (labels == label)


def _part(piece: Piece, voxels: Flags) -> Part:
    mesh, ghosts = piece.mesh, np.zeros_like(voxels)
    lenders = [mesh.neighbours[voxel][side] for voxel in np.flatnonzero(voxels) for side in (TOP, LEFT)]
    ghosts[[lender for lender in lenders if lender is not None and not voxels[lender]]] = True
    places = mesh.places[:, voxels | ghosts]
    (top, left), (rows, cols) = places.min(axis=1).tolist(), (np.ptp(places, axis=1) + 1).tolist()
    springs = np.array([index for index in piece.springs if voxels[mesh.springs[index].voxel]], int)
    return Part(Placement(mesh, piece.owner, (-top, -left), voxels, ghosts, springs), rows, cols)
