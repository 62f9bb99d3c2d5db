"""An order of objects in which EvoGym opens a file.

EvoGym adds objects in file order, and refuses one whose bounding box holds a cell of an earlier one.
"""

import heapq
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from voxgym.worlds import WorldObject, fields
from voxgym.worlds.faults import fault


def evogym_order(objects: Sequence[WorldObject]) -> list[WorldObject]:
    """Puts each object before those that reach into its box. An order that already does so is kept.

    Raises:
        WorldError: if there is no such order.
    """
    owners = np.full(np.max([(0, 0), *(obj.positions.max(axis=0) for obj in objects)], axis=0) + 1, -1)
    for index, obj in enumerate(objects):
        owners[*obj.positions.T] = index
    sorter = TopologicalSorter[int]()
    for index, obj in enumerate(objects):
        sorter.add(index)
        box = map(slice, obj.positions.min(axis=0), obj.positions.max(axis=0) + 1, strict=True)
        for inner in set(np.unique(owners[*box]).tolist()) - {index, -1}:
            sorter.add(inner, index)
    try:
        sorter.prepare()
    except CycleError as error:
        tangled = [objects[index] for index in sorted(set(error.args[1]))]
        names = " and ".join(fields.shown(obj.name) for obj in tangled)
        raise fault(
            f"EvoGym cannot open this world, since {names} reach into each other's bounding boxes", *tangled
        ) from None
    ordered, ready = [], list[int]()
    while sorter.is_active():
        for index in sorter.get_ready():
            heapq.heappush(ready, index)
        sorter.done(first := heapq.heappop(ready))
        ordered.append(objects[first])
    return ordered
