"""Opens a world that is to be played or shown, which is more lenient than `EvoWorld.from_json`."""

import os
import re
from pathlib import Path
from typing import Any

from voxgym.core.files import FilePath
from voxgym.worlds import fields, files
from voxgym.worlds.world import EvoWorld

WorldLike = EvoWorld | FilePath

WORLD_SUFFIXES = (".json", ".txt")
_NOTES = ("readme", "license", "licence", "notice")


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


def with_folders_listed(world: Any) -> Any:
    """A `world` keyword with each folder replaced by its world files; `2.json` precedes `10.json`."""
    if isinstance(world, list | tuple):
        return tuple(one for entry in world for one in (_files_in(entry) if _is_folder(entry) else [entry]))
    return _files_in(world) if _is_folder(world) else world


def _is_folder(source: Any) -> bool:
    # An empty path would stand for the current folder.
    return isinstance(source, str | os.PathLike) and source != "" and Path(source).is_dir()


def _files_in(folder: FilePath) -> tuple[str, ...]:
    def in_natural_order(path: Path) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.casefold()), path.name

    paths = [
        path
        for path in Path(folder).iterdir()
        if path.suffix.lower() in WORLD_SUFFIXES
        and not (path.name.startswith(".") or path.stem.lower() in _NOTES or path.is_dir())
    ]
    if not paths:
        raise ValueError(f"the folder {os.fspath(folder)} holds no {' or '.join(WORLD_SUFFIXES)} file")
    return tuple(map(str, sorted(paths, key=in_natural_order)))


def parse_world(content: bytes, name: str = "", grow: bool = True) -> EvoWorld:
    """Reads the content of the file `name` as `open_world` does. `grow` is as in `EvoWorld.from_json`."""
    if holds_json(content, name):
        return EvoWorld.from_json_dict(files.parse_json(content), grow)

    return EvoWorld.from_ascii(files.decode(content))


def holds_json(content: bytes, name: str = "") -> bool:
    """Whether a file is meant as JSON, by its name or its first character."""
    start = files.decode(content[:4096], errors="replace").lstrip()
    return Path(name).suffix.lower() == ".json" or start.startswith(("{", "["))
