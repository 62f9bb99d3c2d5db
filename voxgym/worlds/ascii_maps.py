"""Builds a gridworld from a drawn map, and draws any world as text."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from voxgym.worlds import fields
from voxgym.worlds.cells import CELL_NAMES, CONTRACTILE
from voxgym.worlds.entity import WALL, Entity, EntityLike
from voxgym.worlds.map_rows import map_rows
from voxgym.worlds.records import WorldParts
from voxgym.worlds.task import Task, TaskLike
from voxgym.worlds.world_object import WorldObject, adjacent_links

if TYPE_CHECKING:
    from voxgym.worlds.world import EvoWorld

Legend = Mapping[str, EntityLike | None]

DEFAULT_LEGEND: Mapping[str, Entity | None] = MappingProxyType(
    {
        ".": None,
        " ": None,
        "#": WALL,
        ">": Entity("agent", direction="east"),
        "v": Entity("agent", direction="south"),
        "<": Entity("agent", direction="west"),
        "^": Entity("agent", direction="north"),
        "A": Entity("agent", direction="random"),
        "G": Entity("goal"),
        "L": Entity("lava"),
        "F": Entity("floor"),
        "K": Entity("key"),
        "O": Entity("ball"),
        "B": Entity("box"),
        "/": Entity("door", state="open"),
        "D": Entity("door"),
        "X": Entity("door", state="locked"),
    }
)

_ENTITY_SYMBOLS = {
    (entity.kind, entity.state, entity.direction): symbol
    for symbol, entity in DEFAULT_LEGEND.items()
    if entity
}
_VOXEL_SYMBOLS = [
    ".RSHVFC"[value] if value <= CONTRACTILE else "/" if "RIGHT" in name else "\\"
    for value, name in sorted(CELL_NAMES.items())
]
_MAX_LISTED_OBJECTS = 40


def read_map(text: str, legend: Legend | None, task: TaskLike | None) -> WorldParts:
    """Turns each character of a map into one object. `EvoWorld.from_ascii` describes the arguments."""
    rows = map_rows(fields.text(text, "the map"))
    entities = _entities(legend or {})
    cells: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for row, line in enumerate(rows):
        for x, symbol in enumerate(line):
            if symbol not in entities:
                accepted = f"in the legend, {''.join(entities)!r}"
                raise fields.refusal(f"the character in row {row}, column {x} of the map", accepted, symbol)
            if entities[symbol] is not None:
                cells[symbol].append((x, len(rows) - 1 - row))

    drawn = {symbol: entity for symbol in cells if (entity := entities[symbol])}
    kinds = Counter(entity.kind for entity in drawn.values())
    objects = {}
    for symbol, entity in drawn.items():
        name = entity.kind if kinds[entity.kind] == 1 else f"{entity.kind}_{symbol}"
        positions = np.array(cells[symbol])
        types = np.full(len(positions), entity.cell_type)
        links = adjacent_links(positions)
        objects[symbol] = WorldObject(name, positions, types, links, None if entity == WALL else entity)

    task = None if task is None else Task.of(task)
    if task is not None and task.target in objects:
        task = replace(task, target=objects[task.target].name)
    if task is not None and task.landmarks:
        task = replace(task, landmarks=[objects[n].name if n in objects else n for n in task.landmarks])
    return WorldParts(len(rows[0]), len(rows), list(objects.values()), task)


def symbol_of(entity: Entity | None) -> str:
    """Returns the default legend's character for an entity of any colour."""
    return "." if entity is None else _ENTITY_SYMBOLS[entity.kind, entity.state, entity.direction]


def draw(world: EvoWorld) -> str:
    """Returns a heading, the map with its top row first, and a line for each object and the task."""
    is_gridworld = world.is_gridworld
    canvas = np.full((world.grid_height, world.grid_width), ".")
    voxel_symbols = np.array(_VOXEL_SYMBOLS)
    for obj in world.objects.values():
        symbol = symbol_of(obj.entity or WALL)
        canvas[obj.positions[:, 1], obj.positions[:, 0]] = (
            symbol if is_gridworld else voxel_symbols[obj.types]
        )

    lines = [f"{'Gridworld' if is_gridworld else 'Voxel world'}, {world.grid_width} x {world.grid_height}"]
    lines += map("".join, canvas[::-1].tolist())
    lines += map(_describe, islice(world.objects.values(), _MAX_LISTED_OBJECTS))
    if len(world.objects) > _MAX_LISTED_OBJECTS:
        lines.append(f"and {len(world.objects) - _MAX_LISTED_OBJECTS} more")
    if world.task is not None:
        lines.append(f"task: {json.dumps(world.task.to_dict())}")
    return "\n".join(lines)


def _entities(legend: Legend) -> dict[str, Entity | None]:
    entities = dict(DEFAULT_LEGEND)
    for symbol, value in fields.record(legend, "legend").items():
        if not isinstance(symbol, str) or len(symbol) != 1:
            raise fields.refusal("each key of legend", "one character", symbol)
        with fields.located(f"legend[{symbol!r}]"):
            entities[symbol] = None if value is None else Entity.of(value)
    return entities


def _describe(obj: WorldObject) -> str:
    size = "1 cell" if len(obj.types) == 1 else f"{len(obj.types)} cells"
    entity = "" if obj.entity is None else f", {_describe_entity(obj.entity)}"
    return f"{fields.shown(obj.name)}: {size} at {obj.get_pos()}{entity}"


def _describe_entity(entity: Entity) -> str:
    color = "randomly coloured" if entity.color == "random" else entity.color
    words = [entity.state, color, entity.kind]
    if entity.direction is not None:
        words = [entity.kind, "facing", "a random way" if entity.direction == "random" else entity.direction]
    for relation, inner in (("holding", entity.contains or entity.carrying), ("on", entity.on)):
        if inner is not None:
            words.append(f"{relation} ({_describe_entity(inner)})")
    if entity.target:
        words.append("[target]")
    if entity.region is not None:
        words.append(f"placed in {list(entity.region)}")
    return " ".join(filter(None, words))
