"""Defines, registers and plays a task of its own, as Evolution Gym's tutorial on environments does."""

import random
from pathlib import Path

import gymnasium
import numpy as np

from voxgym.adapters.evogym import EvoWorld, sample_robot
from voxgym.adapters.evogym.envs import EvoGymBase


class CratePusher(EvoGymBase):
    """Pays for each voxel that the robot and the crate move to the right."""

    def __init__(self, body, connections=None, render_mode=None, render_options=None):
        self.world = EvoWorld.from_json(Path(__file__).with_name("yard.json"))
        self.world.add_from_array("robot", body, 2, 1, connections=connections)
        super().__init__(self.world, render_mode=render_mode, render_options=render_options)
        self.action_space = gymnasium.spaces.Box(0.6, 1.6, self.get_actuator_indices("robot").shape, float)
        self.observation_space = gymnasium.spaces.Box(-1e3, 1e3, self.observe().shape, float)
        self.default_viewer.track_objects("robot", "crate")

    def observe(self):
        parts = [
            self.get_pos_com_obs("crate") - self.get_pos_com_obs("robot"),
            self.get_vel_com_obs("robot"),
            self.get_ort_obs("robot"),
            self.get_relative_pos_obs("robot"),
            self.get_floor_obs("robot", ["ground", "crate"], sight_dist=8),
            self.get_ceil_obs("robot", ["roof"], sight_dist=4, sight_range=4),
        ]
        return np.concatenate(parts)

    def progress(self):
        return sum(self.object_pos_at_time(self.get_time(), name)[0].mean() for name in ("robot", "crate"))

    def step(self, action):
        before = self.progress()
        is_unstable = super().step({"robot": action})
        return self.observe(), self.progress() - before - 3 * is_unstable, is_unstable, False, {}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed, options=options)
        return self.observe(), {}


gymnasium.register("CratePusher-v0", entry_point=CratePusher, max_episode_steps=500)


def main(steps=500):
    random.seed(2)
    body, connections = sample_robot((5, 5))
    env = gymnasium.make("CratePusher-v0", body=body, connections=connections)
    observations, rewards = [env.reset()[0]], []
    for action in np.random.default_rng(0).uniform(0.5, 1.7, (steps, *env.action_space.shape)):
        obs, reward, terminated, truncated, _ = env.step(action)
        observations.append(obs)
        rewards.append(reward)
        if terminated or truncated:
            env.reset()
    env.close()
    return {"observations": observations, "rewards": rewards}


if __name__ == "__main__":
    print("The return is", sum(main()["rewards"]))
