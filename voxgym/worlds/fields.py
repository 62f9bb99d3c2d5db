"""Checks of the fields of a world file: those of `core.checks`, and those of JSON objects."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from voxgym.core.checks import (
    all_integers,
    flag,
    format_version,
    integer,
    integers,
    located,
    refusal,
    shown,
    text,
    word,
)
from voxgym.worlds.limits import MAX_JSON_DEPTH
from voxgym.worlds.spelling import likely_key, meant_key

__all__ = [
    "RepeatedKey",
    "all_integers",
    "flag",
    "format_version",
    "integer",
    "integers",
    "json_copy",
    "keyed_record",
    "located",
    "object_label",
    "record",
    "refusal",
    "shown",
    "text",
    "unknown_keys",
    "word",
]


class RepeatedKey(dict[str, Any]):
    """A parsed JSON object that held `key` twice. It is refused later, where its place is known."""

    key: str


def object_label(name: object) -> str:
    """Names an object in a message."""
    return f"object {shown(name)}"


def record(value: Any, field: str, required: Sequence[str] = ()) -> Mapping[str, Any]:
    """Accepts a JSON object that holds each `required` key, and no key twice."""
    if not isinstance(value, Mapping):
        raise refusal(field, "a JSON object", value)
    if isinstance(value, RepeatedKey):
        raise ValueError(f"{field} holds {shown(value.key)} twice; each name may be used once")
    for key in required:
        if key not in value:
            raise ValueError(f"{field} has no {key}; it needs {', '.join(required)}")
    return value


def json_copy(value: Any, field: str, depth: int = 0) -> Any:
    """Accepts any value that JSON can hold, and returns a copy that shares nothing with it."""
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if depth == MAX_JSON_DEPTH:
        raise ValueError(f"{field} is nested too deeply; at most {MAX_JSON_DEPTH} levels are accepted")
    if isinstance(value, list | tuple):
        return [json_copy(item, field, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {
            text(key, f"a key in {field}"): json_copy(item, field, depth + 1)
            for key, item in record(value, field).items()
        }
    raise refusal(field, "JSON data with finite numbers", value)


def keyed_record(
    value: Any, field: str, known: tuple[str, ...], required: Sequence[str] = ()
) -> Mapping[str, Any]:
    """Accepts a `record` whose `known` keys may be spelled in other ways, and spells them as `known` does.

    A key that nearly is a known one is refused, since ignoring it would play that key's default.
    """
    data = record(value, field)
    if others := [text(key, f"a key of {field}") for key in data if key not in known]:
        names = {key: meant_key(key, known) or key for key in others}
        spellings: dict[str, str] = {}
        for key in data:
            if (first := spellings.setdefault(names.get(key, key), key)) != key:
                raise ValueError(f"{field} holds both {shown(first)} and {shown(key)}; keep one of them")
        data = {name: data[key] for name, key in spellings.items()}
        _refuse_near_misses(data, field, known, [key for key in required if key in data])
    return record(data, field, required)


def unknown_keys(
    data: Mapping[str, Any], field: str, known: tuple[str, ...] = (), required: Sequence[str] = ()
) -> dict[str, Any]:
    """Copies the keys of `data` that the format gives no meaning to, so that they can be saved again.

    It refuses those that `keyed_record` would read as something else, or refuse, in the saved file.
    """
    others = {text(key, f"a key of {field}"): value for key, value in data.items() if key not in known}
    _refuse_near_misses(others, field, known, required)
    return {key: json_copy(value, f"{shown(key)} in {field}") for key, value in others.items()}


def _refuse_near_misses(
    keys: Iterable[str], field: str, known: tuple[str, ...], present: Collection[str]
) -> None:
    """A key that is both required and `present` has no default, so what only resembles it does no harm."""
    for key in keys:
        if key in known:
            continue
        meant = meant_key(key, known)
        if (likely := meant or likely_key(key, known)) and (meant or likely not in present):
            raise ValueError(
                f"{field} has the unknown key {shown(key)}; did you mean {likely!r}? "
                f"To keep it as a note, name it {shown('_' + key)}"
            )
