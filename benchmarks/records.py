"""What is asked of a library and what comes back. Standard library only, as every environment imports it."""

import statistics
from dataclasses import dataclass
from typing import Literal

Interface = Literal["functional", "make_vec", "make"]


@dataclass(frozen=True)
class Workload:
    """The work that every library does on every task."""

    batch: int
    cores: tuple[int, ...]
    seconds: float
    observation: Literal["partial", "rgb_partial"]
    max_steps: int | None
    interface: Interface  # voxgym's; each peer has just one
    bodies: tuple[list[list[int]], ...] = ()  # for voxel tasks: one, or one for each copy

    def episode_limit(self, keyword: str = "max_steps") -> dict[str, int]:
        """Returns the constructor keywords that cap episodes, or none to keep the task's own limit."""
        return {} if self.max_steps is None else {keyword: self.max_steps}


@dataclass(frozen=True)
class Timing:
    """The raw numbers of one process."""

    rates: list[float]  # steps/s, one per repeat
    rollout_steps: int
    compile_seconds: float | None = None
    peak_memory_mib: float = 0.0


@dataclass(frozen=True)
class Result:
    """How one library fared on one task."""

    status: Literal["ok", "absent", "failed", "timed out"]
    name: str | None = None  # the library's own name for the task
    timings: tuple[Timing, ...] = ()  # one per process; the processes ran side by side
    error: str | None = None

    @property
    def steps_per_second(self) -> float:
        return sum(statistics.median(timing.rates) for timing in self.timings)
