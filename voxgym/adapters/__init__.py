"""Other libraries' interfaces, each written once for every environment and loaded when it is asked for."""

from typing import Any

import gymnasium

from voxgym.envs.base import AnyEnvironment
from voxgym.envs.entry import Entry
from voxgym.envs.gridworld.env import GridEnv
from voxgym.registry import NAMESPACE, REGISTRY


def register(env_id: str, task: type[AnyEnvironment], **keywords: Any) -> None:
    """Gives a task of your own an id, for `voxgym.make` and, with the prefix `voxgym/`, for Gymnasium."""
    if env_id in REGISTRY:
        raise ValueError(f"the id {env_id!r} is taken")
    register_with_gymnasium(env_id, task)
    REGISTRY[env_id] = Entry(task, keywords)


def register_with_gymnasium(env_id: str, task: type[AnyEnvironment]) -> None:
    single = "gymnasium_gridworld:GridworldEnv" if issubclass(task, GridEnv) else "gymnasium_env:SingleEnv"
    gymnasium.register(
        f"{NAMESPACE}/{env_id}",
        entry_point=f"voxgym.adapters.{single}",
        vector_entry_point="voxgym.adapters.gymnasium_vector:BatchedEnv",
        kwargs={"env_id": env_id},
    )
