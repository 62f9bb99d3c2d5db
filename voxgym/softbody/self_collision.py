"""The test for a robot that has folded into itself, which Evolution Gym takes for an unstable simulation."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.softbody.arrays import kernel, total
from voxgym.softbody.contact_search import Boxes, overlaps
from voxgym.softbody.layout import Layout, as_words, word_members
from voxgym.softbody.set_bits import counts_of


def self_collides(layout: Layout, surface: Array, boxes: Boxes) -> Array:
    """Whether a robot has more ordered pairs of distant surface voxels that meet than surface voxels."""
    return _any_excess(_distant_overlaps(layout, surface, _surface_boxes(surface, boxes)))


@kernel
def _surface_boxes(surface: Array, boxes: Boxes) -> Boxes:
    """Turns the boxes of the other voxels inside out, so that they meet nothing."""
    return boxes._replace(low=(jnp.where(surface != 0, boxes.low[0], jnp.inf), boxes.low[1]))


@kernel
def _distant_overlaps(layout: Layout, surface: Array, boxes: Boxes) -> list[Array]:
    """For each robot `[voxels, worlds]`: the distant voxels that each one meets, less 1 for a surface."""
    excesses = []
    for robot in layout.robots:
        own = slice(robot.voxels.start, robot.voxels.stop)
        places = layout.places[:, own]
        distant = as_words(np.abs(places[:, :, None] - places[:, None]).max(axis=0) > 1)
        own_boxes = jax.tree.map(lambda side, own=own: side[own], boxes)
        met = overlaps(own_boxes, own_boxes, word_members(len(robot.voxels))) & distant[:, :, None]
        excesses.append(total(counts_of(met)) - (surface[own] != 0))
    return excesses


@kernel
def _any_excess(excesses: list[Array]) -> Array:
    return jnp.stack([total(excess) > 0 for excess in excesses]).any(axis=0)
