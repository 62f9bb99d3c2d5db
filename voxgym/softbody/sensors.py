"""What can be read from a motion, with Evolution Gym's definitions. Results are in simulator units."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym.core.arrays import AnyArray, Floats, cross, dot, namespace, take
from voxgym.softbody.constants import VOXEL
from voxgym.softbody.scene import Motion, RestShape, Scene
from voxgym.softbody.step import at_rest
from voxgym.softbody.terrain import NODE_SHIFT, cell_codes

SIGHT = 5
"""How many voxels the floor and ceiling sensors see, up or down."""

_TURN = 2 * 3.1415926  # the original's pi
_NEARLY_ONE = 0.99999


@dataclass(frozen=True, eq=False)
class Reading:
    """One object at one moment. Only what is read gets computed."""

    scene: Scene
    motion: Motion
    points: slice  # with the padding, which repeats the last point
    rest_shape: RestShape

    @classmethod
    def of_robot(cls, scene: Scene, motion: Motion) -> Self:
        return cls(scene, motion, slice(0, len(scene.layout.spans[0].points)), scene.body.rest_shape)

    @classmethod
    def of_target(cls, scene: Scene, motion: Motion) -> Self:
        if scene.target is None or scene.layout.target is None:
            raise ValueError("the task names no target object")
        points = scene.layout.target.points
        rest_shape = RestShape(*(take(table, motion.arrangement) for table in scene.target))
        return cls(scene, motion, slice(points.start, points.stop), rest_shape)

    @property
    def present(self) -> Array:
        present: Array = jnp.arange(self.points.stop - self.points.start, dtype=np.int32) < self.count
        return present

    @property
    def count(self) -> Array:
        return jnp.asarray(self.rest_shape.num_points)

    @cached_property
    def local_centre(self) -> Array:
        """`[2]`, from the motion's origin, and so more precise than `centre`."""
        return self._mean(self.motion.positions)

    @cached_property
    def centre(self) -> Array:
        """`[2]`, the plain mean of the points."""
        return self.local_centre + jnp.asarray(self.motion.origin, self.local_centre.dtype) * VOXEL

    @property
    def x(self) -> Array:
        return self.centre[0]

    @property
    def y(self) -> Array:
        return self.centre[1]

    @property
    def velocity(self) -> Array:
        return self._mean(self.motion.velocities)

    @cached_property
    def offsets(self) -> Array:
        """`[2, points]` from the centre, and zero for the padding."""
        positions = self.motion.positions[:, self.points]
        return jnp.where(self.present[None], positions - self.local_centre[:, None], 0)

    @cached_property
    def orientation(self) -> Array:
        """From 0 to 2 pi. Deformation counts as rotation, so an upright body flickers between the two."""
        start = at_rest(self.scene, self.motion.arrangement)
        unmoved = (self.motion.positions == start.positions)[:, self.points].all()
        return jnp.where(unmoved, self.rest_shape.orientation, _orientation(self.offsets, self.rest_shape))

    @property
    def width(self) -> Array:
        return jnp.ptp(self.offsets[0])

    @property
    def height(self) -> Array:
        return jnp.ptp(self.offsets[1])

    @property
    def area(self) -> Array:
        """Of the convex hull."""
        x, y = lax.stop_gradient(self.offsets)
        return _area_under_hull(x, y) + _area_under_hull(x, -y)

    def _mean(self, vectors: Array) -> Array:
        weights = self.present.astype(vectors.dtype)
        return jnp.dot(vectors[:, self.points], weights, precision="highest") / self.count.astype(
            weights.dtype
        )


def clearances(scene: Scene, robot: Reading, reach: int, direction: int) -> Array:
    """`[2 * reach + 1]` distances to the nearest point of another object, in columns about the robot.

    Args:
        scene: the world.
        robot: whose centre they are measured from.
        reach: the columns to either side, each a voxel wide.
        direction: -1 for the floor, 1 for the ceiling.
    """
    motion, (x, y) = robot.motion, robot.local_centre / VOXEL
    columns = jnp.arange(-reach, reach + 1, dtype=jnp.int32)[:, None]

    first_row = jnp.floor(direction * y).astype(jnp.int32) + 1
    node_y = direction * (first_row + jnp.arange(SIGHT, dtype=jnp.int32))[None]
    node_x = jnp.round(x).astype(jnp.int32) + columns
    codes = cell_codes(
        scene.terrain, node_x + motion.origin[0], node_y + motion.origin[1], motion.arrangement
    )
    seen = codes >> NODE_SHIFT & 1 != 0
    nearest = jnp.where(seen, abs(node_y.astype(y.dtype) - y), SIGHT).min(axis=1)

    point_x, point_y = motion.positions[:, None, robot.points.stop :] / VOXEL
    gaps = direction * (point_y - y)
    seen = (abs(point_x - x - columns.astype(x.dtype)) < 0.5) & (gaps > 0)
    return VOXEL * jnp.minimum(nearest, jnp.where(seen, gaps, SIGHT).min(axis=1, initial=SIGHT))


def rest_shape_of(positions: Floats, padded_length: int = 0) -> RestShape:
    """What an orientation is measured against, found on the host."""
    count = positions.shape[1]
    offsets = np.pad(_offsets_on_host(positions), ((0, 0), (0, max(0, padded_length - count))))
    directions, radii = _polar(offsets)
    shape = RestShape(directions, radii, radii[:count].all(), None, np.array(count))
    return shape._replace(orientation=_orientation(offsets, shape))


def orientation_on_host(positions: Floats, rest: RestShape) -> float:
    """`Reading.orientation`, for the points of any object."""
    return float(_orientation(_offsets_on_host(positions), rest))


def _offsets_on_host(positions: Floats) -> Floats:
    """Rounding decides much here, so the points are summed in the original's order, in groups of four."""
    count = positions.shape[1]
    grouped = 1 + (count - 1) // 4 * 4
    pairs = positions[:, 1:grouped:2] + positions[:, 2:grouped:2]
    terms = np.hstack([positions[:, :1], pairs[:, ::2] + pairs[:, 1::2], positions[:, grouped:]])
    offsets: Floats = positions - terms.cumsum(axis=1)[:, -1:] / count
    return offsets


def _polar(offsets: AnyArray) -> tuple[AnyArray, AnyArray]:
    xp, squared = namespace(offsets), dot(offsets, offsets)
    radii = xp.sqrt(xp.where(squared > 0, squared, 1))
    return offsets / radii[None], xp.where(squared > 0, radii, 0)


def _orientation(offsets: AnyArray, rest: RestShape) -> AnyArray:
    xp = namespace(offsets)
    directions, radii = _polar(offsets)
    cosines = dot(directions, rest.directions)
    cosines = xp.where((cosines > 1) | (radii * rest.radii < 1e-7), _NEARLY_ONE, cosines)
    cosines = xp.where(cosines < -1, -_NEARLY_ONE, cosines)
    # The slope of arccos is infinite at either end.
    at_end = abs(cosines) == 1
    angles = xp.where(at_end, (1 - xp.sign(cosines)) * (np.pi / 2), xp.arccos(xp.where(at_end, 0, cosines)))
    angle = (rest.radii * angles).sum() / rest.radii.sum()
    mirrored = rest.can_mirror & (cross(directions, rest.directions).sum() > 0)
    return xp.where(mirrored, _TURN - angle, angle)


def _area_under_hull(x: Array, y: Array) -> Array:
    """Walks the upper hull from left to right, always along the steepest line to a point further right."""

    def walk(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        here_x, here_y, area = carry
        there = jnp.argmax(jnp.where(x > here_x, (y - here_y) / (x - here_x), -jnp.inf))
        return x[there], y[there], area + (x[there] - here_x) * (y[there] + here_y) / 2

    left, right = x.min(), x.max()
    start = (left, jnp.where(x == left, y, -jnp.inf).max(), jnp.zeros_like(left))
    area: Array = lax.while_loop(lambda carry: carry[0] < right, walk, start)[2]
    return area
