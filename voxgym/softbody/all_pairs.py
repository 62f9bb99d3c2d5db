"""Tests every slot against every voxel's box, which is quickest while voxels are few."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from voxgym.softbody.arrays import kernel, quotient_and_rest, rows
from voxgym.softbody.boxes import Boxes, Pair
from voxgym.softbody.contact_search import Probe
from voxgym.softbody.layout import Indices, Layout
from voxgym.softbody.mesh import Flags, Ints

_MOST_VOXELS = 48  # measured; beyond it `near_pairs` is quicker
_WORD = 32
_TICKS = 2.0**13


def has_few_voxels(layout: Layout) -> bool:
    return layout.num_voxels <= _MOST_VOXELS


class AllPairs(NamedTuple):
    """One page, with words for each corner of each voxel, and in them a bit for each voxel."""

    may_touch: Array

    @property
    def num_pages(self) -> int:
        return 1

    def page(self, layout: Layout, probe: Probe, _: Array) -> Array:
        by_slot = _slots_in_boxes(*_in_ticks(probe.x, probe.boxes), self.may_touch)
        return _table(layout, probe.searched, probe.with_terrain, by_slot).reshape(-1, by_slot.shape[-1])

    def read(self, layout: Layout, _: Array, row: Array, bit: Array) -> tuple[Array, Array, Array]:
        row, voxel = quotient_and_rest(row, layout.num_voxels)
        return row & 3, voxel, (row >> 2) * 2 * _set_members(layout.num_voxels).shape[1] + bit


def may_touch(layout: Layout, points: Ints, has_surface: Flags) -> NDArray[np.uint16]:
    """`[sets, slots]`. A slot meets each surface voxel that does not have its point for a corner."""
    apart = (points[layout.corners][..., None] != points).all(axis=0) & has_surface[:, None]
    sets, bits = _set_members(layout.num_voxels).shape
    padded = np.pad(apart, ((0, sets * bits - len(apart)), (0, 0))).reshape(sets, bits, -1)
    return np.asarray((1 << np.arange(bits)) @ padded, np.uint16)


def _set_members(count: int) -> Indices:
    """`[sets, bits]`, which of `count` voxels each bit stands for; the last repeats. Two sets make a word."""
    sets = 2 * -(-count // _WORD)
    bits = -(-count // sets)
    return np.minimum(np.arange(sets * bits, dtype=np.int32), count - 1).reshape(sets, bits)


@kernel
def _in_ticks(x: Pair, boxes: Boxes) -> tuple[Pair, Pair, Pair]:
    """Positions, and the starts and widths of boxes, as 16-bit integers: twice as many fit an instruction.

    They wrap round every 80 voxels. That, like their rounding, can only add pairs for the rule to reject.
    """
    members = _set_members(len(boxes.low[0])).T

    def ticks(values: Array) -> Array:
        return (values * _TICKS).astype(np.int32).astype(np.uint16)

    def along(axis: int) -> tuple[Array, ...]:
        low, high = (ticks(rows(side[axis], members)) for side in boxes)
        return ticks(x[axis]), low, high - low

    places, starts, widths = zip(along(0), along(1), strict=True)
    return places, starts, widths


@kernel
def _slots_in_boxes(x: Pair, starts: Pair, widths: Pair, may_touch: Array) -> Array:
    """`[sets, slots, worlds]`, the voxels that can push each slot, and whose boxes hold it."""
    found = jnp.uint16(0)
    for bit in range(len(starts[0])):
        inside = jnp.array(True)
        for axis in range(2):
            inside &= x[axis][None] - starts[axis][bit][:, None] <= widths[axis][bit][:, None]
        found = jnp.where(inside, found | np.uint16(1 << bit), found)
    return jnp.bitwise_and(found, may_touch)


@kernel
def _table(layout: Layout, searched: Array, with_terrain: Array, by_slot: Array) -> Array:
    """Gives each corner its slot's sets, two to a word, behind the terrain's word."""
    sets, slots, worlds = by_slot.shape
    words = np.arange(-1, sets // 2, dtype=np.int32)[:, None, None]
    first = (2 * slots * words.clip(0) + layout.corners).ravel()
    low, high = (
        rows(by_slot.reshape(-1, worlds), first + half * slots).astype(np.uint32) for half in range(2)
    )
    joined = (low | high << _set_members(layout.num_voxels).shape[1]).reshape(-1, *with_terrain.shape)
    return jnp.where(words[..., None] < 0, with_terrain[None], joined & searched[None, None])
