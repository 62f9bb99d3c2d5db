"""Finds the cells that an error is about. The rules and their messages are the package's own."""

from collections import Counter
from typing import Any

from voxgym.designer.drawings import Drawing, cells_of, filled_objects
from voxgym.worlds import fields


def cells_concerned(message: str, drawing: Drawing) -> list[tuple[int, int]]:
    """The cells of the objects that the message names; of objects that overlap, just those they share."""
    named = [obj for obj in filled_objects(drawing) if _names(message, obj["name"], drawing.get("task"))]
    counts = Counter((x, y) for obj in named for x, y, _ in cells_of(obj).tolist())
    return [cell for cell, count in counts.items() if count > 1] or list(counts)


def _names(message: str, name: str, task: Any) -> bool:
    if fields.object_label(name) in message:
        return True
    # An error in the task names a field, and the field names the objects.
    return any(
        f"task.{key}" in message and (name in value if isinstance(value, list) else name == value)
        for key, value in fields.record(task or {}, "task").items()
    )
