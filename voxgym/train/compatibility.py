"""Where a trained agent fits: wherever the observations and the actions mean what they did in training."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from voxgym import registry
from voxgym.core import checks
from voxgym.envs import spaces
from voxgym.envs.base import AnyEnvironment
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.voxel.env import VoxelEnv


class Meaning(NamedTuple):
    """What an environment's observations and actions mean. Checkpoints store it."""

    family: str
    observation: str  # a gridworld's kind of image, or the sensors of a robot
    shape: list[int]  # of the image or the vector
    is_dict: bool
    new_kinds: list[str]  # of object, in the order of their indices
    num_actions: int
    action_names: list[str]
    mission_length: int  # may differ, since a mission can be padded or cut


def meaning_of(env: AnyEnvironment, params: Any) -> Meaning:
    """The meaning of this environment's spaces."""
    space: Any = env.observation_space(params)
    is_dict = isinstance(space, spaces.Dict)
    family, observation, kinds = f"the task {env.name}", "", []
    if isinstance(env, GridEnv):
        family, observation = "a gridworld", _image_kind(env.observation)
        kinds = list(dict.fromkeys(kind.name for kind in env.rules.kinds.members))
    elif isinstance(env, VoxelEnv):
        parts = [f"{part.name}{f'[{part.size}]' * bool(part.size)}" for part in env.observation_parts(params)]
        family, observation = "a voxel task", "pixels" if env.pixels else ", ".join(parts)
    shape = list(map(int, (space["image"] if is_dict else space).shape))
    length = int(space["mission"].shape[0]) if is_dict else 0
    return Meaning(
        family, observation, shape, is_dict, kinds, int(env.num_actions), list(env.action_names), length
    )


def describe_spaces(env: AnyEnvironment, params: Any) -> str:
    """The spaces in one line, which is all that the oldest checkpoints hold of their meaning."""
    meaning = meaning_of(env, params)
    kind = f"{env.observation.lower()} " if isinstance(env, GridEnv) else ""
    return f"{'dict of ' * meaning.is_dict}{kind}{meaning.shape} -> {meaning.num_actions}"


def check_fit(run: Mapping[str, Any], env: AnyEnvironment, params: Any) -> Meaning:
    """Returns the meaning that a run was trained with, or raises `ValueError` if `env` has another."""
    here = meaning_of(env, params)
    trained = Meaning(**run["task"]["meaning"]) if "task" in run else _inferred(run, env, here)
    if difference := next(_differences(trained, here), None):
        raise ValueError(f"it does not fit {env.name}: {difference}")
    return trained


def _differences(trained: Meaning, here: Meaning) -> Iterator[str]:
    def size(meaning: Meaning) -> str:
        return " x ".join(map(str, meaning.shape))

    def listed(names: list[str]) -> str:
        return checks.shown(", ".join(names)) if names else "none"

    if trained.family != here.family:
        yield f"it was trained on {trained.family}, and this is {here.family}"
    if trained.observation != here.observation:
        yield f"it observes {trained.observation!r}, and this task gives {here.observation!r}"
    if trained.is_dict != here.is_dict:
        yield f"it was trained with image_only={not trained.is_dict}, and this task has {not here.is_dict}"
    if trained.shape != here.shape:
        yield f"its observation has {size(trained)} numbers, and this task's has {size(here)}"
    if trained.new_kinds != here.new_kinds:
        yield (
            f"the kinds of object that its task adds are {listed(trained.new_kinds)}, "
            f"and this task adds {listed(here.new_kinds)}"
        )
    if trained.num_actions != here.num_actions:
        yield f"it has {trained.num_actions} actions, and this task has {here.num_actions}"
    for number, (old, new) in enumerate(zip(trained.action_names, here.action_names, strict=False)):
        if old != new:
            yield f"its action {number} is {old!r}, and this task's is {new!r}"


def _inferred(run: Mapping[str, Any], env: AnyEnvironment, here: Meaning) -> Meaning:
    """The meaning of a run that stored none: that of its id, with the spaces that it did store."""
    if run["id"] == env.name:
        usual = here
    elif run["id"] in registry.REGISTRY:
        usual = meaning_of(*registry.make(run["id"]))
    else:
        raise ValueError(f"it was trained on {checks.shown(run['id'])}, and fits only that task")
    stored = re.fullmatch(r"(dict of )?(\w+ )?(\[[\d, ]*\]) -> (\d+)", run["spaces"])
    if stored is None:
        raise ValueError(f"it is damaged: its spaces are {checks.shown(run['spaces'])}")
    is_dict, kind, shape, num_actions = stored.groups()
    return usual._replace(
        observation=_image_kind(kind.strip()) if kind else usual.observation,
        shape=json.loads(shape),
        is_dict=bool(is_dict),
        num_actions=int(num_actions),
    )


def _image_kind(observation: str) -> str:
    """An agent does not read the text that "text" adds to the partial view."""
    return observation.lower().replace("text", "partial")
