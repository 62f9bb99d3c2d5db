"""Opens a world that is to be played or shown, which is more lenient than `EvoWorld.from_json`."""

import os
from pathlib import Path
from typing import Any

from voxgym.core.files import FilePath
from voxgym.worlds import fields, files
from voxgym.worlds.world import EvoWorld

WorldLike = EvoWorld | FilePath


def open_world(source: Any) -> EvoWorld:
    """Returns a world that the caller may edit, from an `EvoWorld`, a world file or a file with a map.

    A `grid_height` that is too small is raised to fit, since that changes no cell.

    Raises:
        ValueError: `source` is none of these, or is not a valid world. The message names the file.
        OSError: The file cannot be read.
    """
    if isinstance(source, EvoWorld):
        return source.copy()
    if not isinstance(source, str | os.PathLike):
        raise fields.refusal("world", "an EvoWorld or the path of a world file or a map", source)
    if "\n" in (name := os.fspath(source)):
        raise ValueError("world must be a path; give the text of a map to EvoWorld.from_ascii")
    with fields.located(name):
        world = parse_world(files.read_limited(name), name)
    world.source = name
    return world


def parse_world(content: bytes, name: str = "", grow: bool = True) -> EvoWorld:
    """Reads the content of the file `name` as `open_world` does. `grow` is as in `EvoWorld.from_json`."""
    if holds_json(content, name):
        return EvoWorld.from_json_dict(files.parse_json(content), grow)

    return EvoWorld.from_ascii(files.decode(content))


def holds_json(content: bytes, name: str = "") -> bool:
    """Whether a file is meant as JSON, by its name or its first character."""
    start = files.decode(content[:4096], errors="replace").lstrip()
    return Path(name).suffix.lower() == ".json" or start.startswith(("{", "["))
