"""One object's points, springs and surface, numbered as Evolution Gym numbers them."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from voxgym.core.arrays import Flags, Floats, Ints
from voxgym.softbody.constants import (
    BOTTOM,
    DIAGONAL_STIFFNESS,
    LEFT,
    RIGHT,
    SIDE_STIFFNESS,
    TOP,
    VOXEL,
)
from voxgym.worlds import CONTRACTILE, FIXED, H_ACT, RIGID, V_ACT, WorldObject

CORNER_OFFSETS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
"""Each corner's `(row, col)` from its voxel's top left node."""

_DRIVEN_SIDES = {
    H_ACT: [(TOP, BOTTOM)],
    V_ACT: [(LEFT, RIGHT)],
    CONTRACTILE: [(TOP, BOTTOM), (LEFT, RIGHT)],
}


class Shape(NamedTuple):
    """An object as an array with row 0 on top. Empty margins count, since they affect rounding."""

    name: str
    types: Ints  # [rows, cols]
    linked: Flags  # [4, rows, cols], whether each side has a link
    x: int  # of the array's bottom left corner, in voxels
    y: int

    @classmethod
    def of(cls, name: str, types: Ints, connections: Ints, x: int, y: int) -> Self:
        """Links between cells that share no side have no effect."""
        linked = np.zeros((4, *types.shape), bool)
        (row, next_row), (col, next_col) = np.divmod(np.sort(connections, axis=0), types.shape[1])
        for side, (down, across) in ((RIGHT, (0, 1)), (BOTTOM, (1, 0))):
            here = (next_row - row == down) & (next_col - col == across)
            linked[side, row[here], col[here]] = True
            linked[(side + 2) % 4, next_row[here], next_col[here]] = True
        return cls(name, types, linked, x, y)

    @classmethod
    def of_object(cls, obj: WorldObject) -> Self:
        return cls.of(obj.name, obj.get_structure(), obj.get_connections(), *obj.get_pos())

    @property
    def connections(self) -> Ints:
        """`[2, k]`, the links as `of` takes them."""
        left, above = np.flatnonzero(self.linked[RIGHT]), np.flatnonzero(self.linked[BOTTOM])
        return np.hstack([[left, left + 1], [above, above + self.types.shape[1]]])

    @property
    def surface(self) -> Ints:
        """`[rows, cols]`, with bit k set where side k has no link."""
        bits: Ints = np.tensordot(1 << np.arange(4), ~self.linked, 1) * (self.types != 0)
        return bits

    @property
    def form(self) -> tuple[object, ...]:
        """All but its place, in a form that can be compared."""
        return self.name, self.types.shape, self.types.astype(np.uint8).tobytes(), self.linked.tobytes()

    @property
    def has_cut_link(self) -> bool:
        filled = self.types != 0
        across = filled[:, :-1] & filled[:, 1:] & ~self.linked[RIGHT, :, :-1]
        return bool(across.any() or (filled[:-1] & filled[1:] & ~self.linked[BOTTOM, :-1]).any())

    def node_positions(self, row: Ints, col: Ints) -> Floats:
        """The original's own grouping, whose rounding decides the first contacts."""
        top = self.y * VOXEL + len(self.types) * VOXEL
        return np.array([self.x * VOXEL + col * VOXEL, top - row * VOXEL])

    def cells(self, row: Ints, col: Ints) -> Ints:
        """The world's `(x, y)` of entries of the array."""
        return np.array([self.x + col, self.y + len(self.types) - 1 - row])


class Spring(NamedTuple):
    voxel: int  # the first voxel that has it
    corners: tuple[int, int]  # its ends, as corners of that voxel
    stiffness: float
    drivers: tuple[int, ...] = ()  # the actions that set its length

    @property
    def is_diagonal(self) -> bool:
        return abs(self.corners[0] - self.corners[1]) == 2


class Mesh:
    """The voxels of a shape, in raster order, and what they are made of.

    Attributes:
        places: `[2, voxels]`, row and column.
        types, surface: `[voxels]`. A slope counts as a whole fixed voxel.
        corners: `[voxels, 4]`, the point at each corner.
        positions: `[2, points]`, at rest.
        fixed: `[points]`.
        neighbours: `[voxels][4]`, the voxel that is linked on each side, or None.
        sides: `[voxels, 4]`, the spring along each side.
    """

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.places: Ints = np.array(np.nonzero(shape.types))
        self.types: Ints = np.where(shape.types > CONTRACTILE, FIXED, shape.types)[*self.places]
        self.surface: Ints = shape.surface[*self.places]
        self.neighbours = self._linked_neighbours()
        self.corners = self._number_points()
        first_use = np.unique(self.corners, return_index=True)[1]
        self.positions = shape.node_positions(*self.corner_nodes().reshape(2, -1)[:, first_use])
        self.fixed: Flags = np.isin(np.arange(len(first_use)), self.corners[self.types == FIXED])
        self.springs: list[Spring] = []
        self.num_actions = 0
        self.sides: Ints = np.zeros_like(self.corners)
        for voxel in range(len(self.types)):
            self._add_springs(voxel)

    def corner_nodes(self) -> Ints:
        """`[2, voxels, 4]`, the row and column of the lattice node at each corner."""
        nodes: Ints = self.places[:, :, None] + CORNER_OFFSETS.T[:, None]
        return nodes

    @cached_property
    def spring_ends(self) -> Ints:
        """`[springs, 2]` points."""
        voxels, corners = ([spring[field] for spring in self.springs] for field in (0, 1))
        ends: Ints = self.corners[np.array(voxels)[:, None], np.array(corners)]
        return ends

    @cached_property
    def drivers(self) -> Ints:
        """`[2, springs]`, the two actions whose mean sets each spring's length, or -1."""
        actions = [spring.drivers or (-1,) for spring in self.springs]
        return np.array([(own[0], own[-1]) for own in actions]).T

    def _linked_neighbours(self) -> list[list[int | None]]:
        places = self.places.T.tolist()
        voxel_at = {(row, col): voxel for voxel, (row, col) in enumerate(places)}
        steps = ((-1, 0), (0, 1), (1, 0), (0, -1))
        return [
            [voxel_at[row + down, col + across] if link else None for link, (down, across) in sides]
            for (row, col), links in zip(places, self.shape.linked[:, *self.places].T.tolist(), strict=True)
            for sides in [zip(links, steps, strict=True)]
        ]

    def _number_points(self) -> Ints:
        """A corner takes its point from an earlier voxel that links lead to, or else adds one."""
        corners: list[list[int]] = []
        count = 0
        for voxel, neighbours in enumerate(self.neighbours):
            own = [0] * 4
            for corner, vertical, horizontal in (
                (0, TOP, LEFT),
                (1, TOP, RIGHT),
                (3, BOTTOM, LEFT),
                (2, BOTTOM, RIGHT),
            ):
                donors = [(neighbours[vertical], 3 - corner), (neighbours[horizontal], corner ^ 1)]
                for first, second in ((vertical, horizontal), (horizontal, vertical)):
                    if (between := neighbours[first]) is not None:
                        donors.append((self.neighbours[between][second], corner ^ 2))
                offers = [corners[donor][its] for donor, its in donors if donor is not None and donor < voxel]
                own[corner] = offers[-1] if offers else count
                count += not offers
            corners.append(own)
        return np.array(corners)

    def _add_springs(self, voxel: int) -> None:
        kind, springs, sides = int(self.types[voxel]), self.springs, self.sides[voxel]
        for side, neighbour in enumerate(self.neighbours[voxel]):
            if neighbour is None or neighbour > voxel:
                sides[side] = len(springs)
                springs.append(Spring(voxel, (side, (side + 1) % 4), SIDE_STIFFNESS[kind]))
            else:
                sides[side] = shared = self.sides[neighbour, (side + 2) % 4]
                if kind not in (RIGID, FIXED):
                    springs[shared] = springs[shared]._replace(stiffness=SIDE_STIFFNESS[kind])
        springs += [Spring(voxel, corners, DIAGONAL_STIFFNESS[kind]) for corners in ((0, 2), (1, 3))]
        for driven in _DRIVEN_SIDES.get(kind, ()):
            for index in sides[list(driven)]:
                springs[index] = springs[index]._replace(drivers=(*springs[index].drivers, self.num_actions))
            self.num_actions += 1
