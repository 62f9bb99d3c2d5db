"""The order in which entities with a region are placed, and the proof that each finds a cell.

At a reset, entities without a region are laid first. The cells listed for the others are only where an
editor draws them. Each such cell is then placed, one after another, on a free cell of its region.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from voxgym.worlds import fields
from voxgym.worlds.entity import Region
from voxgym.worlds.faults import concerning, fault
from voxgym.worlds.limits import MAX_RANDOM_ENTITIES
from voxgym.worlds.world_object import WorldObject

if TYPE_CHECKING:
    from voxgym.worlds.world import EvoWorld


def placement_order(world: EvoWorld) -> list[WorldObject]:
    """Returns the objects that have a region: those with the fewest free cells first, ties in file order."""
    return [obj for obj, _ in _ordered_regions(world, _free_cells(world))]


def check_placement(world: EvoWorld) -> None:
    """Refuses a world in which some sequence of draws, in `placement_order`, runs out of free cells."""
    count = 0
    for obj in world.objects.values():
        if obj.region is None:
            continue
        count += len(obj.types)
        with fields.located(fields.object_label(obj.name)), concerning(obj):
            if obj.region[2] >= world.grid_width or obj.region[3] >= world.grid_height:
                grid = f"inside the grid, [0, 0, {world.grid_width - 1}, {world.grid_height - 1}]"
                raise fields.refusal("entity.region", grid, list(obj.region))
            if count > MAX_RANDOM_ENTITIES:
                raise ValueError(
                    f"entity.region brings the randomly placed entities to {count}; "
                    f"at most {MAX_RANDOM_ENTITIES} are accepted"
                )
    free = _free_cells(world)
    earlier_draws: list[Region] = []
    for obj, region in _ordered_regions(world, free):
        needed, available = len(obj.types), np.count_nonzero(_window(free, region))
        if available < needed + len(earlier_draws):
            taken = _most_cells_taken(free, region, earlier_draws)
            if available - taken < needed:
                rivals = f", of which entities placed before it can take {taken}" if taken else ""
                raise fault(
                    f"{fields.object_label(obj.name)}: entity.region {list(region)} has too few free cells: "
                    f"it needs {needed} and has {available}{rivals}",
                    obj,
                )
        earlier_draws += [region] * needed


def _free_cells(world: EvoWorld) -> NDArray[np.bool_]:
    """Returns the `[y, x]` cells that hold nothing once the entities without a region are laid."""
    free = np.ones((world.grid_height, world.grid_width), bool)
    for obj in world.objects.values():
        if obj.region is None:
            free[obj.positions[:, 1], obj.positions[:, 0]] = False
    return free


def _window(free: NDArray[np.bool_], region: Region) -> NDArray[np.bool_]:
    x_min, y_min, x_max, y_max = region
    return free[y_min : y_max + 1, x_min : x_max + 1]


def _ordered_regions(world: EvoWorld, free: NDArray[np.bool_]) -> list[tuple[WorldObject, Region]]:
    pairs = [(obj, obj.region) for obj in world.objects.values() if obj.region is not None]
    return sorted(pairs, key=lambda pair: int(np.count_nonzero(_window(free, pair[1]))))


def _most_cells_taken(free: NDArray[np.bool_], region: Region, draws: Sequence[Region]) -> int:
    """Returns how many free cells of `region` the `draws` take at worst.

    That is the size of a largest matching of draws to cells, found by augmenting paths. Only regions with
    fewer free cells than `MAX_RANDOM_ENTITIES` get here, so a set of cells fits the bits of a small integer.
    """
    window = _window(free, region)
    y, x = np.divmod(np.flatnonzero(window), window.shape[1])
    x, y = x + region[0], y + region[1]
    options = [
        int.from_bytes(np.packbits((x >= x_min) & (x <= x_max) & (y >= y_min) & (y <= y_max)).tobytes())
        for x_min, y_min, x_max, y_max in draws
    ]
    holders: dict[int, int] = {}
    taken = tried = 0

    def seat(draw: int) -> bool:
        """Finds `draw` a cell, moving other draws aside if need be."""
        nonlocal taken, tried
        while cells := (options[draw] & ~taken) or (options[draw] & ~tried):
            cell = cells & -cells
            tried |= cell
            if not cell & taken or seat(holders[cell]):
                taken |= cell
                holders[cell] = draw
                return True
        return False

    for draw in range(len(draws)):
        # Cells that led nowhere stay dead ends until the matching changes.
        if seat(draw):
            tried = 0
    return len(holders)
