"""Checkpoints: an `.npz` of named arrays, with a JSON header and a format version. Nothing is pickled."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from voxgym.envs.base import AnyEnvironment
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.voxel.gait import Wave
from voxgym.rollout import Policy
from voxgym.train.agent import Agent
from voxgym.train.features import Features
from voxgym.train.trainer import agent_shapes
from voxgym.worlds import fields
from voxgym.worlds.files import FilePath, replace_file

FILE_NAME = "checkpoint.npz"
FORMAT = "voxgym checkpoint"
VERSION = 1


class Checkpoint(NamedTuple):
    run: dict[str, Any]  # what was asked for: the id, the settings and so on
    arrays: Mapping[str, NDArray[Any]]

    def tree(self, name: str, like: Any) -> Any:
        """The pytree that was saved under `name`, which must have the shapes of `like`."""

        def read(path: Any, leaf: Any) -> NDArray[Any]:
            found = self.arrays.get(key := _key(name, path))
            if found is None or (found.shape, found.dtype) != (leaf.shape, leaf.dtype):
                held = "nothing" if found is None else f"{found.dtype}{list(found.shape)}"
                raise ValueError(f"{key} holds {held}, and this env needs {leaf.dtype}{list(leaf.shape)}")
            return found

        return jax.tree.map_with_path(read, like)


def save(path: FilePath, run: dict[str, Any], **trees: Any) -> None:
    """Replaces the file whole or not at all."""
    arrays = {
        _key(name, at): leaf for name, tree in trees.items() for at, leaf in jax.tree.leaves_with_path(tree)
    }
    content = io.BytesIO()
    np.savez(content, header=json.dumps({"format": FORMAT, "version": VERSION, "run": run}), **arrays)
    replace_file(path, content.getvalue())


def load(path: FilePath) -> Checkpoint:
    """Opens a checkpoint, or the one in a run's folder."""
    path = Path(path, FILE_NAME) if Path(path).is_dir() else Path(path)
    with fields.located(os.fspath(path)), path.open("rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file))
            header = json.loads(arrays.pop("header").item())
            is_ours, version, run = header["format"] == FORMAT, int(header["version"]), dict(header["run"])
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
            is_ours = False
        if not is_ours:
            raise ValueError("this is not a voxgym checkpoint, or it is damaged")
        fields.format_version(version, VERSION)
    return Checkpoint(run, arrays)


def load_policy(path: FilePath, env: AnyEnvironment, params: Any = None, seed: int | None = None) -> Policy:
    """The agent that `voxgym train` saved: that of `seed`, or the one with the best recent returns.

    For `voxgym evolve`, the best robot's gait.

    Raises:
        ValueError: if the checkpoint is for another id, or for other observations or actions.
    """
    checkpoint, params = load(path), env.params_or_default(params)
    run = checkpoint.run
    with fields.located(os.fspath(path)):
        if run["id"] != env.name:
            raise ValueError(f"it was trained on {fields.shown(run['id'])}, not on {env.name!r}")
        if run["command"] == "evolve":
            return _best_gait(checkpoint, env.num_actions)
        if run["spaces"] != (needed := describe_spaces(env, params)):
            raise ValueError(f"it was trained with the spaces {run['spaces']}, and this env has {needed}")
        if seed is not None and seed not in run["seeds"]:
            raise fields.refusal("seed", f"one of {run['seeds']}", seed)
        index = _best_seed(checkpoint) if seed is None else run["seeds"].index(seed)
        own = {
            key: array[index] for key, array in checkpoint.arrays.items() if key.startswith("learner/agent/")
        }
        prefix = "learner/agent/features/"
        features = Features(**{key.removeprefix(prefix): own[key] for key in own if key.startswith(prefix)})
        shapes = agent_shapes(env, params, features, run["config"]["hidden"], run["config"]["recurrent"])
        agent: Agent = jax.tree.map(jax.numpy.asarray, Checkpoint(run, own).tree("learner/agent", shapes))
        return agent


def describe_spaces(env: AnyEnvironment, params: Any) -> str:
    key = jax.ShapeDtypeStruct((2,), np.uint32)
    obs = jax.eval_shape(env.observation_space(params).sample, key)
    image = obs["image"] if isinstance(obs, dict) else obs
    kind = f"{env.observation.lower()} " if isinstance(env, GridEnv) else ""
    return f"{'dict of ' * isinstance(obs, dict)}{kind}{list(image.shape)} -> {env.num_actions}"


def _best_gait(checkpoint: Checkpoint, num_actions: int) -> Wave:
    phases = checkpoint.arrays["gait/phases"]
    if len(phases) != num_actions:
        raise ValueError(
            f"its gait is for the robot.json beside it, with {len(phases)} actions, not {num_actions}"
        )
    return Wave(phases, checkpoint.arrays["gait/period"])


def _best_seed(checkpoint: Checkpoint) -> int:
    episodes, returns = (checkpoint.arrays[f"history/{name}"] for name in ("episodes", "total_return"))
    recent = slice(len(episodes) * 9 // 10, None)
    return int(np.argmax(returns[recent].sum(axis=0) / np.maximum(episodes[recent].sum(axis=0), 1)))


def _key(name: str, path: Any) -> str:
    return "/".join(filter(None, (name, jax.tree_util.keystr(path, simple=True, separator="/"))))
