"""Gathers what the contact rule needs for a list of corners in voxels, and places its forces."""

from typing import NamedTuple

import numpy as np

from voxgym.softbody.arrays import AnyArray, kernel, namespace, take
from voxgym.softbody.boxes import Pair
from voxgym.softbody.contact_rule import CORNER, NO_SIDE, VOXEL_CORNERS, contact_forces, pushing_side
from voxgym.softbody.contact_search import Whereabouts
from voxgym.softbody.layout import Indices, Layout
from voxgym.softbody.terrain import SURFACE_SHIFT, Terrain, cell_corners, cell_index


class Setting(NamedTuple):
    """What contacts depend on, but have no gradient for."""

    layout: Layout
    terrain: Terrain
    whereabouts: Whereabouts
    surface: AnyArray  # [voxels, worlds]
    nodes: Pair  # [voxels, worlds], the middle of each voxel's window of terrain


class Moving(NamedTuple):
    x: Pair
    u: Pair
    friction: AnyArray  # [worlds]


class Pairs(NamedTuple):
    """Corners in voxels. A terrain cell is voxel number `num_voxels`, with four slots after the last."""

    world: AnyArray
    corner: AnyArray
    voxel: AnyArray  # the corner's
    other: AnyArray
    cell: AnyArray  # [2, pairs], from the origin; meaningless if both voxels are simulated


def resolve(moving: Moving, setting: Setting, pairs: Pairs, real: AnyArray) -> Pair:
    """The forces of some pairs, and their places in the flattened `[2, slots, worlds]`."""
    cell_at = _cell_indices(setting, pairs)
    own_surface, other_surface, weights = _look_up(setting, pairs, cell_at, real)
    slots = _nine_slots(setting.layout, pairs, own_surface)
    points = _positions(setting, pairs, cell_at, slots, _gather(moving.x, pairs.world, slots))
    side = pushing_side(points, other_surface)
    slots, x = _touching(slots[None], side)[0], _touching(points, side)
    u, friction, weights = _motion(setting.layout, moving, pairs.world, slots, side, weights)
    return _flattened(moving.x[0], pairs.world, slots, contact_forces(x, u, friction, weights))


@kernel
def _cell_indices(setting: Setting, pairs: Pairs) -> AnyArray:
    origin, arrangement = setting.whereabouts
    x, y = (pairs.cell[axis] + take(origin[axis], pairs.world) for axis in range(2))
    return cell_index(setting.terrain, x, y, take(arrangement, pairs.world))


@kernel
def _look_up(setting: Setting, pairs: Pairs, cell_at: AnyArray, real: AnyArray) -> tuple[AnyArray, ...]:
    """Both voxels' surfaces, and how often the contact counts: twice within one object."""
    xp = namespace(cell_at)
    voxels, worlds = setting.surface.shape
    code = take(setting.terrain.codes, cell_at)

    def surface(voxel: AnyArray) -> AnyArray:
        simulated = take(setting.surface.ravel(), voxel * worlds + pairs.world)
        return xp.where(voxel < voxels, simulated, code >> SURFACE_SHIFT & 15)

    def owner(voxel: AnyArray) -> AnyArray:
        return xp.where(
            voxel < voxels, take(setting.layout.owners, voxel), take(setting.terrain.owners, cell_at)
        )

    weights = real.astype(np.int32) * (1 + (owner(pairs.voxel) == owner(pairs.other)).astype(np.int32))
    return surface(pairs.voxel), surface(pairs.other), weights


def _slot_table(layout: Layout) -> Indices:
    """`[3, 4, voxels + 1]`: the corners, then both ends of each side when it has a link."""
    corners = np.column_stack([layout.corners, layout.num_slots + np.arange(4)])
    shared = np.stack([corners, np.roll(corners, -1, axis=0)])
    shared[:, :, :-1] = layout.shared_sides
    return np.concatenate([corners[None], shared]).astype(np.int32)


@kernel
def _nine_slots(layout: Layout, pairs: Pairs, surface: AnyArray) -> AnyArray:
    xp = namespace(surface)

    def entry(kind: AnyArray, corner: AnyArray, voxel: AnyArray) -> AnyArray:
        return (4 * kind + (corner & 3)) * (layout.num_voxels + 1) + voxel

    entries = [entry(0, pairs.corner, pairs.voxel)]
    for side in (pairs.corner, (pairs.corner + 3) & 3):
        for end in (side >> 1, 1 - (side >> 1)):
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
    setting: Setting, pairs: Pairs, cell_at: AnyArray, slots: AnyArray, simulated: AnyArray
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
    layout: Layout, moving: Moving, world: AnyArray, slots: AnyArray, side: AnyArray, weights: AnyArray
) -> tuple[AnyArray, ...]:
    xp = namespace(slots)
    u = xp.where((slots < layout.num_slots)[None], _gather(moving.u, world, slots), 0)
    return u, take(moving.friction, world), xp.where(side == NO_SIDE, 0, weights).astype(u.dtype)


@kernel
def _flattened(like: AnyArray, world: AnyArray, slots: AnyArray, forces: AnyArray) -> Pair:
    """Pair by pair, so that the order of a world's sums does not depend on where a chunk ends."""
    xp = namespace(slots)
    simulated = slots < len(like)
    places = xp.where(simulated, slots, 0) * like.shape[1] + world[None]
    return xp.where(simulated[None], forces, 0).T.ravel(), xp.stack([places, places + like.size]).T.ravel()
