"""A new voxel task in a few lines: push a crate off a ledge, and stay on it."""

import jax

from voxgym import FIXED, RIGID, EvoWorld
from voxgym.envs.voxel import Ending, VoxelEnv
from voxgym.envs.voxel.observations import SHAPE, TARGET_OFFSET, VELOCITY, floor
from voxgym.envs.voxel.rules import closing_in, falls_below

LEDGE = EvoWorld()
LEDGE.add_from_array("ledge", [[FIXED] * 12], x=0, y=4)
LEDGE.add_from_array("crate", [[RIGID] * 2] * 2, x=9, y=5)


class CrateOffLedge(VoxelEnv):
    terrain, spawn, target, step_limit = LEDGE, (2, 5), "crate", 100
    observation = (VELOCITY, TARGET_OFFSET, SHAPE, floor(3))
    endings = (Ending(lambda now: now.target.y < 0.3, bonus=5), falls_below(0.4))

    def reward(self, before, now):
        return closing_in(before, now) + now.target.x - before.target.x


if __name__ == "__main__":
    env = CrateOffLedge()
    obs, state = env.reset(jax.random.key(0))
    for key in jax.random.split(jax.random.key(1), 20):
        obs, state, reward, terminated, truncated, info = env.step(key, state, env.action_space().sample(key))
    print({name: obs[part].shape for name, part in env.observation_slices().items()}, reward)
