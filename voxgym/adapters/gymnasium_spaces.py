"""Gymnasium's spaces for ours, and the values that belong in them."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from voxgym.adapters.text_space import TextSpace
from voxgym.envs import spaces
from voxgym.worlds import fields

_MOST_DECODED_AFRESH = 128

Converter = Callable[[Any], Any]
"""From host arrays to a value of the space that shares no memory with them."""


def to_gymnasium(space: spaces.Space) -> gymnasium.Space[Any]:
    match space:
        case spaces.Discrete():
            return gymnasium.spaces.Discrete(space.n)
        case spaces.Tokens():
            return TextSpace(space)
        case spaces.Box():
            return gymnasium.spaces.Box(space.low, space.high, space.shape, space.dtype)
        case spaces.Dict():
            return gymnasium.spaces.Dict({name: to_gymnasium(part) for name, part in space.spaces.items()})


def converter(space: spaces.Space, *, batched: bool) -> Converter:
    match space:
        case spaces.Discrete():
            return (lambda values: values.astype(np.int64)) if batched else int
        case spaces.Tokens():
            return _BatchDecoder(space) if batched else space.decode
        case spaces.Box():
            return np.ndarray.copy
        case spaces.Dict():
            parts = [(name, converter(part, batched=batched)) for name, part in space.spaces.items()]
            return lambda values: {name: convert(values[name]) for name, convert in parts}


def unbatched(space: spaces.Space, batch: Any, indices: NDArray[np.intp]) -> Iterable[Any]:
    """Some members of a batch, each as a single env would give it."""
    match space:
        case spaces.Discrete():
            return list(batch[indices].tolist())
        case spaces.Tokens():
            return map(space.decode, batch[indices])
        case spaces.Box():
            return list(batch[indices])
        case spaces.Dict():
            parts = (unbatched(part, batch[name], indices) for name, part in space.spaces.items())
            return (dict(zip(space.spaces, one, strict=True)) for one in zip(*parts, strict=True))


def checked_actions(
    space: spaces.Discrete | spaces.Box, actions: Any, batch: Sequence[int], names: Sequence[str]
) -> NDArray[Any]:
    """The actions as an array. A discrete one may be one of `names`, and a continuous one out of bounds."""
    values = spaces.shaped_action(np.asarray(actions), (*batch, *space.shape))
    if isinstance(space, spaces.Discrete):
        if names and values.dtype.kind in "UO":
            # As objects, the numbers among names stay numbers.
            numbers = [_action_number(action, names) for action in np.array(actions, object).ravel().tolist()]
            values = np.reshape(numbers, values.shape)
        if values.dtype.kind not in "iu":
            raise ValueError(f"the action must be an integer from 0 to {space.n - 1}, not a {values.dtype}")
        # Unsigned, a negative number is too large.
        if np.count_nonzero(wrong := values.astype(np.uint64) >= space.n):
            fields.integer(int(values[wrong][0]), "the action", 0, space.n - 1)
    elif values.dtype.kind not in "iuf" or not np.isfinite(values).all():
        raise fields.refusal("the action", "finite numbers", actions)
    return values


def _action_number(action: Any, names: Sequence[str]) -> Any:
    """Letter case and spacing do not matter, since a language model's replies vary in them."""
    if not isinstance(action, str):
        return action
    words = [name.lower() for name in names]
    return words.index(fields.word(" ".join(action.split()), "the action", words))


class _BatchDecoder:
    """Decodes a batch of texts, and remembers them, since few change from one step to the next."""

    def __init__(self, space: spaces.Tokens) -> None:
        self._decode = lru_cache(4096)(lambda row: space.decode(np.frombuffer(row, space.dtype)))
        self._row = np.dtype((np.void, space.shape[0] * np.dtype(space.dtype).itemsize))
        self._content = b""
        self._texts: tuple[str, ...] = ()

    def __call__(self, tokens: NDArray[Any]) -> tuple[str, ...]:
        content = tokens.tobytes()
        if content != self._content:
            rows = np.frombuffer(content, self._row)
            if len(rows) <= _MOST_DECODED_AFRESH or not self._texts:
                self._texts = tuple(map(self._decode, rows.tolist()))
            else:
                differs = tokens.ravel() != np.frombuffer(self._content, tokens.dtype)
                changed = np.bincount(differs.nonzero()[0] // tokens.shape[1]).nonzero()[0]
                texts = list(self._texts)
                for index, text in zip(
                    changed.tolist(), map(self._decode, rows[changed].tolist()), strict=True
                ):
                    texts[index] = text
                self._texts = tuple(texts)
            self._content = content
        return self._texts
