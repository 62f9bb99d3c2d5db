"""Times environments that are stepped from Python through Gymnasium's interfaces."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from benchmarks.records import Timing, Workload
from benchmarks.timing import time_rollouts

# These loops stack no outputs, so the length only sets how often the clock is read.
ROLLOUT_STEPS = 32


def draw_actions(rng: np.random.Generator, space: Any, shape: tuple[int, ...]) -> np.ndarray:
    """Uniform actions of a discrete or a box space, Gymnasium's or voxgym's, with `shape` in front."""
    if hasattr(space, "n"):
        return rng.integers(space.n, size=shape, dtype=np.int32)
    return rng.uniform(space.low, space.high, (*shape, *space.shape)).astype(space.dtype)


def time_single_envs(envs: Sequence[Any], workload: Workload) -> Timing:
    """Times environments one after another, reset by hand."""
    rng = np.random.default_rng(0)

    def draw() -> list[list[Any]]:
        drawn = (draw_actions(rng, env.action_space, (ROLLOUT_STEPS,)) for env in envs)
        return [actions.tolist() if actions.ndim == 1 else list(actions) for actions in drawn]

    def run(actions_by_env: list[list[Any]]) -> None:
        for env, actions in zip(envs, actions_by_env, strict=True):
            for action in actions:
                _, _, terminated, truncated, _ = env.step(action)
                if terminated or truncated:
                    env.reset()

    for env in envs:
        env.reset(seed=0)
    return Timing(time_rollouts(draw, run, ROLLOUT_STEPS * len(envs), workload.seconds), ROLLOUT_STEPS)


def time_vector_env(envs: Any, single_action_space: Any, workload: Workload) -> Timing:
    """Times a batch that resets itself. The interface cannot set clocks, so the copies start together."""
    draw = partial(
        draw_actions, np.random.default_rng(0), single_action_space, (ROLLOUT_STEPS, workload.batch)
    )

    def run(actions: np.ndarray) -> None:
        for batch_of_actions in actions:
            envs.step(batch_of_actions)

    envs.reset()
    steps = ROLLOUT_STEPS * workload.batch
    return Timing(time_rollouts(draw, run, steps, workload.seconds), ROLLOUT_STEPS)
