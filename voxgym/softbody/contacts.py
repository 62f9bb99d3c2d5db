"""Turns the search's bits into forces, a chunk of pairs at a time until none is left."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym.softbody.arrays import AnyArray, kernel, namespace, quotient_and_rest, take
from voxgym.softbody.contact_pairs import Moving, Pairs, Setting, resolve
from voxgym.softbody.contact_search import CELLS_AROUND, Boxes, Pair, Whereabouts, search, voxel_boxes
from voxgym.softbody.layout import Layout, set_members
from voxgym.softbody.mesh import Floats
from voxgym.softbody.scene import Matter
from voxgym.softbody.set_bits import SetBits
from voxgym.softbody.terrain import WINDOW, Terrain


def contacts(
    layout: Layout,
    matter: Matter,
    terrain: Terrain,
    whereabouts: Whereabouts,
    boxes: Boxes,
    x: Pair,
    u: Pair,
    friction: Array,
    at_rest: Array,
) -> Pair:
    """The contact force on each slot. Worlds still `at_rest` take it from the host."""
    table, nodes = search(layout, matter, terrain, whereabouts, lax.stop_gradient(x), boxes, ~at_rest)
    start = jnp.where(at_rest[None, None], matter.first_contacts, 0)
    setting = Setting(layout, terrain, whereabouts, matter.surface, nodes)
    forces: Array = _add_forces(start.ravel(), Moving(x, u, friction), setting, SetBits.of(table))
    along_x, along_y = forces.reshape(start.shape)
    return along_x, along_y


def contacts_at_rest(layout: Layout, matter: Matter, terrain: Terrain, x: Floats) -> Floats:
    """The same, on the host and in float64, where bodies that exactly touch round as in the original."""
    worlds, positions = x.shape[-1], (x[0], x[1])
    whereabouts = Whereabouts(np.zeros((2, worlds), np.int32), np.zeros(worlds, np.int32))
    boxes = voxel_boxes(layout, positions)
    table, nodes = search(layout, matter, terrain, whereabouts, positions, boxes, np.ones(worlds, bool))
    words = np.flatnonzero(table)
    found, bits = np.nonzero(table.ravel()[words, None] >> np.arange(32) & 1)
    setting = Setting(layout, terrain, whereabouts, matter.surface, nodes)
    moving = Moving(positions, (0 * x[0], 0 * x[1]), np.ones(worlds))
    forces, places = resolve(moving, setting, _decode(setting, words[found], bits), np.ones(len(bits), bool))
    return np.bincount(places, forces, x.size).astype(float).reshape(x.shape)


@jax.custom_vjp
def _add_forces(start: Array, moving: Moving, setting: Setting, found: SetBits) -> Array:
    def add(summed: Array, pairs: Pairs, real: Array) -> Array:
        forces, places = resolve(moving, setting, pairs, real)
        return summed.at[places].add(forces, mode="promise_in_bounds", wrap_negative_indices=False)

    summed: Array = _over_chunks(add, start, setting, found)
    return summed


def _add_forces_backward(saved: tuple[Moving, Setting, SetBits], cotangent: Array) -> tuple[Any, ...]:
    """JAX cannot reverse a loop of unknown length, but the gradient of a sum is a sum of gradients."""
    moving, setting, found = saved

    def add(summed: Moving, pairs: Pairs, real: Array) -> Any:
        _, pull_back, places = jax.vjp(lambda own: resolve(own, setting, pairs, real), moving, has_aux=True)
        return jax.tree.map(jnp.add, summed, pull_back(take(cotangent, places))[0])

    return cotangent, _over_chunks(add, jax.tree.map(jnp.zeros_like, moving), setting, found), None, None


_add_forces.defvjp(lambda start, *rest: (_add_forces(start, *rest), rest), _add_forces_backward)


def _over_chunks(add: Callable[..., Any], start: Any, setting: Setting, found: SetBits) -> Any:
    voxels, worlds = setting.surface.shape
    # About what random actions need.
    chunk = worlds * min(max(1, voxels // 12), 6)

    def add_chunk(summed: Any, words: Array, bits: Array, real: Array) -> Any:
        return add(summed, _decode(setting, words, bits), real)

    return found.fold(add_chunk, start, chunk)


@kernel
def _decode(setting: Setting, words: AnyArray, bits: AnyArray) -> Pairs:
    xp = namespace(words)
    voxels, worlds = setting.surface.shape
    row, world = quotient_and_rest(words, worlds)
    row, near = quotient_and_rest(row, voxels)
    word, corner = quotient_and_rest(row, 4)
    from_terrain, around = quotient_and_rest(bits, CELLS_AROUND)
    from_terrain = (word == 0) & (from_terrain > 0)
    member = (word - 1) * 2 * set_members(voxels).shape[1] + bits
    other = xp.where(word > 0, member, xp.where(from_terrain, near, voxels))
    up, across = quotient_and_rest(around, WINDOW)
    x, y = (take(nodes.ravel(), near * worlds + world).astype(np.int32) for nodes in setting.nodes)
    cell = xp.stack([x + across - WINDOW // 2, y + up - WINDOW // 2])
    return Pairs(world, corner, xp.where(from_terrain, voxels, near), other, cell)
