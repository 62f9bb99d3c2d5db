"""Plays episodes in the real Evolution Gym: `python evogym_oracle.py JOBS RESULTS`, both JSON files.

It runs in an interpreter that has `evogym==2.0.0`, and so imports nothing of voxgym. A job has a `task` and
a `body`, or else the `objects` of a world, and always `actions`. It may have `connections`, the `draws` of
a random task, and `snapshots`, the steps after which to report the points of each loose object.
"""

import json
import random
import sys
import warnings
from pathlib import Path
from unittest import mock

import evogym
import evogym.envs
import gymnasium
import numpy as np

from benchmarks.runners.evogym import repair_one_voxel_objects


class FreeWorld(evogym.envs.BenchmarkBase):
    def __init__(self, objects):
        self.world = evogym.EvoWorld()
        for name, (types, x, y) in objects.items():
            self.world.add_from_array(name, np.array(types), x, y)
        super().__init__(self.world)

    def reset(self):
        return np.zeros(0), {}

    def step(self, action):
        return np.zeros(0), 0.0, super().step({"robot": action}), False, {}


def start(job):
    if "objects" in job:
        env = FreeWorld(job["objects"])
    else:
        links = np.array(job["connections"]) if job.get("connections") else None
        env = gymnasium.make(job["task"], body=np.array(job["body"]), connections=links).unwrapped
    draws = iter(job.get("draws", ()))
    with mock.patch.multiple(random, randint=lambda *_: next(draws), randrange=lambda *_: next(draws)):
        return env, env.reset()[0]


def play(job):
    env, obs = start(job)
    objects = env.world.objects
    loose = [name for name, obj in objects.items() if np.isin(obj.get_structure(), (1, 2, 3, 4)).any()]
    count = env.get_dim_action_space("robot")
    observations, rewards, points, terminated = [obs.tolist()], [], [], False
    for step, action in enumerate(job["actions"], 1):
        obs, reward, terminated, *_ = env.step(np.array(action[:count]))
        rewards.append(reward)
        if job.get("observe", True):
            observations.append(obs.tolist())
        if step in job.get("snapshots", ()):
            points.append({name: env.object_pos_at_time(env.get_time(), name).tolist() for name in loose})
        if terminated:
            break
    layout = {
        name: [obj.get_structure().tolist(), obj.get_pos(), np.sort(obj.get_connections(), 0).T.tolist()]
        for name, obj in objects.items()
        if name != "robot" and job.get("layout")
    }
    limit = gymnasium.spec(job["task"]).max_episode_steps if "task" in job else None
    return {
        "obs": observations,
        "rewards": rewards,
        "terminated": bool(terminated),
        "points": points,
        "layout": layout,
        "step_limit": limit,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    repair_one_voxel_objects()
    jobs = json.loads(Path(sys.argv[1]).read_text())
    Path(sys.argv[2]).write_text(json.dumps([play(job) for job in jobs]))
