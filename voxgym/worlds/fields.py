"""Checks of single values. Each returns the clean value, or raises a one-line `ValueError`."""

import math
import re
import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from voxgym.worlds.limits import MAX_JSON_DEPTH
from voxgym.worlds.spelling import likely_key, meant_key

_ABBREVIATOR = reprlib.Repr()
_ABBREVIATOR.maxlevel = 2
_ABBREVIATOR.maxstring = 80
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class RepeatedKey(dict[str, Any]):
    """A parsed JSON object that held `key` twice. It is refused later, where its place is known."""

    key: str


def shown(value: object) -> str:
    """Quotes a user's value in a message: short, and on one line."""
    return _ABBREVIATOR.repr(value).replace("\n", " ")


def refusal(field: str, accepted: str, value: object) -> ValueError:
    """Makes the error for a field that holds something it does not accept."""
    return ValueError(f"{field} must be {accepted}, not {shown(value)}")


@contextmanager
def located(place: str | None) -> Iterator[None]:
    """Starts the message of a `ValueError` raised inside with `place`, if there is one."""
    try:
        yield
    except ValueError as error:
        if place is None:
            raise
        raise ValueError(f"{place}: {error}") from None


def object_label(name: object) -> str:
    """Names an object in a message."""
    return f"object {shown(name)}"


def _is_integer_type(kind: type) -> bool:
    return kind is int or (kind is not bool and issubclass(kind, Integral))


def integer(value: Any, field: str, low: int, high: int) -> int:
    """Accepts an integer from `low` to `high`, inclusive. Booleans and floats are not integers."""
    if not _is_integer_type(type(value)) or not low <= value <= high:
        raise refusal(field, f"an integer from {low} to {high}", value)
    return int(value)


def format_version(value: Any, newest: int) -> int:
    """Accepts the version of a stored file that this release can read."""
    if (version := integer(value, "version", 1, 2**31)) > newest:
        raise ValueError(
            f"its format version is {version}, and this voxgym reads up to {newest}; upgrade voxgym"
        )
    return version


def flag(value: Any, field: str) -> bool:
    """Accepts true or false, and nothing that merely counts as one."""
    if not isinstance(value, bool):
        raise refusal(field, "true or false", value)
    return value


def all_integers(values: Sequence[Any]) -> bool:
    """Tells whether `values` are all integers, without a Python step per value."""
    return all(map(_is_integer_type, set(map(type, values))))


def integers(values: Any, field: str, low: int, high: int) -> Sequence[int]:
    """Accepts a list of integers from `low` to `high`, inclusive."""
    if not isinstance(values, list | tuple):
        raise refusal(field, "a list of integers", values)
    if values and not (all_integers(values) and low <= min(values) and max(values) <= high):
        for at, value in enumerate(values):
            integer(value, f"{field}[{at}]", low, high)
    return values


def text(value: Any, field: str) -> str:
    """Accepts a string that can be encoded; JSON's escapes can spell ones that cannot."""
    if not isinstance(value, str) or _SURROGATE.search(value):
        raise refusal(field, "a string of Unicode text", value)
    return str(value)


def word(value: Any, field: str, accepted: Collection[str]) -> str:
    """Accepts one of the `accepted` words in any letter case, and returns it in lower case."""
    if not isinstance(value, str) or value.lower() not in accepted:
        raise refusal(field, f"one of {', '.join(accepted)}", value)
    return value.lower()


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
