"""Gymnasium's spaces for ours, and the values that belong in them."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from voxgym.adapters.text_space import TextSpace
from voxgym.envs import spaces
from voxgym.worlds import fields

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
            return (lambda values: np.array(values, np.int64)) if batched else int
        case spaces.Tokens():
            return _BatchDecoder(space.decode) if batched else space.decode
        case spaces.Box():
            return np.array
        case spaces.Dict():
            parts = [(name, converter(part, batched=batched)) for name, part in space.spaces.items()]
            return lambda values: {name: convert(values[name]) for name, convert in parts}


def checked_actions(space: spaces.Discrete | spaces.Box, actions: Any, batch: Sequence[int]) -> NDArray[Any]:
    """The actions as an array of the space's dtype. A continuous one may lie outside the bounds."""
    values, shape = np.asarray(actions), (*batch, *space.shape)
    if values.shape != shape:
        raise ValueError(f"the action must have shape {shape}, not {values.shape}")
    if isinstance(space, spaces.Discrete):
        if values.dtype.kind not in "iu":
            raise ValueError(f"the action must be an integer from 0 to {space.n - 1}, not a {values.dtype}")
        for extreme in (values.min(), values.max()):
            fields.integer(int(extreme), "the action", 0, space.n - 1)
    elif values.dtype.kind not in "iuf" or not np.isfinite(values).all():
        raise fields.refusal("the action", "finite numbers", actions)
    return values.astype(space.dtype, copy=False)


class _BatchDecoder:
    """Decodes a batch of texts, and remembers them, since few change from one step to the next."""

    def __init__(self, decode: Callable[[Any], str]) -> None:
        self._decode = decode
        self._tokens = np.zeros((0, 0), np.uint8)
        self._texts: tuple[str, ...] = ()

    def __call__(self, tokens: Any) -> tuple[str, ...]:
        tokens = np.asarray(tokens)
        if tokens.shape != self._tokens.shape:
            self._texts = tuple(map(self._decode, tokens))
        elif (differences := np.flatnonzero(tokens != self._tokens)).size:
            texts = list(self._texts)
            for row in set((differences // tokens.shape[1]).tolist()):
                texts[row] = self._decode(tokens[row])
            self._texts = tuple(texts)
        self._tokens = tokens
        return self._texts
