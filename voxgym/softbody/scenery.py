"""Sorts the objects around the robot into terrain, which is looked up, and scenery, which is simulated."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from voxgym.softbody.bodies import has_actuator
from voxgym.softbody.mesh import Flags, Floats, Ints, Mesh, Shape
from voxgym.softbody.terrain import Ground
from voxgym.worlds import FIXED, RIGID, SOFT


class Piece(NamedTuple):
    """The simulated part of an object."""

    mesh: Mesh
    voxels: Flags  # [voxels of the mesh]

    @property
    def points(self) -> Ints:
        return np.unique(self.mesh.corners[self.voxels])

    @property
    def positions(self) -> Floats:
        return self.mesh.positions[:, self.points]

    @property
    def surface_voxels(self) -> Ints:
        return np.flatnonzero(self.voxels & (self.mesh.surface != 0))

    @property
    def springs(self) -> Ints:
        """Those with an end that can move. The rigid limit moves even a fixed one."""
        mesh = self.mesh
        movable = ~mesh.fixed
        movable[mesh.corners[mesh.types == RIGID]] = True
        return np.flatnonzero(movable[mesh.spring_ends()].any(axis=1))


def split(shapes: Sequence[Shape], tracked: Collection[str]) -> tuple[list[Piece], list[Ground]]:
    """Robots and `tracked` objects are simulated whole. Pieces are numbered from 2, after the robot."""
    shapes = sorted(shapes, key=lambda shape: (not has_actuator(shape.types), shape.name))
    pieces = {}
    for shape in shapes:
        whole = shape.name in tracked or has_actuator(shape.types)
        if whole or np.isin(shape.types, (RIGID, SOFT)).any():
            mesh = Mesh(shape)
            # A fixed voxel that holds a loose one feels its pull within each Runge-Kutta step.
            anchors: Any = np.isin(mesh.corners, mesh.corners[mesh.types != FIXED]).any(axis=1)
            pieces[shape.name] = Piece(mesh, anchors | whole)
    _add_voxels_that_touch_anchors(shapes, pieces)

    grounds = []
    for shape in shapes:
        types, owner = shape.types.copy(), 0
        if piece := pieces.get(shape.name):
            types[*piece.mesh.places[:, piece.voxels]] = 0
            owner = 2 + list(pieces).index(shape.name)
        grounds.append(Ground(shape._replace(types=types), owner))
    return list(pieces.values()), grounds


def _add_voxels_that_touch_anchors(shapes: Sequence[Shape], pieces: dict[str, Piece]) -> None:
    """Simulated fixed voxels ignore the terrain, so it must hold none that touches one without a link."""
    points_at: dict[tuple[int, int], set[tuple[str, int]]] = {}
    for name, (mesh, voxels) in pieces.items():
        for voxel in np.flatnonzero(voxels & (mesh.types == FIXED)).tolist():
            for node, point in _corners(mesh, voxel):
                points_at.setdefault(node, set()).add((name, point))
    for shape in shapes if points_at else ():
        mesh, voxels = pieces.get(shape.name) or Piece(
            Mesh(shape), np.zeros(np.count_nonzero(shape.types), bool)
        )
        for voxel in np.flatnonzero(~voxels).tolist():
            corners = _corners(mesh, voxel)
            voxels[voxel] = any(points_at.get(node, set()) - {(shape.name, point)} for node, point in corners)
        if voxels.any():
            pieces[shape.name] = Piece(mesh, voxels)


def _corners(mesh: Mesh, voxel: int) -> list[tuple[tuple[int, int], int]]:
    """The world's lattice node and the mesh's point, for each corner."""
    x, y = mesh.shape.cells(*mesh.places[:, voxel]).tolist()
    nodes = ((x, y + 1), (x + 1, y + 1), (x + 1, y), (x, y))
    return list(zip(nodes, mesh.corners[voxel].tolist(), strict=True))
