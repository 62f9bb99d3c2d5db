"""Times environments that are stepped from Python through Gymnasium's interfaces."""

from typing import Any

import numpy as np

from benchmarks.records import Timing, Workload
from benchmarks.timing import time_rollouts

# These loops stack no outputs, so the length only sets how often the clock is read.
ROLLOUT_STEPS = 32


def time_single_env(env: Any, workload: Workload) -> Timing:
    """Times one environment, reset by hand."""
    rng = np.random.default_rng(0)
    num_actions = env.action_space.n

    def draw_actions() -> list[int]:
        return rng.integers(num_actions, size=ROLLOUT_STEPS).tolist()

    def run(actions: list[int]) -> None:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    env.reset(seed=0)
    return Timing(time_rollouts(draw_actions, run, ROLLOUT_STEPS, workload.seconds), ROLLOUT_STEPS)


def time_vector_env(envs: Any, num_actions: int, workload: Workload) -> Timing:
    """Times a batch that resets itself. The interface cannot set clocks, so the copies start together."""
    rng = np.random.default_rng(0)

    def draw_actions() -> np.ndarray:
        return rng.integers(num_actions, size=(ROLLOUT_STEPS, workload.batch), dtype=np.int32)

    def run(actions: np.ndarray) -> None:
        for batch_of_actions in actions:
            envs.step(batch_of_actions)

    envs.reset()
    steps = ROLLOUT_STEPS * workload.batch
    return Timing(time_rollouts(draw_actions, run, steps, workload.seconds), ROLLOUT_STEPS)
