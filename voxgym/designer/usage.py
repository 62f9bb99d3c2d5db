"""The Python and the commands that use a world's file."""

import shlex

from voxgym.designer.drawings import GRIDWORLD, VOXEL
from voxgym.registry import NAMESPACE

EXPORT_NAME = "world.json"
ENV_IDS = {GRIDWORLD: "GridWorld-v0", VOXEL: "VoxelWorld-v0"}


def usage(name: str) -> dict[str, dict[str, str]]:
    """For each family, one line of Python and the command that trains an agent."""
    argument = shlex.quote(f"./{name}" if name.startswith("-") else name)
    return {
        family: {
            "python": f"env = gymnasium.make({f'voxgym:{NAMESPACE}/{env_id}'!r}, world={name!r})",
            "command": f"voxgym train {argument}",
        }
        for family, env_id in ENV_IDS.items()
    }
