"""Other libraries' interfaces, each written once for every environment and loaded when it is asked for."""

from typing import Any

import gymnasium

# `forks` must see every fork, and `notebooks` registers its pictures.
from voxgym.adapters import forks, notebooks  # noqa: F401
from voxgym.adapters.time_limits import SelfLimitedSpec, usual_limit
from voxgym.core import checks
from voxgym.envs.base import AnyEnvironment, Environment
from voxgym.envs.entry import Entry
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.voxel.ids import EVOGYM_IDS
from voxgym.registry import NAMESPACE, REGISTRY

_BUILT_IN_IDS = frozenset(REGISTRY)


def register(env_id: str, task: type[AnyEnvironment], **keywords: Any) -> None:
    """Gives a task of your own an id, for `voxgym.make` and, with the prefix `voxgym/`, for Gymnasium.

    Registering an id again replaces it, as when a notebook's cell is run twice.
    """
    if env_id in _BUILT_IN_IDS:
        raise ValueError(f"the id {env_id!r} is one of voxgym's own; choose another")
    if not (isinstance(task, type) and issubclass(task, Environment)):
        raise checks.refusal("the task", "a subclass of GridEnv or VoxelEnv", task)
    if env_id in REGISTRY:
        gymnasium.registry.pop(f"{NAMESPACE}/{env_id}", None)
    REGISTRY[env_id] = Entry(task, keywords)
    try:
        register_with_gymnasium(env_id)
    except gymnasium.error.Error:
        del REGISTRY[env_id]
        raise


def register_with_gymnasium(env_id: str) -> None:
    is_gridworld = issubclass(REGISTRY[env_id].task, GridEnv)
    single = "gymnasium_gridworld:GridworldEnv" if is_gridworld else "gymnasium_env:SingleEnv"
    register_entry_points(
        f"{NAMESPACE}/{env_id}",
        env_id,
        entry_point=f"voxgym.adapters.{'evogym.tasks:TaskEnv' if _is_evogyms(env_id) else single}",
        vector_entry_point="voxgym.adapters.gymnasium_vector:BatchedEnv",
    )


def register_entry_points(name: str, env_id: str, **entries: Any) -> None:
    """Registers one of voxgym's ids with Gymnasium, under any name."""
    gymnasium.register(name, kwargs={"env_id": env_id}, **entries)
    if limit := usual_limit(env_id):
        spec = SelfLimitedSpec(name, max_episode_steps=limit, kwargs={"env_id": env_id}, **entries)
        gymnasium.registry[name] = spec


def _is_evogyms(env_id: str) -> bool:
    return env_id in _BUILT_IN_IDS and REGISTRY[env_id] in EVOGYM_IDS.values()
