"""Converts between a world's parts and the plain data of its file, and checks that data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from voxgym.worlds import fields
from voxgym.worlds.cells import MAX_CELL_TYPE
from voxgym.worlds.entity import Entity
from voxgym.worlds.faults import concerning
from voxgym.worlds.limits import MAX_CELLS, MAX_SIDE, check_size
from voxgym.worlds.task import Task
from voxgym.worlds.world_object import Ints, WorldObject

_REQUIRED_WORLD_KEYS = ("grid_width", "grid_height", "objects")
_WORLD_KEYS = (*_REQUIRED_WORLD_KEYS, "task", "metadata")
_REQUIRED_OBJECT_KEYS = ("indices", "types", "neighbors")
_OBJECT_KEYS = (*_REQUIRED_OBJECT_KEYS, "entity")


class WorldParts(NamedTuple):
    """What a file holds. Each part is valid alone, but objects may still overlap."""

    width: int
    height: int
    objects: Sequence[WorldObject]
    task: Task | None = None
    metadata: Any = None
    extras: Mapping[str, Any] = {}


def read_world(value: Any, grow: bool) -> WorldParts:
    """Checks a file's data. With `grow`, a `grid_height` too small for the cells is raised to fit."""
    data = fields.keyed_record(value, "the world", _WORLD_KEYS, _REQUIRED_WORLD_KEYS)
    width = fields.integer(data["grid_width"], "grid_width", 1, MAX_SIDE)
    height = fields.integer(data["grid_height"], "grid_height", 1, MAX_SIDE)
    check_size(width, height)
    objects = [_read_object(*item, width) for item in fields.record(data["objects"], "objects").items()]
    if objects:
        height = _fitting_height(objects, width, height, grow)
    return WorldParts(
        width,
        height,
        objects,
        task=None if data.get("task") is None else Task.of(data["task"]),
        metadata=fields.json_copy(data.get("metadata"), "metadata"),
        extras=_world_extras(data),
    )


def write_world(parts: WorldParts) -> dict[str, Any]:
    """Returns a file's data, with sorted lists and each link stated both ways."""
    data: dict[str, Any] = {
        "grid_width": parts.width,
        "grid_height": parts.height,
        "objects": {obj.name: _write_object(obj, parts.width) for obj in parts.objects},
    }
    if parts.task is not None:
        data["task"] = parts.task.to_dict()
    data |= _world_extras(parts.extras)
    if parts.metadata is not None:
        data["metadata"] = fields.json_copy(parts.metadata, "metadata")
    return data


def _world_extras(data: Mapping[str, Any]) -> dict[str, Any]:
    return fields.unknown_keys(data, "the world", _WORLD_KEYS, _REQUIRED_WORLD_KEYS)


def _object_extras(data: Mapping[str, Any]) -> dict[str, Any]:
    return fields.unknown_keys(data, "an object", _OBJECT_KEYS, _REQUIRED_OBJECT_KEYS)


def _fitting_height(objects: Sequence[WorldObject], width: int, height: int, grow: bool) -> int:
    highest = max(objects, key=lambda obj: obj.positions[-1, 1])
    x, y = highest.positions[-1].tolist()
    if y < height:
        return height
    outside = f"indices holds {y * width + x}, outside the {width} x {height} grid"
    with fields.located(f"{fields.object_label(highest.name)}: {outside}"), concerning(highest):
        check_size(width, y + 1)
        if not grow:
            raise ValueError(
                f"grid_height must be at least {y + 1}; "
                "repair it with from_json(path, grow=True) or `voxgym check --fix`"
            )
    return int(y) + 1


def _read_object(name: str, value: Any, width: int) -> WorldObject:
    with fields.located(fields.object_label(name)), concerning(name):
        data = fields.keyed_record(value, "its record", _OBJECT_KEYS, _REQUIRED_OBJECT_KEYS)
        indices = fields.integers(data["indices"], "indices", 0, MAX_CELLS - 1)
        types = fields.integers(data["types"], "types", 0, MAX_CELL_TYPE)
        if len(indices) != len(types):
            raise ValueError(f"indices and types must have equal length, not {len(indices)} and {len(types)}")
        rows = {index: row for row, index in enumerate(indices)}
        if len(rows) != len(indices):
            raise ValueError(
                f"indices must be unique, but {Counter(indices).most_common(1)[0][0]} is repeated"
            )
        positions = np.empty((len(indices), 2), np.int64)
        positions[:, 1], positions[:, 0] = np.divmod(np.array(indices, np.int64), width)
        return WorldObject(
            name,
            positions,
            np.array(types, np.int64),
            _read_links(fields.record(data["neighbors"], "neighbors"), rows),
            entity=None if data.get("entity") is None else Entity.of(data["entity"]),
            extras=_object_extras(data),
        )


def _read_links(neighbors: Mapping[str, Any], rows: Mapping[int, int]) -> Ints:
    """Returns the `[k, 2]` pairs of rows that `neighbors` states, where `rows` maps indices to rows.

    Lists are checked all at once, since a world can hold millions; one by one only to word an error.
    """
    lists: list[Any] = list(map(neighbors.get, map(str, rows)))
    if len(neighbors) != len(rows) or not set(map(type, lists)) <= {list}:
        _check_each_list(neighbors, rows)
    ends = list(chain.from_iterable(lists))
    if not (fields.all_integers(ends) and all(map(rows.__contains__, ends))):
        _check_each_list(neighbors, rows)
    links = np.empty((len(ends), 2), np.int64)
    if ends:
        links[:, 0] = np.repeat(np.arange(len(lists)), list(map(len, lists)))
        links[:, 1] = list(map(rows.__getitem__, ends))
    return links


def _check_each_list(neighbors: Mapping[str, Any], rows: Mapping[int, int]) -> None:
    keys = dict.fromkeys(map(str, rows))
    for key in keys:
        if key not in neighbors:
            raise ValueError(
                f'neighbors has no key "{key}"; each index needs one, if only with an empty list'
            )
    for key, ends in neighbors.items():
        if key not in keys:
            raise fields.refusal("each key of neighbors", "one of this object's indices", key)
        for end in fields.integers(ends, f'neighbors["{key}"]', 0, MAX_CELLS - 1):
            if end not in rows:
                raise fields.refusal(f'each value of neighbors["{key}"]', "one of this object's indices", end)


def _write_object(obj: WorldObject, width: int) -> dict[str, Any]:
    indices = obj.positions[:, 1] * width + obj.positions[:, 0]
    low, high = obj.links.T
    # Links are sorted, so a stable sort by start leaves each cell's lower, then higher, neighbours in order.
    starts, ends = np.concatenate([high[low != high], low]), np.concatenate([low[low != high], high])
    order = np.argsort(starts, kind="stable")
    neighbors = indices[ends[order]].tolist()
    spans = pairwise(np.searchsorted(starts[order], np.arange(len(indices) + 1)).tolist())
    data: dict[str, Any] = {"indices": indices.tolist(), "types": obj.types.tolist()}
    data["neighbors"] = {
        str(index): neighbors[start:stop] for index, (start, stop) in zip(data["indices"], spans, strict=True)
    }
    if obj.entity is not None:
        data["entity"] = obj.entity.to_dict()
    return data | _object_extras(obj.extras)
