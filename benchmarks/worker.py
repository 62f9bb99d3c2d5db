"""The process that runs inside a library's environment: one JSON request in, one line of JSON out."""

import dataclasses
import importlib
import importlib.metadata
import json
import os
import platform
import sys
from typing import Any

from benchmarks.records import Workload
from benchmarks.timing import memory_mib


def describe(package: str) -> dict[str, Any]:
    """Returns the library's task names and the versions that bear on its speed."""
    names = list(_runner(package).task_names())
    versions = {"Python": platform.python_version()}
    for dependency in (package, "jax", "gymnasium", "numpy"):
        if dependency in sys.modules:
            installed = importlib.metadata.distributions(name=dependency)
            versions[dependency] = next((each.version for each in installed), "from the checkout")
    return {"names": names, "versions": versions}


def measure(package: str, name: str, workload: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields of a `Timing`."""
    os.sched_setaffinity(0, workload["cores"])  # before the import, which sizes thread pools by it
    timing = _runner(package).measure(name, Workload(**workload))
    return dataclasses.asdict(dataclasses.replace(timing, peak_memory_mib=memory_mib("VmHWM")))


def count(package: str, name: str, workload: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields of one step's `Counts`, with the bytes for one world."""
    from benchmarks import h100, hlo  # Not every library's environment has JAX.

    work = Workload(**workload)
    counts = hlo.count(h100.optimised_hlo(_runner(package).jax_env(name, work), work))
    counts *= 1 / work.rollout_steps
    return dataclasses.asdict(counts) | {"bytes_moved": counts.bytes_moved / work.batch}


def _runner(package: str) -> Any:
    return importlib.import_module(f"benchmarks.runners.{package}")


if __name__ == "__main__":
    command = {"describe": describe, "measure": measure, "count": count}[sys.argv[1]]
    print(json.dumps(command(**json.loads(input()))))
