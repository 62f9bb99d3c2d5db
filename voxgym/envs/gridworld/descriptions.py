"""The agent's view in words, as BALROG gives BabyAI-Text's to a language model."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
from jax.typing import ArrayLike
from numpy.typing import NDArray

from voxgym.envs import spaces
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.kinds import Kinds

_CARRYING = "You carry a "
_DISTANCE = re.compile(r"(?: and)? (\d{1,3}) steps? (left|right|forward)")


def description_space(view_size: int, kinds: Kinds) -> spaces.Tokens:
    """The descriptions of a view. Their tokens are the view's cells, flat."""
    return spaces.Tokens(
        0, 255, (view_size**2,), np.uint8, (), _Reader(view_size, kinds), _Writer(view_size, kinds)
    )


def name_of(code: int, kinds: Kinds) -> str:
    """Such as "red ball" or "locked blue door"."""
    return _names(kinds)[cells.look_of(code)]


@cache
def _names(kinds: Kinds) -> dict[int, str]:
    """The name of every look that is an object or a wall."""
    names = {code: f"{kind.color} {kind.name}" for code, kind in kinds.items()}
    for code in filter(cells.is_valid, range(cells.TARGET)):
        if (kind := cells.kind_of(code)) != cells.EMPTY:
            names[code] = "wall" if kind == cells.WALL else cells.name_of(code)
    return names


# These are classes, since Gymnasium pickles a space and compares it with the original.
@dataclass(frozen=True)
class _Writer:
    size: int
    kinds: Kinds

    def __call__(self, tokens: ArrayLike) -> str:
        names, size, middle = _names(self.kinds), self.size, self.size // 2
        looks = cells.look_of(np.asarray(tokens)).tolist()
        things = {
            (at // size - middle, size - 1 - at % size): names[look]
            for at, look in enumerate(looks)
            if look in names
        }
        lines = [_CARRYING + things.pop((0, 0))] if (0, 0) in things else []
        for right, forward in ((0, 1), (-1, 0), (1, 0)):
            ray = ((right * steps, forward * steps) for steps in range(1, size))
            first = next((place for place in ray if place in things), None)
            if first and things[first] == "wall":
                lines.append(_line("wall", *first))
        lines += (_line(name, *place) for place, name in things.items() if name != "wall")
        return "\n".join(lines)


def _line(name: str, right: int, forward: int) -> str:
    parts = ((abs(right), "right" if right > 0 else "left"), (forward, "forward"))
    distances = (f"{steps} step{'s' * (steps > 1)} {way}" for steps, way in parts if steps)
    return f"a {name} {' and '.join(distances)}"


@dataclass(frozen=True)
class _Reader:
    size: int
    kinds: Kinds

    def __call__(self, text: str, length: int) -> NDArray[np.uint8]:
        """A view that has this description, or no tokens if none has."""
        codes = {name: code for code, name in _names(self.kinds).items()}
        view = np.full((self.size, self.size), cells.EMPTY, np.uint8)
        for line in text.splitlines():
            steps = {way: int(count) for count, way in _DISTANCE.findall(line)}
            x = self.size // 2 + steps.get("right", 0) - steps.get("left", 0)
            name = _DISTANCE.sub("", line).removeprefix(_CARRYING).removeprefix("a ")
            # A line that names no thing or no place in view fails the comparison below.
            view[x % self.size, ~steps.get("forward", 0) % self.size] = codes.get(name, cells.EMPTY)
        return view.ravel()[: length if _Writer(self.size, self.kinds)(view.ravel()) == text else 0]
