"""Arrays, and trees of them, as JSON data that gives back the same bits."""

import math
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxgym.core import checks
from voxgym.worlds import fields


def write_array(values: ArrayLike) -> Any:
    """Floats are written as text, since JSON has no infinities."""
    array = np.asarray(values)
    return (array if array.dtype.kind in "biu" else array.astype(float).astype(str)).tolist()


def read_array(
    record: Mapping[str, Any], name: str, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> NDArray[Any]:
    values = np.array(record.get(name), object)
    if values.shape != shape and (values.size or math.prod(shape)):
        raise ValueError(
            f"{name} has shape {values.shape}, and this env needs {shape}; was it saved with other keywords?"
        )
    entries = values.ravel().tolist()
    if dtype.kind in "iu":
        checks.integers(entries, name, int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
    elif dtype.kind == "b":
        for entry in entries:
            checks.flag(entry, name)
    else:
        with checks.located(name):
            values = np.array([float(checks.text(entry, "each number")) for entry in entries])
    return values.astype(dtype).reshape(shape)


def write_tree(tree: Any) -> dict[str, Any]:
    """Each array under its dotted name."""
    return {name: write_array(values) for name, values in _named(tree).items()}


def read_tree[Tree](record: Mapping[str, Any], field: str, shapes: Tree) -> Tree:
    """What `write_tree` wrote at `field`, which must have the arrays of `shapes`."""
    saved, needed = fields.record(record.get(field, {}), field), _named(shapes)
    if saved.keys() != needed.keys():
        raise ValueError(f"its {field} holds {checks.shown(list(saved))}, and this env's {list(needed)}")
    with checks.located(field):
        arrays = [read_array(saved, name, like.shape, like.dtype) for name, like in needed.items()]
    tree: Tree = jax.tree.unflatten(jax.tree.structure(shapes), arrays)
    return tree


def _named(tree: Any) -> dict[str, Any]:
    return {
        jax.tree_util.keystr(path, simple=True, separator="."): values
        for path, values in jax.tree.leaves_with_path(tree)
    }
