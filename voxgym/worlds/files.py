"""Reads and writes the text of a world file."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voxgym.core.files import FilePath, replace_file
from voxgym.worlds.fields import RepeatedKey
from voxgym.worlds.limits import MAX_FILE_BYTES, MAX_JSON_DEPTH


def load_json(path: FilePath) -> Any:
    """Reads a file within the size limit, and parses it with `parse_json`."""
    return parse_json(read_limited(path))


def read_limited(path: FilePath) -> bytes:
    """Reads a file, or refuses one past the size limit."""
    content = bytearray()
    with Path(path).open("rb") as file:
        _check_file_size(os.fstat(file.fileno()).st_size)
        # A pipe states no size.
        while chunk := file.read(2**20):
            content += chunk
            _check_file_size(len(content))
    return bytes(content)


def decode(content: bytes, errors: str = "strict") -> str:
    """Decodes the encodings that JSON may have, without any byte-order mark."""
    try:
        return content.decode(json.detect_encoding(content), errors)
    except UnicodeDecodeError as error:
        raise ValueError(f"it is not text in UTF-8, UTF-16 or UTF-32: {error}") from None


def parse_json(content: bytes) -> Any:
    """Parses UTF-8, UTF-16 or UTF-32. An object that repeats a key comes back as a `RepeatedKey`."""
    try:
        return json.loads(content, object_pairs_hook=_dict_of_pairs)
    except RecursionError:
        raise ValueError(
            f"the JSON is nested too deeply; at most {MAX_JSON_DEPTH} levels are accepted"
        ) from None
    except ValueError as error:
        raise ValueError(f"not valid JSON: {error}") from None


def save_json(data: Mapping[str, Any], path: FilePath) -> None:
    """Writes a world's data with one line per object. The file is replaced whole or not at all."""
    content = json_text(data).encode()
    _check_file_size(len(content))
    replace_file(path, content)


def _check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(f"the file is past the size limit of {MAX_FILE_BYTES // 2**20} MiB")


def _dict_of_pairs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) == len(pairs):
        return data
    repeated = RepeatedKey(data)
    repeated.key = Counter(key for key, _ in pairs).most_common(1)[0][0]
    return repeated


def json_text(data: Mapping[str, Any]) -> str:
    """The text of a world's file, with one line per object."""

    def block(lines: Mapping[str, str], indent: str) -> str:
        body = ",".join(f"\n{indent}  {json.dumps(key)}: {line}" for key, line in lines.items())
        return f"{{{body}\n{indent}}}"

    objects = block({name: json.dumps(record) for name, record in data["objects"].items()}, "  ")
    return block({key: objects if key == "objects" else json.dumps(data[key]) for key in data}, "") + "\n"
