"""A run's own task, as plain data in its checkpoint, so that it can be made again without its files."""

import base64
import dataclasses
import json
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np

from voxgym import registry
from voxgym.core import checks
from voxgym.envs.base import AnyEnvironment
from voxgym.softbody import Physics
from voxgym.train.checkpoints import Checkpoint
from voxgym.train.compatibility import meaning_of
from voxgym.train.identity import COMPILED, fingerprint, opened_keywords
from voxgym.worlds import EvoWorld

_MOST_BYTES = 2**30


class SavedTask(NamedTuple):
    """The task that a run was trained on."""

    id: str
    keywords: dict[str, Any] | None  # None if the checkpoint does not hold them all

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self:
        """An evolution's task is played with its best robot."""
        keywords = _saved_keywords(checkpoint.run)
        if keywords is not None and checkpoint.run["command"] == "evolve":
            best = np.argmax(checkpoint.array("returns", None, None)[-1])
            keywords["body"] = checkpoint.array("population/bodies", None, None, None)[best]
        return cls(checks.text(checkpoint.run["id"], "its id"), keywords)

    def own_keywords(self) -> dict[str, Any]:
        """The keywords, if the task can be made again. No module is ever imported on a checkpoint's word."""
        if self.id not in registry.REGISTRY:
            raise ValueError(
                f"the run was trained on {checks.shown(self.id)}, which is not one of voxgym's ids; "
                "name the module that registers it, with --import MODULE"
            )
        if self.keywords is None:
            raise ValueError(
                f"the checkpoint does not hold all the keywords and worlds of its task, {self.id}; "
                "name an id, a file or a folder, with any --option that training had"
            )
        return self.keywords


def describe_task(env: AnyEnvironment, params: Any) -> dict[str, Any]:
    """What a run stores under "task". Its keywords are None if they are not all plain data."""
    packed = None
    keywords_say_all = (
        COMPILED not in fingerprint(env, params) if env.is_built_in else params is env.default_params
    )
    if env.name in registry.REGISTRY and keywords_say_all:
        task, preset = registry.lookup(env.name)
        usual = {field.name: field.default for field in dataclasses.fields(task)} | preset
        given = {
            name: value for name, value in opened_keywords(env).items() if not _is_same(value, usual[name])
        }
        with suppress(TypeError):
            # A set of levels would otherwise be most of the checkpoint.
            packed = base64.b64encode(zlib.compress(json.dumps(given, default=_encoded).encode())).decode()
    return {"meaning": meaning_of(env, params)._asdict(), "keywords": packed}


def _saved_keywords(run: Mapping[str, Any]) -> dict[str, Any] | None:
    if "task" not in run:
        return _from_fingerprint(run) if "env" in run else None
    if (packed := run["task"]["keywords"]) is None:
        return None
    try:
        text = zlib.decompressobj().decompress(base64.b64decode(packed), _MOST_BYTES)
        return dict(json.loads(text, object_hook=_decoded))
    except zlib.error, ValueError:
        raise ValueError("it is damaged: its keywords cannot be read") from None


def _from_fingerprint(run: Mapping[str, Any]) -> dict[str, Any] | None:
    """Before runs stored their task, the fingerprint held each short keyword, and a digest of any other."""
    marks = {name: text for name, text in run["env"].items() if (run["command"], name) != ("evolve", "body")}
    if run["id"] not in registry.REGISTRY or "world" in marks:
        return None
    usual, keywords = fingerprint(*registry.make(run["id"])), {}
    for name, text in marks.items():
        if name != COMPILED and text != usual.get(name):
            keywords[name] = text
            with suppress(ValueError):
                keywords[name] = json.loads(text)
    with suppress(ValueError, OSError):
        if fingerprint(*registry.make(run["id"], **keywords)) == marks:
            return keywords
    return None


def _is_same(value: Any, usual: Any) -> bool:
    return value is usual or (isinstance(usual, tuple) and isinstance(value, tuple) and value == usual)


def _encoded(value: Any) -> Any:
    if isinstance(value, EvoWorld):
        return {"$world": json.dumps(value.to_json_dict()), "source": value.source}
    if isinstance(value, Physics):
        return {"$physics": vars(value)}
    if isinstance(value, type):  # as in `obstacle_type=Lava` or `dtype=np.float64`
        return value.__name__
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    raise TypeError


def _decoded(record: dict[str, Any]) -> Any:
    if "$world" in record:
        world = EvoWorld.from_json_dict(json.loads(record["$world"]))
        world.source = record["source"]
        return world
    if "$physics" in record:
        return Physics(**record["$physics"] | {"force": tuple(record["$physics"]["force"])})
    return record
