"""A level as text for a terminal."""

from functools import cache

import click

from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.export import Snapshot
from voxgym.worlds import DIRECTIONS, Entity
from voxgym.worlds.ascii_maps import symbol_of

_TERMINAL_COLORS = {"purple": "magenta", "grey": "bright_black"}


def draw(level: Snapshot, mission: str) -> str:
    """The map in the characters of `EvoWorld.from_ascii`, with ANSI colours, and the mission below it."""
    lines = [[_cell(code) for code in row] for row in level.cells.tolist()]
    row, col = level.agent_pos
    lines[row][col] = _styled(Entity("agent", direction=DIRECTIONS[level.agent_dir]))
    notes = [mission] if mission else []
    if load := cells.decode_entity(level.carrying):
        notes.append(f"carrying: {load.color} {load.kind}")
    return "\n".join([*map(" ".join, lines), *notes])


@cache
def _cell(code: int) -> str:
    entity = cells.decode_entity(code)
    return _styled(entity) if entity else symbol_of(None)


def _styled(entity: Entity) -> str:
    return click.style(symbol_of(entity), fg=_TERMINAL_COLORS.get(entity.color, entity.color))
