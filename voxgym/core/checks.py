"""Checks of single values. Each returns the clean value, or raises a one-line `ValueError`."""

import re
import reprlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from voxgym.core.errors import WorldError

_ABBREVIATOR = reprlib.Repr()
_ABBREVIATOR.maxlevel = 2
_ABBREVIATOR.maxstring = 80
_SURROGATE = re.compile(r"[\ud800-\udfff]")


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
        if isinstance(error, WorldError):
            raise WorldError(
                f"{place}: {error.problem}", error.objects, error.cells, error.python_hint
            ) from None
        raise ValueError(f"{place}: {error}") from None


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
