"""What tells one run's environment from another's of the same id."""

import dataclasses
import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np

from voxgym.envs.base import AnyEnvironment
from voxgym.worlds import EvoWorld, WorldObject

COMPILED = "params"
"""The entry of a fingerprint that stands for compiled arrays."""

_FILE_KEYWORDS = ("world", "body")
_LONGEST_SHOWN = 40


def fingerprint(env: AnyEnvironment, params: Any) -> dict[str, str]:
    """Each keyword that differs from its default, with a file's content in place of its name.

    That says all about a built-in task, and stays true when a later release compiles it to other arrays.
    Only for a user's own task, or params that were changed after `make`, do the arrays count too.
    """
    marks = {}
    for field in dataclasses.fields(env):
        value = getattr(env, field.name)
        plain = _plain(_opened(value) if field.name in _FILE_KEYWORDS else value)
        if plain != _plain(field.default):
            marks[field.name] = _shortened(plain)
    is_built_in = type(env).__module__.startswith("voxgym.")
    if not is_built_in or (params is not env.default_params and _plain(params) != _plain(env.default_params)):
        marks[COMPILED] = _shortened(_plain(params))
    return marks


def _opened(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_opened, value))
    if not isinstance(value, str | os.PathLike) or not Path(value).is_file():
        return value
    if Path(value).suffix.lower() == ".json":
        return EvoWorld.from_json(value, grow=True)
    return _digest(Path(value).read_bytes())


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
