"""What the states and the parameters of every task have in common."""

import dataclasses
from typing import Any, Self

import jax
import numpy as np
from jax import Array

from voxgym.core.display import Pictured, short_repr
from voxgym.core.tracing import Record, pytree


@pytree
class State(Record, Pictured):
    """One episode at one moment. A *level* is the state in which an episode starts."""

    step_count: Array  # i32[], steps since the reset
    # bool[], only in the states of the gymnax adapter and of a vector env
    terminated: Array | None = dataclasses.field(default=None, kw_only=True)

    keeps_repr = True
    __repr__ = short_repr

    @property
    def time(self) -> Array:
        """gymnax's name for `step_count`."""
        return self.step_count

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        if "time" in changes:
            changes["step_count"] = changes.pop("time")
        return dataclasses.replace(self, **changes)

    def plain(self) -> Self:
        """The state without `terminated`, as tasks see it and the pure functions' `reset` gives it."""
        return self.replace(terminated=None)


@pytree
class Params(Record):
    """A compiled world. Its arrays are NumPy's, so making one touches no device."""

    max_steps_in_episode: int

    keeps_repr = True
    __repr__ = short_repr


def same_shapes[T](params: T, like: T) -> T:
    """Returns `params`, if it can take the place of `like` in a compiled program."""
    if shapes_of(params) != shapes_of(like):
        raise ValueError("the new params must have the shapes of the old ones")
    return params


def shapes_of(tree: Any) -> Any:
    """The structure of a pytree and the shapes of its leaves, for comparing with another's."""
    return jax.tree.structure(tree), list(map(np.shape, jax.tree.leaves(tree)))
