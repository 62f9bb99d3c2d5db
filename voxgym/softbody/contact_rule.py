"""The force between a corner of one voxel and another voxel. Arrays end with a list of such pairs."""

from collections.abc import Sequence

import numpy as np

from voxgym.softbody.arrays import AnyArray, cross, dot, inverse_length, kernel, namespace, rows
from voxgym.softbody.constants import (
    CONTACT_DAMPING,
    CONTACT_DEPTH_OFFSET,
    CONTACT_FRICTION,
    CONTACT_STIFFNESS,
    MIN_CROSSING,
    SLIP,
)

CORNER, ARMS, VOXEL_CORNERS = 0, ((1, 2), (3, 4)), (5, 6, 7, 8)
"""The nine points of a pair: the corner, the ends of its voxel's two sides there, and the other voxel."""

NO_SIDE = -1

# Arms and sides run rightwards or downwards, as in the original. Where two voxels are hinged at a point, the
# direction decides whether their crossing there is exact or left to rounding.
_SIDE_ENDS = np.array([[0, 1, 3, 0], [1, 2, 2, 3]], np.int32)


def is_inside(rays: Sequence[AnyArray]) -> AnyArray:
    """Whether a point lies in a voxel or on its edge, given the vectors from it to the four corners."""
    top, right, bottom, left = (cross(rays[side], rays[(side + 1) % 4]) for side in range(4))
    half = cross(rays[2], rays[0])
    return (half * top >= 0) & (half * right >= 0) | (half * left <= 0) & (half * bottom <= 0)


def pushing_side(points: AnyArray, surface: AnyArray) -> AnyArray:
    """The side of the other voxel that pushes the corner out, or `NO_SIDE`. `points` is `[2, 9, pairs]`."""
    return _nearest_side(points, surface, _crossed_sides(points))


@kernel
def _crossed_sides(points: AnyArray) -> AnyArray:
    """`[4, pairs]`, 1 where an arm crosses that side, else 0."""
    xp = namespace(points)
    starts, ends = (rows(points, VOXEL_CORNERS[0] + corners) for corners in _SIDE_ENDS)
    sides = ends - starts
    crossed = False
    for first, second in ARMS:
        arm, gap = (points[:, second] - points[:, first])[:, None], starts - points[:, first, None]
        turn = _plain_cross(arm, sides)
        meets = abs(turn) >= MIN_CROSSING
        for along in (_plain_cross(gap, sides), _plain_cross(gap, arm)):
            along = xp.where(turn < 0, -along, along)
            meets &= (along >= 0) & (along <= abs(turn))
        crossed |= meets
    return xp.where(crossed, xp.int32(1), xp.int32(0))


def _plain_cross(first: AnyArray, second: AnyArray) -> AnyArray:
    """Zero for equal vectors, which a fused multiply-add would spoil."""
    left, right = first[0] * second[1], first[1] * second[0]
    return namespace(left).where(left == right, 0, left - right)


@kernel
def _nearest_side(points: AnyArray, surface: AnyArray, crossed: AnyArray) -> AnyArray:
    xp = namespace(points)
    corners = [points[:, index] for index in VOXEL_CORNERS]
    rays = [corner - points[:, CORNER] for corner in corners]
    inside = is_inside(rays)

    nearest, least = xp.int32(NO_SIDE), xp.inf
    for side in range(4):
        depth = abs(cross(rays[side], rays[(side + 1) % 4])) * inverse_length(
            corners[(side + 1) % 4] - corners[side]
        )
        wins = inside & (surface >> side & crossed[side] != 0) & (depth < least)
        nearest, least = xp.where(wins, xp.int32(side), nearest), xp.where(wins, depth, least)
    return nearest


def contact_forces(x: AnyArray, u: AnyArray, friction: AnyArray, weights: AnyArray) -> AnyArray:
    """The forces on the corner and on the two ends of the side.

    Args:
        x, u: `[2, 3, pairs]`, their positions and measured velocities.
        friction: `[pairs]`, the multiplier.
        weights: `[pairs]`, how many times each contact counts.
    """
    tangent = _tangent(x)
    push, grip = _push_and_grip(x, u, tangent, friction)
    return _shares(u, tangent, push, grip, weights)


@kernel
def _tangent(x: AnyArray) -> AnyArray:
    side = x[:, 2] - x[:, 1]
    return side * inverse_length(side)[None]


@kernel
def _push_and_grip(x: AnyArray, u: AnyArray, tangent: AnyArray, friction: AnyArray) -> AnyArray:
    push = CONTACT_STIFFNESS * (CONTACT_DEPTH_OFFSET + abs(cross(tangent, x[:, 0] - x[:, 1])))
    slip = dot(tangent, u[:, 0]) / (SLIP * push)
    return push, -CONTACT_FRICTION * friction * push * namespace(x).tanh(slip)


@kernel
def _shares(u: AnyArray, tangent: AnyArray, push: AnyArray, grip: AnyArray, weights: AnyArray) -> AnyArray:
    """Friction and damping use each point's own velocity, never the relative one, as the original does."""
    xp = namespace(u)
    share = xp.asarray([[1], [-0.5], [-0.5]], u.dtype)
    tangent = tangent[:, None]
    outward = share * push[None] - abs(share) * CONTACT_DAMPING * cross(tangent, u)
    along = share * grip[None]
    forces = xp.stack([along * tangent[0] - outward * tangent[1], along * tangent[1] + outward * tangent[0]])
    weights = weights[None, None]
    return xp.where(weights > 0, weights * forces, 0)
