"""The stopwatch and the memory gauge that every library shares."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.records import Workload

Inputs = TypeVar("Inputs")

REPEATS = 5


def memory_mib(field: str) -> float:
    """This process's "VmRSS", or its peak "VmHWM". The peak that `getrusage` gives includes the parent's."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def time_rollouts(
    draw_inputs: Callable[[], Inputs], run: Callable[[Inputs], Any], steps: int, workload: Workload
) -> tuple[list[float], Any]:
    """Returns the steps/s of each repeat, after one rollout to warm up, and what the last rollout returned.

    Args:
        draw_inputs: Draws a rollout's actions and keys, off the clock.
        run: Plays one rollout, on from where the last one stopped, and returns when it is complete.
        steps: Steps in a rollout, over all copies of the environment.
        workload: Its `seconds` are shared among the repeats. Each takes at least one rollout.
    """
    run(draw_inputs())
    rates = []
    for _ in range(REPEATS):
        rollouts, elapsed = 0, 0.0
        while elapsed < workload.seconds / REPEATS:
            inputs = draw_inputs()
            start = workload.clock()
            returned = run(inputs)
            elapsed += workload.clock() - start
            rollouts += 1
        rates.append(rollouts * steps / elapsed)
    return rates, returned
