"""Turns the search's bits into forces, a chunk of pairs at a time until none is left."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym.softbody.all_pairs import AllPairs
from voxgym.softbody.arrays import AnyArray, greater, kernel, namespace, quotient_and_rest, take
from voxgym.softbody.boxes import Boxes, Pair, voxel_boxes
from voxgym.softbody.contact_pairs import Moving, Pairs, Setting, resolve
from voxgym.softbody.contact_search import CELLS_AROUND, Probe, Whereabouts, search_terrain
from voxgym.softbody.layout import Layout
from voxgym.softbody.mesh import Floats, Ints
from voxgym.softbody.near_pairs import NearPairs, shared_corners
from voxgym.softbody.neighbours import Neighbours
from voxgym.softbody.scene import Matter
from voxgym.softbody.set_bits import SetBits
from voxgym.softbody.terrain import WINDOW, Terrain

Candidates = AllPairs | NearPairs
"""The pairs of simulated voxels to search, which they do a *page* at a time.

A page is `u32[rows, worlds]`, and begins with the terrain's words, or zeros if it is not the first. `read`
turns a bit of the rows after those into a corner, its voxel and the other voxel.
"""

_Search = tuple[Probe, Candidates]


def contacts(
    layout: Layout,
    matter: Matter,
    terrain: Terrain,
    whereabouts: Whereabouts,
    candidates: Candidates,
    boxes: Boxes,
    moving: Moving,
    at_rest: Array,
) -> Pair:
    """The contact force on each slot. Worlds still `at_rest` take it from the host."""
    x = lax.stop_gradient(moving.x)
    probe, nodes = search_terrain(layout, matter.surface, terrain, whereabouts, x, boxes, ~at_rest)
    start = jnp.where(at_rest[None, None], matter.first_contacts, 0)
    setting = Setting(layout, terrain, whereabouts, matter.surface, nodes)
    forces: Array = _add_forces(start.ravel(), moving, setting, (probe, candidates))
    along_x, along_y = forces.reshape(start.shape)
    return along_x, along_y


def contacts_at_rest(layout: Layout, terrain: Terrain, surface: Ints, points: Ints, x: Floats) -> Floats:
    """The same, on the host and in float64, where bodies that exactly touch round as in the original."""
    worlds, positions = x.shape[-1], (x[0], x[1])
    whereabouts = Whereabouts(np.zeros((2, worlds), np.int32), np.zeros(worlds, np.int32))
    boxes = voxel_boxes(layout, positions)
    probe, nodes = search_terrain(
        layout, surface, terrain, whereabouts, positions, boxes, np.ones(worlds, bool)
    )
    candidates = NearPairs(shared_corners(layout, points), Neighbours.on_host(layout, surface, boxes))
    table = candidates.page_on_host(layout, probe)
    words = np.flatnonzero(table)
    found, bits = np.nonzero(table.ravel()[words, None] >> np.arange(32) & 1)
    setting = Setting(layout, terrain, whereabouts, surface, nodes)
    moving = Moving(positions, (0 * x[0], 0 * x[1]), np.ones(worlds))
    pairs = _decode(setting, candidates, 0, words[found], bits)
    forces, places = resolve(moving, setting, pairs, np.ones(len(bits), bool))
    return np.bincount(places, forces, x.size).astype(float).reshape(x.shape)


@jax.custom_vjp
def _add_forces(start: Array, moving: Moving, setting: Setting, search: _Search) -> Array:
    def add(summed: Array, pairs: Pairs, real: Array) -> Array:
        forces, places = resolve(moving, setting, pairs, real)
        return summed.at[places].add(forces, mode="promise_in_bounds", wrap_negative_indices=False)

    summed: Array = _over_chunks(add, start, setting, search)
    return summed


def _add_forces_backward(saved: tuple[Moving, Setting, _Search], cotangent: Array) -> tuple[Any, ...]:
    """JAX cannot reverse a loop of unknown length, but the gradient of a sum is a sum of gradients."""
    moving, setting, search = saved

    def add(summed: Moving, pairs: Pairs, real: Array) -> Any:
        _, pull_back, places = jax.vjp(lambda own: resolve(own, setting, pairs, real), moving, has_aux=True)
        return jax.tree.map(jnp.add, summed, pull_back(take(cotangent, places))[0])

    return cotangent, _over_chunks(add, jax.tree.map(jnp.zeros_like, moving), setting, search), None, None


_add_forces.defvjp(lambda start, *rest: (_add_forces(start, *rest), rest), _add_forces_backward)


def _over_chunks(add: Callable[..., Any], start: Any, setting: Setting, search: _Search) -> Any:
    """Each world's contacts come in one order, wherever the pages and the chunks end."""
    (probe, candidates), (voxels, worlds) = search, setting.surface.shape
    # About what random actions need.
    chunk = worlds * min(max(1, voxels // 12), max(6, voxels // 32))

    def add_page(page: Array, summed: Any) -> Any:
        def add_chunk(summed: Any, words: Array, bits: Array, real: Array) -> Any:
            return add(summed, _decode(setting, candidates, page, words, bits), real)

        return SetBits.of(candidates.page(setting.layout, probe, page)).fold(add_chunk, summed, chunk)

    return lax.fori_loop(0, candidates.num_pages, add_page, start)


@kernel
def _decode(
    setting: Setting, candidates: Candidates, page: AnyArray, words: AnyArray, bits: AnyArray
) -> Pairs:
    xp = namespace(words)
    voxels, worlds = setting.surface.shape
    row, world = quotient_and_rest(words, worlds)
    corner, near = quotient_and_rest(row, voxels)
    from_terrain, around = quotient_and_rest(bits, CELLS_AROUND)
    with_terrain = corner, xp.where(from_terrain, voxels, near), xp.where(from_terrain, near, voxels)
    simulated = candidates.read(setting.layout, page, greater(row - 4 * voxels, 0), bits)
    corner, voxel, other = (
        xp.where(row < 4 * voxels, *both) for both in zip(with_terrain, simulated, strict=True)
    )
    up, across = quotient_and_rest(around, WINDOW)
    x, y = (take(nodes.ravel(), near * worlds + world).astype(np.int32) for nodes in setting.nodes)
    return Pairs(world, corner, voxel, other, xp.stack([x + across - WINDOW // 2, y + up - WINDOW // 2]))
