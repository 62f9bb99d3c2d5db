"""How the Gymnasium adapters get their keys. Sharing it makes a batch equal a row of single envs."""

from typing import Any

import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from voxgym.core.draws import split
from voxgym.core.tracing import typed_jit


def first_key(generator: np.random.Generator, *batch: int) -> NDArray[np.uint32]:
    """Keys from the seeded generator. `jax.random.key(seed)` would drop the high bits of the seed."""
    return generator.integers(2**32, size=(*batch, 2), dtype=np.uint32)


def next_key(chain: Array) -> tuple[Array, Array]:
    """Each reset and each step takes one key. Returns the new chain and that key."""
    keys = split(chain)
    return keys[0], keys[1]


@typed_jit(static_argnums=1)
def upcoming_keys(chain: Array, count: int) -> Array:
    """The keys that the next `count` steps will take."""
    return lax.scan(lambda chain, _: next_key(chain), chain, length=count)[1]


class WatchedGenerator(np.random.Generator):
    """Notes when its state is got hold of, or it is copied, since only then can it be restored."""

    is_exposed = False

    @property
    def bit_generator(self) -> np.random.BitGenerator:
        self.is_exposed = True
        return super().bit_generator

    def __reduce__(self) -> Any:
        return np.random.Generator, (self.bit_generator,)

    def __repr__(self) -> str:
        return f"Generator({type(super().bit_generator).__name__})"

    __str__ = __repr__
