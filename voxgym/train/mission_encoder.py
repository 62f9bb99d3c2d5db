"""A sequence encoder for missions that are too long and varied for a flag at each place."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

_NUM_TOKENS = 256
_EMBEDDING = 16
_WINDOW = 4
_WIDTH = 32
_HEADS = 4  # as many as an instruction has clauses


class MissionEncoder(eqx.Module):
    """A convolution over word embeddings, pooled by attention.

    A phrase has the same features wherever it stands, and a learned term for each place tells their order.
    Unlike a recurrent network, it needs no loop over the words.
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

    def __call__(self, mission: Array) -> Array:
        # Orthogonal columns leave each row short, so the scale brings a word's entries to about 1.
        words = jnp.asarray(self.embeddings)[jnp.pad(mission, (0, _WINDOW - 1))] * _NUM_TOKENS**0.5 / 2
        windows = jnp.concatenate([words[at : at + len(mission)] for at in range(_WINDOW)], axis=1)
        phrases = jax.nn.relu(windows @ self.kernel + self.places)
        attention = jax.nn.softmax(phrases @ self.queries, axis=0, where=(mission != 0)[:, None])
        return (attention.T @ phrases).ravel()
