"""MiniGrid, as one environment: a `SyncVectorEnv` would only add copying."""

from collections.abc import Iterable

import gymnasium
from minigrid.wrappers import FullyObsWrapper, RGBImgObsWrapper, RGBImgPartialObsWrapper

from benchmarks.python_loops import time_single_envs
from benchmarks.records import Timing, Workload

WRAPPERS = {
    "partial": lambda env: env,
    "full": FullyObsWrapper,
    "rgb_partial": RGBImgPartialObsWrapper,
    "rgb_full": RGBImgObsWrapper,
}


def task_names() -> Iterable[str]:
    return gymnasium.registry


def measure(name: str, workload: Workload) -> Timing:
    mode = "rgb_array" if workload.render else None
    env = gymnasium.make(
        name, agent_view_size=workload.view_size, render_mode=mode, **workload.episode_limit()
    )
    return time_single_envs([WRAPPERS[workload.observation](env)], workload)
