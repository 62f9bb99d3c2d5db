"""The settings of JAX that voxgym's code is traced with, whatever the caller has chosen for its own."""

from collections.abc import Iterator
from contextlib import contextmanager

import jax


@contextmanager
def own_settings() -> Iterator[None]:
    """Mixed dtypes are promoted, and `jax.random` accepts the two-word keys of `core.draws`.

    It also serves as a decorator.
    """
    with jax.numpy_dtype_promotion("standard"), jax.default_prng_impl("threefry2x32"):
        yield
