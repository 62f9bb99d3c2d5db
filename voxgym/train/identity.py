"""What tells one run's environment from another's of the same id."""

import dataclasses
import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np

from voxgym.envs.base import AnyEnvironment
from voxgym.worlds import EvoWorld, WorldObject
from voxgym.worlds.body_files import load_body
from voxgym.worlds.playable import open_world

COMPILED = "params"
"""The entry of a fingerprint that stands for compiled arrays."""

_READERS: dict[str, Callable[[Any], Any]] = {"world": open_world, "body": load_body}
_LONGEST_SHOWN = 40


def fingerprint(env: AnyEnvironment, params: Any) -> dict[str, str]:
    """Each keyword that differs from its default, with a file's content in place of its name.

    That says all about a built-in task, and stays true when a later release compiles it to other arrays.
    The arrays count too only for a user's own task, a pipe, or params that were changed after `make`.
    """
    values = opened_keywords(env)
    marks = {
        field.name: _shortened(plain)
        for field in dataclasses.fields(env)
        if (plain := _plain(values[field.name])) != _plain(field.default)
    }
    opened = [values.get(name) for name in _READERS]
    has_pipe = any(isinstance(leaf, str | os.PathLike) for leaf in jax.tree.leaves(opened))
    is_changed = params is not env.default_params and _plain(params) != _plain(env.default_params)
    if not env.is_built_in or has_pipe or is_changed:
        marks[COMPILED] = _shortened(_plain(params))
    return marks


def opened_keywords(env: AnyEnvironment) -> dict[str, Any]:
    """Every keyword, with a file's content in place of its name."""
    values = {field.name: getattr(env, field.name) for field in dataclasses.fields(env)}
    return values | {name: _opened(values[name], read) for name, read in _READERS.items() if name in values}


def _opened(value: Any, read: Callable[[Any], Any]) -> Any:
    """The value with each file's content in place of its name. A pipe cannot be read twice, and stays."""
    if isinstance(value, list | tuple):
        return [_opened(item, read) for item in value]
    return read(value) if isinstance(value, str | os.PathLike) and Path(value).is_file() else value


def _plain(value: Any) -> Any:
    """JSON data that is equal for equal values in any process. A dataclass gives its static fields too."""
    if isinstance(value, np.ndarray | np.generic | jax.Array):
        array = np.asarray(value)
        return array.item() if array.ndim == 0 else [str(array.dtype), array.shape, _digest(array.tobytes())]
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, EvoWorld):
        return value.to_json_dict()
    if isinstance(value, WorldObject):
        return [
            value.name,
            *(np.asarray(part).tolist() for part in (value.positions, value.types, value.links)),
        ]
    if isinstance(value, type):
        return value.__name__
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=json.dumps)
    leaves = jax.tree.leaves(value)
    if len(leaves) != 1 or leaves[0] is not value:
        return _plain(leaves)
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def _shortened(plain: Any) -> str:
    text = plain if isinstance(plain, str) else json.dumps(plain)
    return text if len(text) <= _LONGEST_SHOWN else _digest(text.encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
