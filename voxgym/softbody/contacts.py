"""Turns the search's bits into forces, a chunk of pairs at a time until none is left."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym.softbody.arrays import AnyArray, kernel, namespace, take
from voxgym.softbody.contact_rule import CORNER, NO_SIDE, VOXEL_CORNERS, contact_forces, pushing_side
from voxgym.softbody.contact_search import CELLS_AROUND, Boxes, Pair, Whereabouts, search, voxel_boxes
from voxgym.softbody.layout import Indices, Layout, set_members
from voxgym.softbody.mesh import Floats
from voxgym.softbody.scene import Matter
from voxgym.softbody.set_bits import SetBits
from voxgym.softbody.terrain import OWNER_SHIFT, SURFACE_SHIFT, Terrain, cell_corners, cell_index


class _Setting(NamedTuple):
    """What contacts depend on, but have no gradient for."""

    layout: Layout
    terrain: Terrain
    whereabouts: Whereabouts
    surface: AnyArray  # [voxels, worlds]
    cells: Pair


class _Moving(NamedTuple):
    x: Pair
    u: Pair
    friction: AnyArray  # [worlds]


class _Pairs(NamedTuple):
    """Corners in voxels. A terrain cell is voxel number `num_voxels`, with four slots after the last."""

    world: AnyArray
    corner: AnyArray
    voxel: AnyArray  # the corner's
    other: AnyArray
    cell: AnyArray  # [2, pairs], from the origin; meaningless if both voxels are simulated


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
    """The contact force on each slot, `[2, slots, worlds]`. Worlds still `at_rest` take it from the host."""
    table, cells = search(layout, matter, terrain, whereabouts, lax.stop_gradient(x), boxes, ~at_rest)
    start = jnp.where(at_rest[None, None], matter.first_contacts, 0)
    setting = _Setting(layout, terrain, whereabouts, matter.surface, cells)
    forces: Array = _add_forces(start.ravel(), _Moving(x, u, friction), setting, SetBits.of(table))
    along_x, along_y = forces.reshape(start.shape)
    return along_x, along_y


def contacts_at_rest(layout: Layout, matter: Matter, terrain: Terrain, x: Floats) -> Floats:
    """The same, on the host and in float64, where bodies that exactly touch round as in the original."""
    worlds, positions = x.shape[-1], (x[0], x[1])
    whereabouts = Whereabouts(np.zeros((2, worlds), np.int32), np.zeros(worlds, np.int32))
    boxes = voxel_boxes(layout, positions)
    table, cells = search(layout, matter, terrain, whereabouts, positions, boxes, np.ones(worlds, bool))
    words = np.flatnonzero(table)
    found, bits = np.nonzero(table.ravel()[words, None] >> np.arange(32) & 1)
    setting = _Setting(layout, terrain, whereabouts, matter.surface, cells)
    moving = _Moving(positions, (0 * x[0], 0 * x[1]), np.ones(worlds))
    forces, places = _resolve(moving, setting, words[found], bits, np.ones(len(bits), bool))
    return np.bincount(places, forces, x.size).astype(float).reshape(x.shape)


@jax.custom_vjp
def _add_forces(start: Array, moving: _Moving, setting: _Setting, found: SetBits) -> Array:
    def add(summed: Array, resolve: Callable[[_Moving], tuple[Array, Array]]) -> Array:
        forces, places = resolve(moving)
        return summed.at[places].add(forces, mode="promise_in_bounds", wrap_negative_indices=False)

    summed: Array = _over_chunks(add, start, setting, found)
    return summed


def _add_forces_backward(saved: tuple[_Moving, _Setting, SetBits], cotangent: Array) -> tuple[Any, ...]:
    """JAX cannot reverse a loop of unknown length, but the gradient of a sum is a sum of gradients."""
    moving, setting, found = saved

    def add(summed: _Moving, resolve: Callable[[_Moving], tuple[Array, Array]]) -> Any:
        _, pull_back, places = jax.vjp(resolve, moving, has_aux=True)
        return jax.tree.map(jnp.add, summed, pull_back(take(cotangent, places))[0])

    return cotangent, _over_chunks(add, jax.tree.map(jnp.zeros_like, moving), setting, found), None, None


_add_forces.defvjp(lambda start, *rest: (_add_forces(start, *rest), rest), _add_forces_backward)


def _over_chunks(add: Callable[..., Any], start: Any, setting: _Setting, found: SetBits) -> Any:
    voxels, worlds = setting.surface.shape
    chunk = 8 * max(2, round(worlds * voxels / 100))

    def add_chunk(carry: tuple[Array, Any]) -> tuple[Array, Any]:
        done, summed = carry
        ranks = done + jnp.arange(chunk, dtype=jnp.int32)
        words, bits = found.find(ranks)
        resolve = partial(_resolve, setting=setting, words=words, bits=bits, real=ranks < found.size)
        return done + chunk, add(summed, resolve)

    return lax.while_loop(lambda carry: carry[0] < found.size, add_chunk, (jnp.int32(0), start))[1]


def _resolve(moving: _Moving, setting: _Setting, words: AnyArray, bits: AnyArray, real: AnyArray) -> Pair:
    """The forces of some pairs, and their places in the flattened `[2, slots, worlds]`."""
    pairs = _decode(setting, words, bits)
    cell_at = _cell_indices(setting, pairs)
    own_surface, other_surface, weights = _look_up(setting, pairs, cell_at, real)
    slots = _nine_slots(setting.layout, pairs, own_surface)
    points = _positions(setting, pairs, cell_at, slots, _gather(moving.x, pairs.world, slots))
    side = pushing_side(points, other_surface)
    slots, x = _touching(slots[None], side)[0], _touching(points, side)
    u, friction, weights = _motion(setting.layout, moving, pairs.world, slots, side, weights)
    return _flattened(moving.x[0], pairs.world, slots, contact_forces(x, u, friction, weights))


@kernel
def _decode(setting: _Setting, words: AnyArray, bits: AnyArray) -> _Pairs:
    xp = namespace(words)
    voxels, worlds = setting.surface.shape
    row, world = _divmod(words, worlds)
    row, near = _divmod(row, voxels)
    word, corner = _divmod(row, 4)
    from_terrain, around = _divmod(bits, CELLS_AROUND)
    from_terrain = (word == 0) & (from_terrain > 0)
    member = (word - 1) * 2 * set_members(voxels).shape[1] + bits
    other = xp.where(word > 0, member, xp.where(from_terrain, near, voxels))
    up, across = _divmod(around, 3)
    x, y = (take(cells.ravel(), near * worlds + world).astype(np.int32) for cells in setting.cells)
    cell = xp.stack([x + across - 1, y + up - 1])
    return _Pairs(world, corner, xp.where(from_terrain, voxels, near), other, cell)


def _divmod(values: AnyArray, divisor: int) -> Pair:
    """For values that are never negative, which spares the corrections of a floored division."""
    quotient = (values.astype(np.uint32) // np.uint32(divisor)).astype(np.int32)
    return quotient, values - quotient * divisor


@kernel
def _cell_indices(setting: _Setting, pairs: _Pairs) -> AnyArray:
    origin, arrangement = setting.whereabouts
    x, y = (pairs.cell[axis] + take(origin[axis], pairs.world) for axis in range(2))
    return cell_index(setting.terrain, x, y, take(arrangement, pairs.world))


@kernel
def _look_up(setting: _Setting, pairs: _Pairs, cell_at: AnyArray, real: AnyArray) -> tuple[AnyArray, ...]:
    """Both voxels' surfaces, and how often the contact counts: twice within one object."""
    xp = namespace(cell_at)
    voxels, worlds = setting.surface.shape
    code = take(setting.terrain.codes, cell_at)

    def surface(voxel: AnyArray) -> AnyArray:
        simulated = take(setting.surface.ravel(), voxel * worlds + pairs.world)
        return xp.where(voxel < voxels, simulated, code >> SURFACE_SHIFT & 15)

    def owner(voxel: AnyArray) -> AnyArray:
        return xp.where(voxel < voxels, take(setting.layout.owners, voxel), code >> OWNER_SHIFT)

    weights = real.astype(np.int32) * (1 + (owner(pairs.voxel) == owner(pairs.other)).astype(np.int32))
    return surface(pairs.voxel), surface(pairs.other), weights


def _slot_table(layout: Layout) -> Indices:
    """`[3, 4, voxels + 1]`: the corners, then both ends of each side when it has a link."""
    corners = np.column_stack([layout.corners, layout.num_slots + np.arange(4)])
    shared = np.stack([corners, np.roll(corners, -1, axis=0)])
    shared[:, :, :-1] = layout.shared_sides
    return np.concatenate([corners[None], shared]).astype(np.int32)


@kernel
def _nine_slots(layout: Layout, pairs: _Pairs, surface: AnyArray) -> AnyArray:
    xp = namespace(surface)

    def entry(kind: int, corner: AnyArray, voxel: AnyArray) -> AnyArray:
        return (4 * kind + (corner & 3)) * (layout.num_voxels + 1) + voxel

    entries = [entry(0, pairs.corner, pairs.voxel)]
    for side in (pairs.corner, (pairs.corner + 3) & 3):
        for end in range(2):
            own, shared = entry(0, side + end, pairs.voxel), entry(1 + end, side, pairs.voxel)
            entries.append(xp.where(surface >> side & 1 != 0, own, shared))
    entries += [entry(0, corner, pairs.other) for corner in range(4)]
    return take(_slot_table(layout).ravel(), xp.stack(entries))


@kernel
def _gather(vectors: Pair, world: AnyArray, slots: AnyArray) -> AnyArray:
    places = slots * vectors[0].shape[1] + world[None]
    return namespace(slots).stack([take(values.ravel(), places) for values in vectors])


@kernel
def _positions(
    setting: _Setting, pairs: _Pairs, cell_at: AnyArray, slots: AnyArray, simulated: AnyArray
) -> AnyArray:
    count = setting.layout.num_slots
    fixed = cell_corners(setting.terrain, cell_at[None], pairs.cell[:, None], (slots - count) & 3)
    return namespace(slots).where((slots < count)[None], simulated, fixed)


@kernel
def _touching(nine: AnyArray, side: AnyArray) -> AnyArray:
    """Narrows `[n, 9, pairs]` to the corner and the two ends of the side that pushes it."""
    xp = namespace(nine)
    role = np.arange(3, dtype=np.int32)[:, None]
    corner = (side[None] + role - 1) & 3
    chosen = nine[:, None, VOXEL_CORNERS[0]]
    for number in range(1, 4):
        chosen = xp.where((corner == number)[None], nine[:, None, VOXEL_CORNERS[number]], chosen)
    return xp.where((role == 0)[None], nine[:, None, CORNER], chosen)


@kernel
def _motion(
    layout: Layout, moving: _Moving, world: AnyArray, slots: AnyArray, side: AnyArray, weights: AnyArray
) -> tuple[AnyArray, ...]:
    xp = namespace(slots)
    u = xp.where((slots < layout.num_slots)[None], _gather(moving.u, world, slots), 0)
    return u, take(moving.friction, world), xp.where(side == NO_SIDE, 0, weights).astype(u.dtype)


@kernel
def _flattened(like: AnyArray, world: AnyArray, slots: AnyArray, forces: AnyArray) -> Pair:
    xp = namespace(slots)
    simulated = slots < len(like)
    places = xp.where(simulated, slots, 0) * like.shape[1] + world[None]
    return xp.where(simulated[None], forces, 0).ravel(), xp.stack([places, places + like.size]).ravel()
