"""A cell is one byte: its kind in bits 0-3, its colour in bits 4-6, and a mark on the task's target.

A box keeps its content in the bytes above its own, so a world with full boxes has wider cells, and
opening a box is a shift. These functions take Python integers and arrays alike.
"""

from typing import Any

import numpy as np
from jax import Array
from numpy.typing import NDArray

from voxgym.worlds import COLORS, DIRECTIONS, DOOR_STATES, Entity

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
_DOOR_STATES = {kind: state for state, kind in _DOORS.items()}
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}


def cell(kind: Cell, color: Cell = RED) -> Any:
    return kind | color << 4


def kind_of[Cells: (int, Array, NDArray[Any])](cells: Cells) -> Cells:
    kinds: Cells = cells & KIND_BITS
    return kinds


def color_of[Cells: (int, Array, NDArray[Any])](cells: Cells) -> Cells:
    colors: Cells = cells >> 4 & 7
    return colors


def with_kind(cells: Array, kind: int) -> Array:
    return cells >> 4 << 4 | kind


def is_target[Arrays: (Array, NDArray[Any])](cells: Arrays) -> Arrays:
    marked: Arrays = cells & TARGET != 0
    return marked


def is_any[Arrays: (Array, NDArray[Any])](cells: Arrays, *kinds: int) -> Arrays:
    """Whether each cell is of one of the kinds."""
    kind = kind_of(cells)
    found: Arrays = kind == kinds[0]
    for other in kinds[1:]:
        found |= kind == other
    return found


def is_walkable[Arrays: (Array, NDArray[Any])](cells: Arrays) -> Arrays:
    return is_any(cells, EMPTY, FLOOR, OPEN_DOOR, GOAL, LAVA)


def is_carriable[Arrays: (Array, NDArray[Any])](cells: Arrays) -> Arrays:
    return is_any(cells, KEY, BALL, BOX)


def is_opaque[Arrays: (Array, NDArray[Any])](cells: Arrays) -> Arrays:
    return is_any(cells, WALL, CLOSED_DOOR, LOCKED_DOOR)


GREY_WALL: int = cell(WALL, GREY)
GREEN_GOAL: int = cell(GOAL, GREEN) | TARGET


def encode_entity(entity: Entity) -> int:
    """The cell for an entity of a world file. The agent has its direction in place of a colour."""
    kind = _DOORS[entity.state] if entity.state else _KINDS[entity.kind]
    word, words = (entity.direction, DIRECTIONS) if entity.direction else (entity.color, COLORS)
    content = encode_entity(entity.contains) if entity.contains else 0
    own = cell(kind, RANDOM if word == "random" else words.index(word)) | TARGET * entity.target
    return int(own) | content << CELL_BITS


def decode_entity(code: int) -> Entity | None:
    """The entity in a cell other than the agent's, or None if it is empty."""
    kind = kind_of(code)
    if kind in (UNSEEN, EMPTY):
        return None
    state = _DOOR_STATES.get(kind)
    name = "door" if state else _KIND_NAMES[kind]
    content = decode_entity(code >> CELL_BITS)
    return Entity(name, COLORS[color_of(code)], state, contains=content, target=bool(code & TARGET) or None)


def is_valid(code: int) -> bool:
    """Whether a number is a cell that a map can hold."""
    kind, content = kind_of(code), code >> CELL_BITS
    known = EMPTY <= kind <= LOCKED_DOOR and kind != AGENT and color_of(code) < len(COLORS)
    return known and (content == 0 or (kind == BOX and is_valid(content)))


def _minigrid_channels(byte: int) -> tuple[int, int, int]:
    kind, color = kind_of(byte), color_of(byte)
    if kind == AGENT:
        return AGENT, RED, color
    if kind in _DOOR_STATES:
        return OPEN_DOOR, color, DOOR_STATES.index(_DOOR_STATES[kind])
    return kind, color, 0


CHANNELS = np.array([_minigrid_channels(byte) for byte in range(1 << CELL_BITS)], np.uint8)
"""MiniGrid's `(object, colour, state)` for each byte."""
