"""A Gymnasium space of texts that survives `AsyncVectorEnv`'s shared memory, as `spaces.Text` does not."""

import multiprocessing
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import utils
from numpy.typing import NDArray

from voxgym.envs.spaces import Tokens

_SAMPLED_WORDS = 4


class TextSpace(gymnasium.Space[str]):
    """The texts that fit in a row of tokens."""

    def __init__(self, tokens: Tokens) -> None:
        super().__init__(dtype=str)
        self.tokens = tokens

    @property
    def is_np_flattenable(self) -> bool:
        return True

    def encode(self, text: str) -> NDArray[np.uint8]:
        return self.tokens.encode(text, self.tokens.shape[0])

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if not self.tokens.words:
            tokens = self.np_random.integers(int(np.max(self.tokens.high)) + 1, size=self.tokens.shape)
            return self.tokens.decode(tokens.astype(np.uint8))
        return " ".join(self.np_random.choice(self.tokens.words, _SAMPLED_WORDS))

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and self.encode(x).shape == self.tokens.shape

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TextSpace) and self.tokens == other.tokens

    def __repr__(self) -> str:
        return f"TextSpace({self.tokens.shape[0]} tokens)"


class _SharedTexts(Sequence[str]):
    """A live view of shared memory. The vector env reads it once, and hands out a deep copy on each step."""

    def __init__(self, space: TextSpace, rows: NDArray[np.uint8]) -> None:
        self._decode, self._rows = space.tokens.decode, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        rows = self._rows[index]
        return tuple(map(self._decode, rows)) if isinstance(index, slice) else self._decode(rows)

    def __deepcopy__(self, memo: Any) -> tuple[str, ...]:
        return tuple(self)


def _rows(space: TextSpace, memory: Any) -> NDArray[np.uint8]:
    return np.frombuffer(memory.get_obj(), np.uint8).reshape(-1, *space.tokens.shape)


@utils.create_shared_memory.register
def _create(space: TextSpace, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return ctx.Array("B", n * space.tokens.shape[0])


@utils.read_from_shared_memory.register
def _read(space: TextSpace, shared_memory: Any, n: int = 1) -> Any:
    return _SharedTexts(space, _rows(space, shared_memory))


@utils.write_to_shared_memory.register
def _write(space: TextSpace, index: int, value: str, shared_memory: Any) -> None:
    _rows(space, shared_memory)[index] = space.encode(value)


@gymnasium.spaces.flatten_space.register
def _flatten_space(space: TextSpace) -> gymnasium.spaces.Box:
    return gymnasium.spaces.Box(0, 255, space.tokens.shape, np.uint8)


gymnasium.spaces.flatdim.register(TextSpace, lambda space: space.tokens.shape[0])
gymnasium.spaces.flatten.register(TextSpace, TextSpace.encode)
gymnasium.spaces.unflatten.register(TextSpace, lambda space, tokens: space.tokens.decode(tokens))
