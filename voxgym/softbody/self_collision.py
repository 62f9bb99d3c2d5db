"""The test for a robot that has folded into itself, which Evolution Gym takes for an unstable simulation."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.softbody.arrays import kernel, rows, total
from voxgym.softbody.contact_search import Boxes
from voxgym.softbody.layout import Layout

_PARTNERS_AT_ONCE = 16


def self_collides(layout: Layout, surface: Array, boxes: Boxes) -> Array:
    """Whether a robot has more ordered pairs of distant surface voxels that meet than surface voxels."""
    return _has_too_many(layout, surface, _meetings(layout, _surface_boxes(surface, boxes.low[0]), boxes))


@kernel
def _surface_boxes(surface: Array, left: Array) -> Array:
    """Left edges that turn the boxes of the other voxels inside out, so that they meet nothing."""
    return jnp.where(surface != 0, left, jnp.inf)


@kernel
def _meetings(layout: Layout, left: Array, boxes: Boxes) -> list[Array]:
    """For each robot, `[groups, voxels, worlds]` counts that take in each unordered pair once."""
    (_, bottom), (right, top) = boxes
    counts = []
    for robot in layout.robots:
        own, count = np.array(robot.voxels, np.int32), len(robot.voxels)
        # Each voxel checks the half of the others that follow it, in a circle.
        groups = count // 2 // _PARTNERS_AT_ONCE + 1
        steps = 1 + np.arange((count // 2 // groups + 1) * groups, dtype=np.int32).reshape(-1, groups, 1)
        partners = own[0] + (own - own[0] + steps) % count
        counted = (2 * steps < count) | ((2 * steps == count) & (own < partners))
        counted &= np.abs(layout.places[:, partners] - layout.places[:, None, None, own]).max(axis=0) > 1
        met = jnp.zeros((groups, count, left.shape[-1]), jnp.int32)
        for others, weights in zip(partners, counted.astype(np.int32), strict=True):
            meets = jnp.array(True)
            for low, high in ((left, right), (bottom, top)):
                meets &= rows(low, others) <= high[None, own[0] : own[-1] + 1]
                meets &= rows(high, others) >= low[None, own[0] : own[-1] + 1]
            met = jnp.where(meets, met + weights[:, :, None], met)
        counts.append(met)
    return counts


@kernel
def _has_too_many(layout: Layout, surface: Array, meetings: list[Array]) -> Array:
    excesses = [
        total(2 * total(met) - (surface[robot.voxels.start : robot.voxels.stop] != 0))
        for robot, met in zip(layout.robots, meetings, strict=True)
    ]
    return (jnp.stack(excesses) > 0).any(axis=0)
