"""Worlds to start drawing from."""

import dataclasses

import jax

from voxgym import registry
from voxgym.designer.drawings import GRIDWORLD, VOXEL
from voxgym.envs.gridworld.compiler import default_mission
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.voxel.env import VoxelEnv
from voxgym.worlds import FIXED, EvoWorld, Task
from voxgym.worlds.shipped import shipped_world

FIRST_SIGHT = "GridWorld-v0"

_EXAMPLES = {"GridWorld-v0": "example", "VoxelWorld-v0": "voxel-playground"}


def starter(name: str) -> EvoWorld:
    """A bare world of the named family, or the world of a registered id."""
    if name == GRIDWORLD:
        inside = ["#>.........#", *["#..........#"] * 5, "#.........G#"]
        return EvoWorld.from_ascii("\n".join(["#" * 12, *inside, "#" * 12]), task=Task(goal="reach"))
    if name == VOXEL:
        world = EvoWorld()
        world.add_from_array("ground", [[FIXED] * 24], x=0, y=0)
        world.resize(24, 12)
        return world
    if name in _EXAMPLES:
        return shipped_world(_EXAMPLES[name])
    env, params = registry.make(name)
    if isinstance(env, GridEnv):
        return _without_implied_mission(env.to_world(env.reset(jax.random.key(0), params)[1], params))
    if not isinstance(env, VoxelEnv):
        raise ValueError(f"{name} is neither a gridworld nor a voxel world")
    return env.world_of(0, params)


def _without_implied_mission(world: EvoWorld) -> EvoWorld:
    """A mission that is left out follows the target through every edit."""
    if world.task is not None and world.task.mission == default_mission(world):
        world.task = dataclasses.replace(world.task, mission=None)
    return world
