"""Worlds to start drawing from."""

import jax

from voxgym import registry
from voxgym.designer.drawings import GRIDWORLD, VOXEL
from voxgym.envs.gridworld.compiler import shipped_world
from voxgym.envs.gridworld.env import GridEnv
from voxgym.worlds import FIXED, EvoWorld, Task

FIRST_SIGHT = "GridWorld-v0"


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
    if name == FIRST_SIGHT:
        # An episode of it would lose its regions.
        return shipped_world("example")
    env, params = registry.make(name)
    assert isinstance(env, GridEnv)
    return env.to_world(env.reset(jax.random.key(0), params)[1], params)
