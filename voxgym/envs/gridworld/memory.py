"""A task's own state: a pytree of arrays whose structure, shapes and dtypes never change in an episode."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

Memory = Any
"""A dict, a named tuple or any other pytree of arrays, or None for a task that remembers nothing."""


def as_arrays(memory: Memory) -> Memory:
    """The memory with its Python numbers as arrays. A weakly typed one would make a step compile twice."""
    return jax.tree.map(lambda value: jnp.asarray(value, jnp.result_type(value)), memory)


def updated(memory: Memory, changes: Memory) -> Memory:
    """`changes` in the shapes and dtypes of `memory`. A dict needs to name only the entries that change."""
    if isinstance(memory, Mapping) and isinstance(changes, Mapping):
        changes = {**memory, **changes}
    declared: Any = jax.tree.structure(memory)
    given = jax.tree.structure(changes)
    if declared != given:
        raise ValueError(f"the rules declare the memory {declared}, and were given {given}")
    return jax.tree.map_with_path(_like, memory, changes)


def _like(path: Any, old: Array, new: Any) -> Array:
    name, new = f"memory{jax.tree_util.keystr(path)}", jnp.asarray(new)
    if new.shape not in ((), old.shape):
        raise ValueError(f"{name} is declared with shape {old.shape}, and was given shape {new.shape}")
    if _generality(new) > _generality(old):
        raise ValueError(f"{name} is declared as {old.dtype}, which cannot hold the {new.dtype} it was given")
    return jnp.broadcast_to(new.astype(old.dtype), old.shape)


def _generality(values: Array) -> int:
    """0 for flags, 1 for integers and 2 for floats."""
    return int(values.dtype != bool) + jnp.issubdtype(values.dtype, jnp.inexact)
