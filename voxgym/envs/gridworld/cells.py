"""A cell is one byte: its kind in bits 0-3, its colour in bits 4-6, and a mark on the task's target.

A box keeps its content in the bytes above its own, so a world with full boxes has wider cells, and
opening a box is a shift. These functions take Python integers and arrays alike.
"""

from typing import Any, TypeVar

import numpy as np
from jax import Array

from voxgym.worlds import COLORS, DIRECTIONS, Entity

Cells = TypeVar("Cells", int, Array)
Cell = int | Array

# MiniGrid's object indices, then the two kinds that its images tell from an open door by a state.
UNSEEN, EMPTY, WALL, FLOOR, OPEN_DOOR, KEY, BALL, BOX, GOAL, LAVA, AGENT, CLOSED_DOOR, LOCKED_DOOR = range(13)
RED, GREEN, BLUE, PURPLE, YELLOW, GREY = range(6)

RANDOM = 7
"""In place of a colour, or of the agent's direction: drawn at each reset."""

TARGET = 0x80
KIND_BITS = 0x0F
CELL_BITS = 8

_DOORS = {"open": OPEN_DOOR, "closed": CLOSED_DOOR, "locked": LOCKED_DOOR}
_KINDS = {
    "wall": WALL,
    "floor": FLOOR,
    "key": KEY,
    "ball": BALL,
    "box": BOX,
    "goal": GOAL,
    "lava": LAVA,
    "agent": AGENT,
}


def cell(kind: Cell, color: Cell = RED) -> Any:
    return kind | color << 4


def kind_of(cells: Cells) -> Cells:
    return cells & KIND_BITS


def color_of(cells: Cells) -> Cells:
    return cells >> 4 & 7


def with_kind(cells: Array, kind: int) -> Array:
    return cells >> 4 << 4 | kind


def is_target(cells: Array) -> Array:
    return cells & TARGET != 0


def is_any(cells: Array, *kinds: int) -> Array:
    """Whether each cell is of one of the kinds."""
    kind = kind_of(cells)
    found = kind == kinds[0]
    for other in kinds[1:]:
        found |= kind == other
    return found


def is_walkable(cells: Array) -> Array:
    return is_any(cells, EMPTY, FLOOR, OPEN_DOOR, GOAL, LAVA)


def is_carriable(cells: Array) -> Array:
    return is_any(cells, KEY, BALL, BOX)


def is_opaque(cells: Array) -> Array:
    return is_any(cells, WALL, CLOSED_DOOR, LOCKED_DOOR)


GREY_WALL: int = cell(WALL, GREY)
GREEN_GOAL: int = cell(GOAL, GREEN) | TARGET


def encode_entity(entity: Entity) -> int:
    """The cell for an entity of a world file. The agent has its direction in place of a colour."""
    kind = _DOORS[entity.state] if entity.state else _KINDS[entity.kind]
    word, words = (entity.direction, DIRECTIONS) if entity.direction else (entity.color, COLORS)
    content = encode_entity(entity.contains) if entity.contains else 0
    return int(cell(kind, RANDOM if word == "random" else words.index(word))) | content << CELL_BITS


def _minigrid_channels(byte: int) -> tuple[int, int, int]:
    kind, color = kind_of(byte), color_of(byte)
    if kind == AGENT:
        return AGENT, RED, color
    if kind in _DOORS.values():
        return OPEN_DOOR, color, list(_DOORS.values()).index(kind)
    return kind, color, 0


CHANNELS = np.array([_minigrid_channels(byte) for byte in range(1 << CELL_BITS)], np.uint8)
"""MiniGrid's `(object, colour, state)` for each byte."""
