"""Other libraries' interfaces, each written once for every environment and loaded when it is asked for."""

import gymnasium

from voxgym.registry import NAMESPACE, ids


def register_with_gymnasium() -> None:
    for env_id in ids():
        gymnasium.register(
            f"{NAMESPACE}/{env_id}",
            entry_point="voxgym.adapters.gymnasium_env:SingleEnv",
            vector_entry_point="voxgym.adapters.gymnasium_vector:BatchedEnv",
            kwargs={"env_id": env_id},
        )
