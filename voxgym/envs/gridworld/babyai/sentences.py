"""The tokens of an instruction's sentence, computed on the device.

A phrase of up to four tokens is one `u32`, with its first token in the lowest byte. An absent phrase is 0.
"""

from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.core.platforms import stored
from voxgym.envs.gridworld.babyai.clauses import Clauses, parts
from voxgym.envs.gridworld.missions import TOKENS
from voxgym.worlds import COLORS
from voxgym.worlds.instruction import AFTER, AND, ARTICLES, LOCATIONS, NEXT_TO, NOUNS, THEN, VERBS


def sentence(clauses: Clauses, is_plural: Array, length: int) -> Array:
    """`u8[length]`. `is_plural` tells, for each description, whether it matches several things."""
    noun, color, location = parts(jnp.asarray(clauses.descriptions))
    noun = _phrase(NOUNS, noun)
    colored = jnp.where(color == 0, noun, _phrase(("", *COLORS), color) | noun << 8)
    things = (_phrase(ARTICLES, is_plural) | colored << 8) * clauses.is_used
    places = _phrase(("", *LOCATIONS), location) * clauses.is_used

    is_later = jnp.asarray(clauses.is_later, jnp.int32)
    links = _phrase((AFTER, AND, THEN), 1 + is_later - jnp.roll(is_later, 1))
    links *= clauses.is_used[:, 0] & (np.arange(len(links)) > 0)
    columns = [links | _phrase(("", *VERBS), clauses.verbs) << 8 * _length(links), things[:, 0], places[:, 0]]
    if things.shape[1] > 1:
        columns += [_phrase(("", NEXT_TO), clauses.is_used[:, 1]), things[:, 1], places[:, 1]]
    return _joined(jnp.stack(columns, axis=1).ravel(), length)


def _phrase(texts: Sequence[str], index: Array) -> Array:
    """The phrase for `texts[index]`."""
    found = jnp.zeros(np.shape(index), jnp.uint32)
    for number, text in enumerate(texts):
        packed = int.from_bytes(bytes(TOKENS[word] for word in text.split()), "little")
        found = jnp.where(index == number, np.uint32(packed), found)
    return found


def _length(phrases: Array) -> Array:
    return jnp.asarray(sum((phrases >> shift != 0).astype(jnp.uint32) for shift in range(0, 32, 8)))


def _joined(phrases: Array, length: int) -> Array:
    phrases = stored(phrases)
    starts = stored((_length(phrases)[None] * np.tri(len(phrases), k=-1, dtype=np.uint32)).sum(axis=1))
    places = np.arange(min(length, 4 * len(phrases)), dtype=np.uint32)
    tokens = jnp.zeros_like(places)
    for phrase, start in zip(phrases, starts, strict=True):
        # The places before the start wrap round to large numbers.
        tokens |= jnp.where(places - start < 4, phrase >> 8 * (places - start & 3), 0)
    return jnp.pad(tokens.astype(jnp.uint8), (0, length - len(places)))
