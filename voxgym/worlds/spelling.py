"""Tells a misspelt key from an unrelated one, so that a slip never plays as a default."""

import re
from collections.abc import Collection
from functools import lru_cache

_OTHER_SPELLINGS = {"colour": "color", "neighbours": "neighbors", "indexes": "indices"}
# Words in their own right, which lie close to a key by chance.
_ORDINARY_WORDS = frozenset(
    (
        *("mask", "talk", "tank", "wind", "find", "king", "stats", "stage", "root", "coal", "goat"),
        *("emission", "omission", "legion", "varying", "container", "minsteps"),
    )
)
_SEPARATORS = re.compile(r"[\s_.-]+")
_LONGEST_KEY = 40


@lru_cache(maxsize=1024)
def meant_key(key: str, known: Collection[str]) -> str | None:
    """The known key that `key` spells in another way, as `Colour` does `color` and `maxSteps` `max_steps`."""
    spelled = _letters(key)
    return None if _is_note(key) else next((name for name in known if _letters(name) == spelled), None)


@lru_cache(maxsize=1024)
def likely_key(key: str, known: Collection[str]) -> str | None:
    """The known key that `key` misses by one slip of the hand, or by two if that key is long."""
    spelled, words = _letters(key), _SEPARATORS.split(key.lower())
    if _is_note(key) or len(key) > _LONGEST_KEY or spelled in _ORDINARY_WORDS:
        return None
    for spelling, name in (*zip(known, known, strict=True), *_OTHER_SPELLINGS.items()):
        letters = spelling.replace("_", "")
        slips = 2 if len(letters) >= 8 else 1 if len(letters) >= 4 else 0
        # A name such as `target_x` is built on a key, and does not try to be it.
        is_compound = len(list(filter(None, words))) > 1 and name in words
        if name in known and not is_compound and _within(spelled, letters, slips):
            return name
    return None


def _is_note(key: str) -> bool:
    """JSON has no comments, so people write `_task` or `//task` to set a key aside."""
    return not key.lstrip()[:1].isalnum()


def _letters(key: str) -> str:
    letters = _SEPARATORS.sub("", key.casefold())
    return _OTHER_SPELLINGS.get(letters, letters)


def _within(first: str, second: str, slips: int) -> bool:
    """Whether so many letters added, dropped, changed or swapped with the next make the two equal."""
    if not slips or abs(len(first) - len(second)) > slips:
        return first == second
    while first and first[:1] == second[:1]:
        first, second = first[1:], second[1:]
    rests = [(first[1:], second), (first, second[1:]), (first[1:], second[1:])]
    if first[:2] == second[:2][::-1]:
        rests.append((first[2:], second[2:]))
    return any(_within(*rest, slips - 1) for rest in rests)
