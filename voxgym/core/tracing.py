"""`jax.jit` and pytree classes, in forms that type checkers understand."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, Self, dataclass_transform

import jax
import numpy as np
from jax.tree_util import GetAttrKey, keystr

MAY_BE_EMPTY = {"may_be_empty": True}


def typed_jit[**Arguments, T](**options: Any) -> Callable[[Callable[Arguments, T]], Callable[Arguments, T]]:
    """`jax.jit`, which also saves tracing a function twice, with the signature kept for type checkers."""
    return lambda function: jax.jit(function, **options)


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def pytree[T](cls: type[T]) -> type[T]:
    """Makes a class a frozen dataclass that JAX can carry.

    A field with `metadata={"static": True}` is part of the structure, and not a leaf. So is one with
    `metadata=MAY_BE_EMPTY`, while it holds an array with no entries. Such an array then gains no
    batch axis, and never enters a user's `shard_map`, which on jax 0.11 would crash the process.

    A class that sets `keeps_repr` passes its `__repr__` on to its subclasses.
    """
    record: Any = dataclasses.dataclass(frozen=True, repr=not getattr(cls, "keeps_repr", False))(cls)
    fields = dataclasses.fields(record)
    if not any(field.metadata == MAY_BE_EMPTY for field in fields):
        return jax.tree_util.register_dataclass(cls)
    static = [field.name for field in fields if field.metadata.get("static")]
    keys = {field.name: GetAttrKey(field.name) for field in fields if field.name not in static}
    optional = [field.name for field in fields if field.metadata == MAY_BE_EMPTY]

    def flatten(tree: T) -> tuple[list[Any], Any]:
        values, empties = {name: getattr(tree, name) for name in keys}, []
        for name in optional:
            if 0 in getattr(values[name], "shape", ()):
                empties.append((name, values[name].shape, values[name].dtype))
                values[name] = None
        return list(values.values()), (tuple(getattr(tree, name) for name in static), tuple(empties))

    def flatten_with_keys(tree: T) -> tuple[list[Any], Any]:
        children, structure = flatten(tree)
        return list(zip(keys.values(), children, strict=True)), structure

    def unflatten(structure: Any, children: Iterable[Any]) -> T:
        values = dict(zip([*static, *keys], [*structure[0], *children], strict=True))
        return cls(**values | {name: np.zeros(shape, dtype) for name, shape, dtype in structure[1]})

    jax.tree_util.register_pytree_with_keys(cls, flatten_with_keys, unflatten, flatten)
    return cls


def children(tree: Any) -> dict[str, Any]:
    """The parts of a pytree, one level down and by name, that hold any leaves."""
    parts = jax.tree.leaves_with_path(tree, is_leaf=lambda part: part is not tree)
    return {keystr(path, simple=True): part for path, part in parts if jax.tree.leaves(part)}


@pytree
class Record:
    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)
