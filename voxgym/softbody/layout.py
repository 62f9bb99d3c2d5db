"""The tables that all worlds of a batch share, so that one instruction can serve many worlds.

The scenery is the same in every world, and has one slot for each point. The robot's slots and springs
form a template that fits any body of its size: each row of voxels has its own top and bottom nodes, or,
where links are cut, each voxel has its own corners. A body switches springs on, and welds slots into points.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from voxgym.softbody.arrays import AnyArray, namespace, take
from voxgym.softbody.constants import BOTTOM, LEFT, RIGHT, TOP
from voxgym.softbody.incidence import Incidence
from voxgym.softbody.mesh import CORNER_OFFSETS, Floats, Ints

Indices = NDArray[np.int32]

DISTANT = 32
"""The shift towards a voxel that is not one of the eight around: past all the bits of a word."""

_CORNER_PAIRS = ((0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 3))


class Span(NamedTuple):
    """Where an object stands in the tables."""

    name: str
    points: range
    voxels: range


@jax.tree_util.register_static
@dataclass(frozen=True, eq=False)
class Layout:
    """Constants of a compiled program. Voxels are the robot's, then those on the scenery's surface."""

    spans: tuple[Span, ...]  # the robot first
    robots: tuple[Span, ...]  # the objects whose self-collision ends a step
    num_robot_slots: int
    spring_ends: Indices  # [2, springs]
    natural_lengths: Floats  # [springs]
    twins: Indices  # [twins, slots], the other slots on the same lattice node, or the slot itself
    corners: Indices  # [4, voxels]
    shared_sides: Indices  # [2, 4, voxels], the clockwise ends of each side when it has a link
    places: Indices  # [2, voxels], row and column within the object
    owners: Indices  # [voxels], each object's number, from 1
    meets_terrain: NDArray[np.bool_]  # [voxels], false for the fixed voxels that hold scenery
    rigid_slots: Indices  # [rounds, 4, lanes], the scenery's; see `Matter`
    rigid_sides: Indices  # [rounds, lanes]
    outlines: Indices  # [4, simulated voxels], the corners of inner voxels too, for pictures

    @property
    def num_slots(self) -> int:
        return int(self.twins.shape[1])

    @property
    def num_voxels(self) -> int:
        return len(self.owners)

    def span(self, name: str) -> Span:
        """Of an object of the scenery."""
        return next(span for span in self.spans[1:] if span.name == name)

    def shift_towards(self, voxel: AnyArray, other: AnyArray) -> AnyArray:
        """In a word with four bits for each voxel around, the place of `other`. Both ways add up to 28."""
        tables = (*self.places, self.owners)
        down, across, stranger = (take(table, other) - take(table, voxel) for table in tables)
        direction = 3 * down + across + 4
        adjacent = (stranger == 0) & (abs(down) <= 1) & (abs(across) <= 1) & (direction != 4)
        return namespace(voxel).where(adjacent, 4 * (direction - (direction > 4)), DISTANT)

    @cached_property
    def adjacent(self) -> Indices:
        """`[3, pairs]`: a voxel, one of those around it in its object, and the shift towards that."""
        pairs = np.nonzero(self.owners[:, None] == self.owners)
        shifts = self.shift_towards(*pairs)
        return np.array([*pairs, shifts], np.int32)[:, shifts < DISTANT]

    @cached_property
    def incidence(self) -> Incidence:
        return Incidence.of(self.spring_ends, self.num_slots)

    @cached_property
    def _key(self) -> tuple[object, ...]:
        values = (getattr(self, field.name) for field in fields(self))
        return tuple(value.tobytes() if isinstance(value, np.ndarray) else value for value in values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layout) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return f"<Layout of {self.num_slots} slots, number {hash(self):x}>"


class Template:
    """The slots and springs that fit every body of `rows` by `cols` voxels.

    Attributes:
        corners: `[voxels, 4]` slots, with the voxels in raster order.
        springs: the number of the spring between each pair of slots, the lower slot first.
    """

    def __init__(self, rows: int, cols: int, cut_links: bool) -> None:
        self.rows, self.cols, self.cut_links = rows, cols, cut_links
        self.places: Ints = np.indices((rows, cols)).reshape(2, -1)
        node_row, node_col = self.places[:, :, None] + CORNER_OFFSETS.T[:, None]
        if cut_links:
            self.corners = np.arange(4 * rows * cols).reshape(-1, 4)
        else:
            self.corners = (node_row + self.places[0, :, None]) * (cols + 1) + node_col
        self.num_slots = int(self.corners.max()) + 1
        # Without cuts, only an inner node can hold a second point.
        self.most_points = self.num_slots if cut_links else 2 * rows * cols + 2
        pairs = np.sort(self.corners[:, _CORNER_PAIRS].reshape(-1, 2))
        ends, first_use = np.unique(pairs, axis=0, return_index=True)
        self.springs = {(first, second): number for number, (first, second) in enumerate(ends.tolist())}
        self.is_diagonal = first_use % len(_CORNER_PAIRS) >= 4
        nodes = np.zeros(self.num_slots, int)
        nodes[self.corners] = node_row * (cols + 1) + node_col
        self.twins = _twins(nodes.tolist())

    def shared_sides(self) -> Ints:
        """`[voxels, 4, 2]` slots. A linked side is the spring of the voxel above, or to the left."""
        own = self.corners[:, _CORNER_PAIRS[:4]].reshape(self.rows, self.cols, 4, 2)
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
    return np.array([own + [slot] * (most - 1 - len(own)) for slot, own in enumerate(others)]).T
