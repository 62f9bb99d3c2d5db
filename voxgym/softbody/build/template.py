"""Templates: slots and springs that fit every object of some size, so that different ones share a program.

Each row of voxels has its own top and bottom nodes or, where links are cut, each voxel has its own corners.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgym.core.arrays import Flags, Ints
from voxgym.softbody.build.layout import Filling, Section
from voxgym.softbody.build.mesh import CORNER_OFFSETS, Mesh
from voxgym.softbody.build.rigid import rigid_jobs
from voxgym.softbody.constants import BOTTOM, DIAGONAL, LEFT, RIGHT, TOP, VOXEL
from voxgym.worlds import FIXED

ROBOT = 1
"""The robot's number among the objects."""

_CORNER_PAIRS = ((0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 3))
_OUT_OF_SIGHT = np.array([[0.0], [1000.0]])  # where the points of an empty template wait


class Size(NamedTuple):
    rows: int
    cols: int
    cut_links: bool  # whether two voxels side by side may lack a link


class Placement(NamedTuple):
    """Some voxels of a mesh, and where they go in a template."""

    mesh: Mesh
    owner: int  # the object's number
    offset: tuple[int, int]  # added to their rows and columns
    voxels: Flags  # those that are simulated
    ghosts: Flags  # cells of the terrain that lend their corners to a linked side, and do nothing else
    springs: Ints


class Template:
    """The slots and springs that fit a size. For a `robot`, that is one object in one piece."""

    def __init__(self, size: Size, *, robot: bool) -> None:
        self.size = rows, cols, cut_links = size
        places = np.indices((rows, cols)).reshape(2, -1)
        node_row, node_col = places[:, :, None] + CORNER_OFFSETS.T[:, None]
        if cut_links:
            corners = np.arange(4 * rows * cols).reshape(-1, 4)
        else:
            corners = (node_row + places[0, :, None]) * (cols + 1) + node_col
        nodes = np.zeros(corners.max() + 1, int)
        nodes[corners] = node_row * (cols + 1) + node_col
        ends, first_use = np.unique(
            np.sort(corners[:, _CORNER_PAIRS].reshape(-1, 2)), axis=0, return_index=True
        )
        self._springs = {(first, second): number for number, (first, second) in enumerate(ends.tolist())}
        self.section = Section(
            name="",
            # In one piece without cuts, only an inner node can hold a second point.
            num_points=2 * rows * cols + 2 if robot and not cut_links else len(nodes),
            is_robot=robot,
            spring_ends=ends,
            natural_lengths=np.where(first_use % len(_CORNER_PAIRS) >= 4, DIAGONAL, VOXEL),
            twins=_twins(nodes.tolist()),
            corners=corners,
            shared_sides=_shared_sides(corners.reshape(rows, cols, 4)),
            places=places.T,
            outlines=corners,
            most_jobs=rows * cols * (4 if cut_links else 1),
            most_rounds=(cols + 2 * (rows - 1)) * (4 if cut_links else 1),
            most_lanes=min(rows, -(-cols // 2)),
        )

    def whole(self, mesh: Mesh, owner: int) -> Placement:
        """All of a mesh, in the bottom left corner."""
        every, offset = np.ones(len(mesh.types), bool), (self.size.rows - len(mesh.shape.types), 0)
        return Placement(mesh, owner, offset, every, ~every, np.arange(len(mesh.springs)))

    def fit(self, placements: Sequence[Placement]) -> Filling:
        """Switches on the springs of some meshes, and numbers their points in the order given."""
        section = self.section
        stiffness, drivers = np.zeros(len(self._springs)), np.full((2, len(self._springs)), -1)
        point_of_slot, free = np.full(len(section.twins), -1), np.zeros(len(section.twins), bool)
        types, surface, owners, meets_terrain = np.zeros((4, len(section.corners)), int)
        slot_of_point: list[int] = []
        positions, jobs = [], []
        for mesh, owner, offset, simulated, ghosts, springs in placements:
            voxels = (mesh.places[0] + offset[0]) * self.size.cols + mesh.places[1] + offset[1]
            slots, corners = section.corners[voxels[simulated | ghosts]], mesh.corners[simulated | ghosts]
            points = np.unique(corners)
            point_of_slot[slots] = len(slot_of_point) + np.searchsorted(points, corners)
            free[slots] = ~mesh.fixed[corners]
            first_slot = np.full(len(mesh.fixed), len(free))
            np.minimum.at(first_slot, corners, slots)
            slot_of_point += first_slot[points].tolist()
            positions.append(mesh.positions[:, points])
            jobs += rigid_jobs(mesh, simulated, first_slot, offset)
            for number in springs:
                spring = mesh.springs[number]
                first, second = sorted(
                    section.corners[voxels[spring.voxel], corner] for corner in spring.corners
                )
                stiffness[index := self._springs[first, second]] = spring.stiffness
                drivers[:, index] = mesh.drivers[:, number]
            own = voxels[simulated]
            types[own], surface[own], owners[own] = mesh.types[simulated], mesh.surface[simulated], owner
            meets_terrain[own] = (types[own] != FIXED) | (owner == ROBOT)
        padding = (0, section.num_points - max(1, len(slot_of_point)))
        return Filling(
            stiffness=stiffness,
            free=free,
            point_of_slot=point_of_slot,
            slot_of_point=np.pad(slot_of_point or [0], padding, "edge"),
            positions=np.pad(np.hstack(positions or [_OUT_OF_SIGHT]), ((0, 0), padding), "edge"),
            types=types,
            surface=surface,
            owners=owners,
            meets_terrain=meets_terrain.astype(bool),
            drivers=drivers,
            jobs=jobs,
        )


def _shared_sides(corners: Ints) -> Ints:
    """`[voxels, 4, 2]` slots. A linked side is the spring of the voxel above, or to the left."""
    own = corners[:, :, _CORNER_PAIRS[:4]]
    sides = own.copy()
    sides[1:, :, TOP] = own[:-1, :, BOTTOM, ::-1]
    sides[:, 1:, LEFT] = own[:, :-1, RIGHT, ::-1]
    return sides.reshape(-1, 4, 2)


def _twins(nodes: Sequence[int]) -> Ints:
    on_node: dict[int, list[int]] = {}
    for slot, node in enumerate(nodes):
        on_node.setdefault(node, []).append(slot)
    most = max(2, *map(len, on_node.values()))
    others = [[other for other in on_node[node] if other != slot] for slot, node in enumerate(nodes)]
    return np.array([own + [slot] * (most - 1 - len(own)) for slot, own in enumerate(others)])
