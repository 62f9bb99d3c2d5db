"""Ties errors to the objects and cells that they concern, so that an editor can show them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from voxgym.core.errors import WorldError

if TYPE_CHECKING:
    from voxgym.worlds.world_object import WorldObject


def fault(problem: str | ValueError, *objects: WorldObject) -> WorldError:
    """Makes the error for a problem with all cells of some objects."""
    cells = (cell for obj in objects for cell in obj.positions.tolist())
    return WorldError(str(problem), (obj.name for obj in objects), cells)


@contextmanager
def concerning(*objects: WorldObject | str | None) -> Iterator[None]:
    """Ties a `ValueError` raised inside to `objects`, unless it is tied to others already.

    A name stands for an object that is still being read, and None for one that is missing.
    """
    try:
        yield
    except WorldError:
        raise
    except ValueError as error:
        known = fault(error, *(obj for obj in objects if obj is not None and not isinstance(obj, str)))
        names = (obj for obj in objects if isinstance(obj, str))
        raise WorldError(known.problem, (*known.objects, *names), known.cells) from None
