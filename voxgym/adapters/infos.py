"""A step's `info` in the forms that Gymnasium and Stable-Baselines3 give it. It may be nested."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from voxgym.envs.base import Info


def single_info(info: Any) -> Any:
    """A copy, with Python's numbers for scalars."""
    if isinstance(info, dict):  # This is quicker than `jax.tree.map`.
        return {name: single_info(value) for name, value in info.items()}
    if isinstance(info, np.ndarray | np.generic):
        return info.copy() if info.ndim else info.item()
    return jax.tree.map(single_info, info)


def batch_info(info: Info, absent: NDArray[np.bool_]) -> Info:
    """Gymnasium's form of a batch's info: zero where a world gave none, and a mask beside each key."""
    masked = {}
    for name, values in info.items() if info and not absent.all() else ():
        masked[name], masked[f"_{name}"] = _gathered(values, absent), ~absent
    return masked


def spread_info(info: Info, each: Sequence[Info] | dict[int, Info]) -> None:
    """Writes a `batch_info` into the dicts of its worlds."""
    for name in (name for name in info if f"_{name}" in info):
        values, indices = info[name], np.flatnonzero(info[f"_{name}"]).tolist()
        if isinstance(values, dict):
            spread_info(values, {index: each[index].setdefault(name, {}) for index in indices})
        else:
            for index in indices:
                each[index][name] = values[index]


def _gathered(values: Any, absent: NDArray[np.bool_]) -> Any:
    if isinstance(values, dict):
        return batch_info(values, absent)
    if isinstance(values, np.ndarray):
        # A single env gives Python scalars, which Gymnasium gathers into 64-bit arrays.
        gathered = np.array(values, type(values.dtype.type(0).item()) if values.ndim == 1 else None)
        gathered[absent] = 0
        return gathered
    objects = np.empty(len(absent), object)
    for index in np.flatnonzero(~absent):
        objects[index] = single_info(jax.tree.map(itemgetter(index), values))
    return objects
