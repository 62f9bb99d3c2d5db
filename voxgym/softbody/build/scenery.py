"""Sorts the objects around the robot into terrain, which is looked up, and scenery, which is simulated."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from voxgym.core.arrays import Flags, Floats, Ints
from voxgym.softbody.bodies import has_actuator
from voxgym.softbody.build.layout import Filling, Section
from voxgym.softbody.build.mesh import Mesh, Shape
from voxgym.softbody.build.rigid import rigid_jobs
from voxgym.softbody.build.template import ROBOT
from voxgym.softbody.build.terrain import Ground
from voxgym.softbody.constants import DIAGONAL, LEFT, TOP, VOXEL
from voxgym.worlds import FIXED, RIGID, SOFT

MAX_VOXELS = 4096
"""Simulated voxels. Time and memory grow in proportion to them."""

MAX_SURFACE_VOXELS = 2048
"""The list of neighbours, made about once a step, costs as the square of these."""


class Piece(NamedTuple):
    """The simulated part of an object."""

    mesh: Mesh
    voxels: Flags  # [voxels of the mesh]
    owner: int = 0  # the object's number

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
        return np.flatnonzero(movable[mesh.spring_ends].any(axis=1))

    def section(self) -> Section:
        """Its tables, for a layout in which every world has this very piece."""
        mesh, points, voxels, springs = self.mesh, self.points, self.surface_voxels, self.springs
        slot_of = np.zeros(len(mesh.fixed), int)
        slot_of[points] = np.arange(len(points))
        ends = slot_of[mesh.spring_ends]
        shared_sides = ends[mesh.sides[voxels]]
        shared_sides[:, [TOP, LEFT]] = shared_sides[:, [TOP, LEFT], ::-1]
        return Section(
            name=mesh.shape.name,
            num_points=len(points),
            is_robot=has_actuator(mesh.types),
            spring_ends=ends[springs],
            natural_lengths=np.where([mesh.springs[index].is_diagonal for index in springs], DIAGONAL, VOXEL),
            twins=np.zeros((len(points), 0), int),
            corners=slot_of[mesh.corners[voxels]],
            shared_sides=shared_sides,
            places=mesh.places[:, voxels].T,
            outlines=slot_of[mesh.corners[self.voxels]],
            jobs=rigid_jobs(mesh, self.voxels, slot_of),
        )

    def filling(self) -> Filling:
        """What goes in `section`."""
        mesh, points, voxels = self.mesh, self.points, self.surface_voxels
        return Filling(
            stiffness=np.array([mesh.springs[index].stiffness for index in self.springs]),
            free=~mesh.fixed[points],
            point_of_slot=np.arange(len(points)),
            slot_of_point=np.arange(len(points)),
            positions=self.positions,
            types=mesh.types[self.voxels],
            surface=mesh.surface[voxels],
            owners=np.full(len(voxels), self.owner),
            meets_terrain=mesh.types[voxels] != FIXED,
        )


def check_size(simulated: int, on_surface: int = 0) -> None:
    if simulated > MAX_VOXELS:
        raise ValueError(f"at least {simulated} voxels would be simulated; the most is {MAX_VOXELS}")
    if on_surface > MAX_SURFACE_VOXELS:
        raise ValueError(
            f"the robot's box and the loose surfaces hold {on_surface} voxels; "
            f"the most is {MAX_SURFACE_VOXELS}"
        )


def in_order(shapes: Sequence[Shape]) -> list[Shape]:
    """Evolution Gym's order: the robots and then the rest, each sorted by name."""
    return sorted(shapes, key=lambda shape: (not has_actuator(shape.types), shape.name))


def split(shapes: Sequence[Shape], target: str | None) -> tuple[list[Piece], list[Ground]]:
    """Robots and the target are simulated whole. Of other objects, loose voxels and their anchors are."""
    shapes = in_order(shapes)
    whole = {shape.name for shape in shapes if shape.name == target or has_actuator(shape.types)}
    loose = [
        shape.types != 0 if shape.name in whole else np.isin(shape.types, (RIGID, SOFT)) for shape in shapes
    ]
    check_size(sum(map(np.count_nonzero, loose)))  # before the meshes, which would take long
    pieces = {}
    for shape in (shape for shape, own in zip(shapes, loose, strict=True) if own.any()):
        mesh = Mesh(shape)
        # A fixed voxel that holds a loose one feels its pull within each Runge-Kutta step.
        anchors: Any = np.isin(mesh.corners, mesh.corners[mesh.types != FIXED]).any(axis=1)
        pieces[shape.name] = Piece(mesh, anchors | (shape.name in whole))
    _add_voxels_that_touch_anchors(shapes, pieces)
    pieces = {
        name: piece._replace(owner=owner) for owner, (name, piece) in enumerate(pieces.items(), ROBOT + 1)
    }

    grounds = []
    for shape in shapes:
        types, piece = shape.types.copy(), pieces.get(shape.name)
        if piece is not None:
            types[*piece.mesh.places[:, piece.voxels]] = 0
        grounds.append(Ground(shape._replace(types=types), 0 if piece is None else piece.owner))
    return list(pieces.values()), grounds


def _add_voxels_that_touch_anchors(shapes: Sequence[Shape], pieces: dict[str, Piece]) -> None:
    """Simulated fixed voxels ignore the terrain, so it must hold none that touches one without a link."""
    points_at: dict[tuple[int, int], set[tuple[str, int]]] = {}
    for name, (mesh, voxels, _) in pieces.items():
        for voxel in np.flatnonzero(voxels & (mesh.types == FIXED)).tolist():
            for node, point in _corners(mesh, voxel):
                points_at.setdefault(node, set()).add((name, point))
    for shape in shapes if points_at else ():
        mesh, voxels, _ = pieces.get(shape.name) or Piece(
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
