"""The settings of JAX that voxgym's code is traced with, whatever the caller has chosen for its own."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import jax


@contextmanager
def own_settings() -> Iterator[None]:
    """Mixed dtypes are promoted, and `jax.random` accepts the two-word keys of `core.draws`.

    It also serves as a decorator.
    """
    with jax.numpy_dtype_promotion("standard"), jax.default_prng_impl("threefry2x32"):
        yield


def outside_any_mesh() -> AbstractContextManager[Any]:
    """Leaves the caller's mesh. Without one it does nothing, since jax 0.10 would compile programs afresh."""
    return nullcontext() if jax.sharding.get_abstract_mesh().empty else jax.set_mesh(None)
