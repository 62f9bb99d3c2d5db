"""Converts between worlds and drawings, the form in which the page edits them.

A drawing holds all that a file does, but may break the format's rules. Its cells are `[x, y, type]`, so that
resizing renumbers nothing. Adjacent cells of an object are linked, and only the exceptions are listed, each
as `[x, y, x, y]`: `cuts` are adjacent cells with no link, and `bridges` are links between any others.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from voxgym.designer.evogym_order import evogym_order
from voxgym.worlds import Entity, EvoWorld, WorldError, WorldObject, fields
from voxgym.worlds.cells import MAX_CELL_TYPE
from voxgym.worlds.entity import WALL
from voxgym.worlds.limits import MAX_SIDE
from voxgym.worlds.world_object import Ints, adjacent_links

Drawing = Mapping[str, Any]

GRIDWORLD, VOXEL = "gridworld", "voxel"


def to_drawing(world: EvoWorld) -> Drawing:
    return {
        "family": GRIDWORLD if world.is_gridworld else VOXEL,
        "width": world.grid_width,
        "height": world.grid_height,
        "objects": [draw_object(obj) for obj in world.objects.values()],
        "task": None if world.task is None else world.task.to_dict(),
        "metadata": world.metadata,
        "extras": world.extras,
    }


def draw_object(obj: WorldObject) -> Drawing:
    return {
        "name": obj.name,
        "cells": np.column_stack([obj.positions, obj.types]).tolist(),
        "cuts": obj.positions[cut_links(obj)].reshape(-1, 4).tolist(),
        "bridges": obj.positions[_without(obj.links, adjacent_links(obj.positions))].reshape(-1, 4).tolist(),
        "entity": None if obj.entity is None else obj.entity.to_dict(),
        "extras": obj.extras,
    }


def cut_links(obj: WorldObject) -> Ints:
    """The pairs of rows of `obj.positions` that are adjacent but not linked."""
    return _without(adjacent_links(obj.positions), obj.links)


def to_world(value: Any) -> EvoWorld:
    """The world that a drawing shows. A voxel world's objects are put in an order that EvoGym accepts.

    Raises:
        ValueError: if it breaks a rule of its family.
    """
    drawing = fields.record(value, "the drawing", ("family", "width", "height", "objects"))
    family = fields.word(drawing["family"], "family", (GRIDWORLD, VOXEL))
    world = EvoWorld()
    world.resize(drawing["width"], drawing["height"])
    if not isinstance(drawing["objects"], list):
        raise fields.refusal("objects", "a list", drawing["objects"])
    objects = [read_object(obj, family) for obj in drawing["objects"]]
    if family == VOXEL:
        with suppress(WorldError):  # The verdict says that there is none.
            objects = evogym_order(objects)
    for obj in objects:
        world.add_object(obj)
    world.task = drawing.get("task")
    world.metadata = fields.json_copy(drawing.get("metadata"), "metadata")
    world.extras = _extras(drawing)
    if family == GRIDWORLD:
        # Bare walls would pass as a voxel world.
        world.check_gridworld()
    else:
        world.check()
    return world


def read_object(value: Any, family: str) -> WorldObject:
    drawn = fields.record(value, "the object", ("name", "cells"))
    with fields.located(fields.object_label(drawn["name"])):
        cells = _table(drawn["cells"], "cells", columns=3)
        positions, types = cells[:, :2], cells[:, 2]
        entity = None if drawn.get("entity") is None else Entity.of(drawn["entity"])
        if family == GRIDWORLD:
            types[:] = (entity or WALL).cell_type
        fields.integers(types.tolist(), "types", 1, MAX_CELL_TYPE)
        rows = {(x, y): row for row, (x, y) in enumerate(positions.tolist())}
        if len(rows) < len(cells):
            raise ValueError("cells must be unique")
        cuts, bridges = (_links(drawn.get(key, []), key, rows) for key in ("cuts", "bridges"))
        links = np.concatenate([_without(adjacent_links(positions), cuts), bridges])
        return WorldObject(drawn["name"], positions, types, links, entity, _extras(drawn))


def _extras(record: Drawing) -> dict[str, Any]:
    return fields.unknown_keys(fields.record(record.get("extras", {}), "extras"), "extras")


def _table(value: Any, field: str, columns: int) -> Ints:
    if not isinstance(value, list) or any(type(row) is not list or len(row) != columns for row in value):
        raise fields.refusal(field, f"a list of rows of {columns} integers", value)
    numbers = fields.integers([number for row in value for number in row], field, 0, MAX_SIDE - 1)
    return np.array(numbers, np.int64).reshape(-1, columns)


def _links(value: Any, field: str, rows: Mapping[tuple[int, int], int]) -> Ints:
    ends = [(x, y) for x, y in _table(value, field, columns=4).reshape(-1, 2).tolist()]
    if not rows.keys() >= set(ends):
        raise fields.refusal(field, "between cells of this object", value)
    return np.array([rows[end] for end in ends], np.int64).reshape(-1, 2)


def _without(links: Ints, unwanted: Ints) -> Ints:
    codes, unwanted_codes = (np.sort(pairs, axis=1) @ (MAX_SIDE**2, 1) for pairs in (links, unwanted))
    kept: Ints = links[~np.isin(codes, unwanted_codes)]
    return kept
