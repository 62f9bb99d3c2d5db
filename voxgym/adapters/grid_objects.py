"""MiniGrid's objects for cells, and cells for its objects."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from voxgym.adapters.minigrid import check_standard_object
from voxgym.core import checks
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.kinds import Kind, Kinds
from voxgym.extras import needs_extra
from voxgym.worlds import COLORS

_ORIGIN = "_voxgym_origin"


class Origin(NamedTuple):
    """What the task knows of an object, and MiniGrid's attributes do not tell. Copies of it keep this."""

    byte: int  # its look, and whether it is a target
    marks: int = 0
    landmark: int | None = None  # its index among the state's


@dataclass(eq=False)
class NewObject:
    """A thing of one of the task's own kinds, read as MiniGrid's `WorldObj` is."""

    kind: Kind
    channels: tuple[int, ...]
    contains = None
    init_pos = cur_pos = None

    @property
    def type(self) -> str:
        return self.kind.name

    @property
    def color(self) -> str:
        return self.kind.color

    def encode(self) -> tuple[int, ...]:
        return self.channels

    def can_overlap(self) -> bool:
        return self.kind.walkable

    def can_pickup(self) -> bool:
        return self.kind.carriable

    def see_behind(self) -> bool:
        return not self.kind.opaque


def object_for(code: int, kinds: Kinds, marks: int = 0, landmark: int | None = None) -> Any:
    """A new object for a cell without its marks, or None for an empty one."""
    if cells.kind_of(code) in (cells.UNSEEN, cells.EMPTY):
        return None
    channels = kinds.channels[code & 0xFF].tolist()
    thing: Any
    if kind := kinds.find(code):
        thing = NewObject(kind, tuple(channels))
    else:
        thing = _world_object().decode(*channels)
        thing.color = COLORS[cells.color_of(code)]  # MiniGrid decodes all lava as red.
        thing.contains = object_for(code >> cells.CELL_BITS, kinds)
    setattr(thing, _ORIGIN, Origin(code & 0xFF, marks, landmark))
    return thing


def origin_of(thing: Any) -> Origin | None:
    """None for an object that the user made."""
    return getattr(thing, _ORIGIN, None)


def check_object(thing: Any) -> None:
    """Raises `ValueError` unless the engine can play the object as MiniGrid would."""
    if isinstance(thing, NewObject):
        return
    if not isinstance(thing, _world_object()):
        raise checks.refusal("a cell", "None or one of MiniGrid's objects", thing)
    check_standard_object(thing)


@cache
def looks_by_channels(kinds: Kinds) -> dict[tuple[int, ...], int]:
    """The look of an object, by what its `encode` gives."""
    looks = (look for look in range(cells.TARGET) if cells.is_valid(look, kinds.cells))
    return {tuple(kinds.channels[look].tolist()): look for look in looks}


@cache
def _world_object() -> Any:
    with needs_extra("minigrid"):
        from minigrid.core.world_object import WorldObj

    return WorldObj
