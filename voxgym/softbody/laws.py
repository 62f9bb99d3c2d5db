"""The laws of the physics, as plain functions of arrays. `docs/physics.md` gives their equations.

A vector has x and y on its first axis, and the other axes run over springs, points or contacts. A spring's
`span` is the vector from its first end to its second. Every point has mass 1.
"""

from collections.abc import Sequence

import numpy as np

from voxgym.core.arrays import (
    AnyArray,
    Vectors,
    cross,
    dot,
    greater,
    inverse_length,
    length,
    lesser,
    namespace,
)
from voxgym.softbody.constants import (
    CONTACT_DAMPING,
    CONTACT_DEPTH_OFFSET,
    CONTACT_FRICTION,
    CONTACT_STIFFNESS,
    DRAG,
    MIN_CROSSING,
    PLANE_FRICTION,
    PLANE_STIFFNESS,
    REST_LENGTH_PULL,
    RIGID_BAND,
    RIGID_GAIN,
    SLIP,
    STRAIN_BAND,
    STRAIN_GAIN,
    VOXEL,
)

NO_SIDE = -1


def rest_length(span: Vectors, goal: AnyArray) -> AnyArray:
    """A spring rests close to its present length: it is drawn only a little way towards its goal."""
    return length(span) + REST_LENGTH_PULL * (goal - length(span))


def tension(span: Vectors, stiffness: AnyArray, rest: AnyArray) -> AnyArray:
    """Hooke's law. The force on a spring's first end is `tension * span`."""
    if rest.dtype == np.float64:
        # This form is slower, but exactly zero at rest. A falling object then keeps its x to the last bit,
        # as it does in EvoGym, and meets the edge of a voxel in the same way.
        return (length(span) - rest) * stiffness / length(span)
    return stiffness * (1 - rest * inverse_length(span))


def strain_correction(span: Vectors, natural_length: AnyArray) -> AnyArray:
    """The share of its span by which each end of an overstretched spring moves inwards."""
    return STRAIN_GAIN * _excess(span, natural_length, STRAIN_BAND)


def rigid_correction(span: Vectors) -> AnyArray:
    """The same for the side of a rigid voxel, whose band is much narrower."""
    return RIGID_GAIN * _excess(span, VOXEL, RIGID_BAND)


def _excess(span: Vectors, natural_length: AnyArray, band: float) -> AnyArray:
    """`(d - clamp(d)) / d` for a length d, where the clamp keeps it within `band` of the natural length."""
    natural_share = natural_length * inverse_length(span)
    return 1 - lesser(greater((1 - band) * natural_share, 1), (1 + band) * natural_share)


def drag(velocity: AnyArray) -> AnyArray:
    return -DRAG * velocity


def plane_force(depth: AnyArray, velocity_x: AnyArray, friction: AnyArray) -> Vectors:
    """The friction and the support that the endless plane gives to a point that lies `depth` below it."""
    xp = namespace(depth)
    support = xp.where(depth > 0, PLANE_STIFFNESS * depth, 0)
    return -PLANE_FRICTION * friction * support * xp.tanh(SLIP * support * velocity_x), support


# The contact between a corner and a voxel is the next functions in turn. `pushing_side` uses `is_inside`, and
# `segments_cross` says which sides are eligible. That side's `side_tangent` then gives the `push_and_grip`,
# which `contact_forces` shares among the three points, `contact_count` times.


def is_inside(rays: Sequence[AnyArray]) -> AnyArray:
    """Whether a point lies in a voxel or on its edge, given the vectors from it to the four corners."""
    top, right, bottom, left = (cross(rays[side], rays[(side + 1) % 4]) for side in range(4))
    half = cross(rays[2], rays[0])
    return (half * top >= 0) & (half * right >= 0) | (half * left <= 0) & (half * bottom <= 0)


def segments_cross(start: AnyArray, span: AnyArray, other_start: AnyArray, other_span: AnyArray) -> AnyArray:
    """Whether two segments meet, ends included. Segments that are nearly parallel never do."""
    gap, turn = other_start - start, _unfused_cross(span, other_span)
    meet = abs(turn) >= MIN_CROSSING
    for along in (_unfused_cross(gap, other_span), _unfused_cross(gap, span)):
        along = namespace(along).where(turn < 0, -along, along)
        meet &= (along >= 0) & (along <= abs(turn))
    return meet


def _unfused_cross(first: AnyArray, second: AnyArray) -> AnyArray:
    """Exactly zero for equal vectors, which a fused multiply-add would spoil."""
    left, right = first[0] * second[1], first[1] * second[0]
    return namespace(left).where(left == right, 0, left - right)


def pushing_side(point: AnyArray, corners: Sequence[AnyArray], eligible: Sequence[AnyArray]) -> AnyArray:
    """The nearest eligible side of a voxel that holds `point`, or `NO_SIDE`. The first side wins a tie.

    A side is eligible if it has no link, and crosses one of the two sides that meet at the point.
    """
    xp, rays = namespace(point), [corner - point for corner in corners]
    inside, nearest, least = is_inside(rays), xp.int32(NO_SIDE), xp.inf
    for side in range(4):
        end = (side + 1) % 4
        depth = abs(cross(rays[side], rays[end])) * inverse_length(corners[end] - corners[side])
        wins = inside & eligible[side] & (depth < least)
        nearest, least = xp.where(wins, xp.int32(side), nearest), xp.where(wins, depth, least)
    return nearest


def side_tangent(x: AnyArray) -> AnyArray:
    """Here and below, `x` and `u` are `[2, 3, contacts]`: the pushed corner, then both ends of the side."""
    side = x[:, 2] - x[:, 1]
    return side * inverse_length(side)[None]


def push_and_grip(x: AnyArray, u: AnyArray, tangent: AnyArray, friction: AnyArray) -> Vectors:
    """The force on the corner, across the side and along it. Only the corner's own velocity counts."""
    push = CONTACT_STIFFNESS * (CONTACT_DEPTH_OFFSET + abs(cross(tangent, x[:, 0] - x[:, 1])))
    slip = dot(tangent, u[:, 0]) / (SLIP * push)
    return push, -CONTACT_FRICTION * friction * push * namespace(x).tanh(slip)


def contact_forces(u: AnyArray, tangent: AnyArray, push: AnyArray, grip: AnyArray) -> AnyArray:
    """`[2, 3, contacts]`. The side's ends share the reaction, and each point is damped by its own speed."""
    xp = namespace(u)
    share, tangent = xp.asarray([[1], [-0.5], [-0.5]], u.dtype), tangent[:, None]
    outward = share * push[None] - abs(share) * CONTACT_DAMPING * cross(tangent, u)
    along = share * grip[None]
    return xp.stack([along * tangent[0] - outward * tangent[1], along * tangent[1] + outward * tangent[0]])


def contact_count(same_object: AnyArray) -> AnyArray:
    """How many times a contact is applied. EvoGym applies those within one object twice."""
    return 1 + same_object.astype(np.int32)


def has_folded(meeting_pairs: AnyArray, surface_voxels: AnyArray) -> AnyArray:
    """The self-collision rule, given the unordered pairs of non-adjacent surface voxels whose boxes meet."""
    return 2 * meeting_pairs > surface_voxels
