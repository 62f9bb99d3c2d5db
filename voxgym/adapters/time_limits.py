"""Gives a voxel task one step limit under Gymnasium, which its spec states and `max_episode_steps` replaces.

Evolution Gym's limit is a `TimeLimit` wrapper and nothing else. Ours belongs to the task, since it may come
from `max_steps`, from a world file or from `params`. `gymnasium.make` never tells an env of the wrapper that
it will add, nor asks whether the env wants the registered one, so both are read from the call in progress.
"""

import inspect
from collections.abc import Mapping
from typing import Any

from gymnasium.envs.registration import EnvSpec

from voxgym.envs.voxel.env import VoxelEnv
from voxgym.registry import lookup
from voxgym.worlds import fields
from voxgym.worlds.limits import MAX_STEPS

UNLIMITED = -1
"""Gymnasium's value of `max_episode_steps` for no `TimeLimit`."""


class SelfLimitedSpec(EnvSpec):
    """States a task's usual limit, except to `make` and `make_vec`, which would impose it over any other."""

    @property
    def max_episode_steps(self) -> int | None:
        limit: int | None = vars(self)["max_episode_steps"]
        is_making = _variables_of("make", 2) or _variables_of("make_vec", 2)
        return None if is_making and self.is_unedited else limit

    @max_episode_steps.setter
    def max_episode_steps(self, limit: int | None) -> None:
        vars(self)["max_episode_steps"] = limit

    @property
    def is_unedited(self) -> bool:
        return bool(vars(self)["max_episode_steps"] == usual_limit(self.kwargs.get("env_id", self.id)))


def usual_limit(env_id: str) -> int | None:
    """The limit that an id's spec states. As in MiniGrid, a gridworld's states none."""
    task, keywords = lookup(env_id)
    return (keywords.get("max_steps") or task.step_limit) if issubclass(task, VoxelEnv) else None


def limit_asked_of_make() -> int | None:
    """The `max_episode_steps` of the `gymnasium.make` that is making the caller, if it has one."""
    variables = _variables_of("make", 5)
    limit: int | None = variables.get("max_episode_steps")
    if limit is None and isinstance(spec := variables.get("env_spec"), EnvSpec):
        return None if isinstance(spec, SelfLimitedSpec) and spec.is_unedited else spec.max_episode_steps
    return limit


def checked_limit(max_episode_steps: int | None) -> int | None:
    if max_episode_steps is None or max_episode_steps == UNLIMITED:
        return max_episode_steps
    return fields.integer(max_episode_steps, "max_episode_steps", 1, MAX_STEPS)


def with_limit(env_id: str, keywords: dict[str, Any], max_episode_steps: int | None) -> dict[str, Any]:
    """The keywords, with `max_episode_steps` as a voxel task's `max_steps` unless that is given too."""
    if max_episode_steps is None or usual_limit(env_id) is None:
        return keywords
    limit = checked_limit(max_episode_steps)
    if (max_steps := keywords.get("max_steps")) is None:
        return keywords | {"max_steps": MAX_STEPS if limit == UNLIMITED else limit}
    if max_episode_steps > fields.integer(max_steps, "max_steps", 1, MAX_STEPS):
        raise ValueError(f"max_steps={max_steps} would end each episode before max_episode_steps={limit}")
    return keywords


def _variables_of(name: str, depth: int) -> Mapping[str, Any]:
    """Those of a call of Gymnasium's function, if one is in progress within `depth` calls of the caller."""
    frame = inspect.currentframe()
    for _ in range(depth):
        frame = frame and frame.f_back
        if frame and frame.f_code.co_name == name and frame.f_globals.get("__name__") == EnvSpec.__module__:
            return frame.f_locals
    return {}
