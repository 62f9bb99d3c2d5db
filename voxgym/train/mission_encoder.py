"""How an agent reads a mission: `MissionEncoder` picks out its phrases, and `Grounding` finds what they name.

Both are learned from reward alone. They are given tokens and cells, and nothing of what a word means.
"""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from voxgym.core.platforms import Schedule, scheduled
from voxgym.envs.gridworld import cells

_NUM_TOKENS = 256
_EMBEDDING = 16
_WINDOW = 4
_WIDTH = 32
_HEADS = 4  # as many as an instruction has clauses
_PLAIN_PLANES = 2  # which no mission changes, and so are free to show walls and doors

# Adam moves every weight at about the same rate, so these gains set how fast each part learns.
_WORD_GAIN = 16
_LOOK_GAIN = 4
_PLANE_GAIN = 4

_THRESHOLD = 2  # the score at which a cell is half lit
_BACKGROUND_SCORE = -4


class Reading(NamedTuple):
    """What the encoder makes of a mission."""

    summary: Array  # f32[_HEADS * _WIDTH]
    attention: Array  # f32[word, _HEADS], whose columns sum to 1


class MissionEncoder(eqx.Module):
    """A convolution over word embeddings, pooled by attention.

    A phrase has the same features wherever it stands, and a learned term for each place tells their order.
    Unlike a recurrent network, it needs no loop over the words. Padding has no effect on the result.
    """

    embeddings: Array  # f32[token, _EMBEDDING]
    kernel: Array  # f32[_WINDOW * _EMBEDDING, _WIDTH]
    places: Array  # f32[length, _WIDTH]
    queries: Array  # f32[_WIDTH, _HEADS]

    def __init__(self, length: int) -> None:
        """Gives the shapes, as `Agent` does."""
        self.embeddings = jnp.zeros((_NUM_TOKENS, _EMBEDDING), jnp.float32)
        self.kernel = jnp.zeros((_WINDOW * _EMBEDDING, _WIDTH), jnp.float32)
        self.places = jnp.zeros((length, _WIDTH), jnp.float32)
        self.queries = jnp.zeros((_WIDTH, _HEADS), jnp.float32)

    def __call__(self, mission: Array) -> Reading:
        # Orthogonal columns leave each row short, so the scale brings a word's entries to about 1.
        words = _rows(self.embeddings, jnp.pad(mission, (0, _WINDOW - 1))) * _NUM_TOKENS**0.5 / 2
        windows = jnp.concatenate([words[at : at + len(mission)] for at in range(_WINDOW)], axis=1)
        phrases = jax.nn.relu(windows @ self.kernel + self.places[: len(mission)])
        attention = jax.nn.softmax(phrases @ self.queries, axis=0, where=(mission != 0)[:, None])
        return Reading((attention.T @ phrases).ravel(), attention)


class Grounding(eqx.Module):
    """Turns the view into a few planes, which come to show where the things that the mission names are.

    Each word has a score for each attribute of a cell: its kind, colour and state. A plane adds up the scores
    of the words that one head attends to. The rest of the network sees only the planes, so what it learns
    about reaching a red ball holds for a blue key too.
    """

    lexicon: Array  # f32[token, attribute]
    looks: Array  # f32[plane, attribute], the scores that need no word

    def __init__(self, attributes: int) -> None:
        """Gives the shapes, as `Agent` does."""
        self.lexicon = jnp.zeros((_NUM_TOKENS, attributes), jnp.float32)
        self.looks = jnp.zeros((_HEADS + _PLAIN_PLANES, attributes), jnp.float32)

    def __call__(self, attributes: Array, mission: Array, attention: Array) -> Array:
        """The planes, `f32[plane, cell]`, from the cells' attributes, `f32[cell, attribute]`."""
        named = jnp.pad(attention.T @ _rows(self.lexicon, mission), ((0, _PLAIN_PLANES), (0, 0)))
        scores = (_WORD_GAIN * named + _LOOK_GAIN * self.looks) @ attributes.T
        return _PLANE_GAIN * jax.nn.sigmoid(scores - _THRESHOLD)


def first_looks(shape: tuple[int, ...], rng: np.random.Generator) -> NDArray[np.float32]:
    """`Grounding.looks` before training. Objects stand out, so rewards soon say which of them to seek."""
    scores = rng.normal(0, 0.5, shape)
    scores[:, [cells.UNSEEN, cells.EMPTY]] = scores[:_HEADS, cells.WALL] = _BACKGROUND_SCORE
    return (scores / _LOOK_GAIN).astype(np.float32)


def _rows(table: Array, tokens: Array) -> Array:
    """`table[tokens]`. Its gradient is a scatter, which a GPU would add up in no fixed order."""

    def look_up(schedule: Schedule) -> Array:
        if schedule is Schedule.CPU:
            return jnp.asarray(table)[tokens]
        return jax.nn.one_hot(tokens, len(table), dtype=table.dtype) @ table

    return scheduled(look_up)
