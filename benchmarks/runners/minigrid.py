"""MiniGrid, as one environment: a `SyncVectorEnv` would only add copying."""

from collections.abc import Iterable

import gymnasium
from minigrid.wrappers import RGBImgPartialObsWrapper

from benchmarks.python_loops import time_single_envs
from benchmarks.records import Timing, Workload


def task_names() -> Iterable[str]:
    return gymnasium.registry


def measure(name: str, workload: Workload) -> Timing:
    env = gymnasium.make(name, **workload.episode_limit())
    if workload.observation == "rgb_partial":
        env = RGBImgPartialObsWrapper(env, tile_size=8)
    return time_single_envs([env], workload)
