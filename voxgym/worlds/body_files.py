"""Reads a robot's body from a world, a NumPy file or a table of text."""

import csv
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxgym.core.files import FilePath, load_npy, load_npz
from voxgym.worlds import fields, files
from voxgym.worlds.limits import MAX_FILE_BYTES
from voxgym.worlds.playable import parse_world
from voxgym.worlds.world import EvoWorld

_MAX_TABLE_CHARACTERS = 2**22
# A comment, which a spreadsheet's `#N/A` or `#REF!` is not; or the line in which it names its separator.
_REMARK = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*|^sep=.$")
_INNER_BRACKETS = re.compile(r"\[([^\[\]]*)\]")


def load_body(path: FilePath) -> EvoWorld | tuple[NDArray[Any], NDArray[Any] | None]:
    """Returns the world that a file holds, or else its body and any connections, both still unchecked."""
    suffix = Path(path).suffix.lower()
    with fields.located(os.fspath(path)):
        if suffix == ".npz":
            return _named_arrays(load_npz(path, MAX_FILE_BYTES))
        if suffix == ".npy":
            return load_npy(path, MAX_FILE_BYTES), None
        content = files.read_limited(path)
        text = files.decode(content)
        if (start := text.lstrip()[:1]) == "{" or (suffix == ".json" and start != "["):
            return parse_world(content, os.fspath(path))
        if len(text) > _MAX_TABLE_CHARACTERS:
            raise ValueError(f"it is too large for a body, at over {_MAX_TABLE_CHARACTERS} characters")
        return _table(text), None


def _named_arrays(arrays: dict[str, NDArray[Any]]) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """The body and its connections, in that order as Evolution Gym saves them, or under those names."""
    bodies = [name for name in ("body", "arr_0") if name in arrays]
    links = [name for name in ("connections", "arr_1") if name in arrays]
    if not bodies:
        raise fields.refusal("its arrays", "arr_0 and arr_1, or body and connections", list(arrays))
    return arrays[bodies[0]], arrays[links[0]] if links else None


def _table(text: str) -> NDArray[np.float64]:
    """Reads numbers as `numpy.savetxt`, a spreadsheet or `print` writes them, one row on each line."""
    lines = [_REMARK.sub("", line) for line in text.splitlines()]
    unit = "line"
    if (joined := " ".join(lines)).lstrip().startswith("["):
        if joined.count("[") != joined.count("]") or re.search(r"\w", _INNER_BRACKETS.sub("", joined)):
            raise ValueError("its brackets must hold one list of numbers for each row of the body")
        lines, unit = _INNER_BRACKETS.findall(joined), "row"
    rows: list[list[float]] = []
    for number, line in enumerate(lines, 1):
        with fields.located(f"{unit} {number}"):
            if row := _numbers(line):
                rows.append(row)
                if len(row) != len(rows[0]):
                    raise ValueError(
                        f"it has {len(row)} voxels and the first row has {len(rows[0])}; "
                        "rows must be equally long, with 0 for an empty voxel"
                    )
    if not rows:
        raise ValueError("it is empty; a body is rows of voxel types")
    return np.array(rows)


def _numbers(line: str) -> list[float]:
    delimiter = next((mark for mark in ";,\t" if mark in line), " ")
    try:
        cells = next(csv.reader([line.rstrip(f"{delimiter} \t")], delimiter=delimiter, skipinitialspace=True))
        return [float(cell) for cell in cells]
    except ValueError, csv.Error:
        accepted = "numbers between spaces, commas, semicolons or tabs, with 0 for an empty voxel"
        raise fields.refusal("a row of a body", accepted, line) from None
