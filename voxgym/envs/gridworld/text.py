"""A level as text for a terminal."""

from functools import cache

import click

from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.descriptions import name_of
from voxgym.envs.gridworld.export import Snapshot
from voxgym.envs.gridworld.kinds import Kinds
from voxgym.worlds import DIRECTIONS, Entity
from voxgym.worlds.ascii_maps import symbol_of

_TERMINAL_COLORS = {"purple": "magenta", "grey": "bright_black"}


def draw(level: Snapshot, mission: str, kinds: Kinds) -> str:
    """The map in the characters of `EvoWorld.from_ascii`, with ANSI colours, and the mission below it."""
    lines = [[_cell(cells.look_of(code), kinds) for code in row] for row in level.cells.tolist()]
    row, col = level.agent_pos
    lines[row][col] = _styled(Entity("agent", direction=DIRECTIONS[level.agent_dir]))
    notes = [mission] if mission else []
    if level.carrying != cells.EMPTY:
        notes.append(f"carrying: {name_of(level.carrying, kinds)}")
    return "\n".join([*map(" ".join, lines), *notes])


@cache
def _cell(code: int, kinds: Kinds) -> str:
    if new := kinds.find(code):
        return _colored(new.symbol or new.name[0], new.color)
    entity = cells.decode_entity(code)
    return _styled(entity) if entity else symbol_of(None)


def _styled(entity: Entity) -> str:
    return _colored(symbol_of(entity), entity.color)


def _colored(symbol: str, color: str) -> str:
    return click.style(symbol, fg=_TERMINAL_COLORS.get(color, color))
