"""Stands in for Evolution Gym's folder of terrains, from which tasks load theirs by name."""

from typing import Any

from voxgym.envs.voxel.ids import EVOGYM_IDS
from voxgym.worlds import EvoWorld
from voxgym.worlds.shipped import shipped_world

DATA_PATH = "<voxgym's terrains>"
"""Not a real folder: only `from_json` and `add_from_json` can open what it holds."""

_TASKS: dict[str, Any] = {f"{env_id}.json": entry.task for env_id, entry in EVOGYM_IDS.items()} | {
    "ShapeChange.json": EVOGYM_IDS["AreaMaximizer-v0"].task
}


def sim_file(name: str) -> EvoWorld:
    if name not in _TASKS:
        raise FileNotFoundError(
            f"DATA_PATH holds each task's terrain, such as Walker-v0.json, and not {name}; "
            "make single objects with WorldObject.from_array"
        )
    world = shipped_world(_TASKS[name].terrain)
    for block in [key for key in world.objects if key.startswith("block_")]:
        world.remove_object(block)  # Traverser's code adds these, and its file has none.
    return world
