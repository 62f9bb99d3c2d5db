"""EnvPool, with one thread per core."""

from collections.abc import Iterable

import envpool

from benchmarks.python_loops import time_vector_env
from benchmarks.records import Timing, Workload


def task_names() -> Iterable[str]:
    return envpool.list_all_envs()


def measure(name: str, workload: Workload) -> Timing:
    # Synchronous mode: asynchronous batches of a half to a sixteenth of the pool are no faster on one core.
    envs = envpool.make_gymnasium(
        name,
        num_envs=workload.batch,
        num_threads=len(workload.cores),
        **workload.episode_limit("max_episode_steps"),
    )
    return time_vector_env(envs, envs.action_space, workload)
