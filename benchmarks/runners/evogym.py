"""Evolution Gym, as single environments: it has no batch."""

from collections.abc import Iterable
from typing import Any

import evogym.envs
import gymnasium
import numpy as np

from benchmarks.python_loops import time_single_envs
from benchmarks.records import Timing, Workload


def task_names() -> Iterable[str]:
    return [name for name, spec in gymnasium.registry.items() if str(spec.entry_point).startswith("evogym")]


def measure(name: str, workload: Workload) -> Timing:
    repair_one_voxel_objects()
    limit = workload.episode_limit("max_episode_steps")
    envs = [gymnasium.make(name, body=np.array(body), **limit) for body in workload.bodies]
    return time_single_envs(envs, workload)


def repair_one_voxel_objects() -> None:
    """EvoGym takes their links from uninitialised memory, which can crash Traverser."""

    def repaired(original: Any) -> Any:
        def read(sim: Any, structure: Any, links: Any, *rest: Any) -> Any:
            return original(
                sim, structure, links if np.count_nonzero(structure) > 1 else np.empty((2, 0)), *rest
            )

        return read

    for name in ("read_object_from_array", "read_robot_from_array"):
        setattr(evogym.EvoSim, name, repaired(getattr(evogym.EvoSim, name)))
