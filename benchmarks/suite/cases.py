"""One line of the report: some tasks, a workload and the peers to beat."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from benchmarks import comparison
from benchmarks.libraries import LIBRARIES, VOXGYM
from benchmarks.records import Result, Workload

Record = dict[str, Any]
"""What one task gave, as plain data: voxgym's `rate` and its costs, and the `peers`' rates by title."""

_TIME_LIMIT = 600.0


@dataclass(frozen=True)
class Case:
    label: str
    tasks: Sequence[str]
    workload: Workload
    peers: Sequence[str] | None = None  # by default all of the family's
    column: str = ""  # in a section that is shown as a grid
    batches: Sequence[int] = ()  # if given, each library runs at the one that suits it best

    def measure(self, seconds: float) -> dict[str, Any]:
        records = {task: self._measure_task(task, seconds) for task in self.tasks}
        return {"label": self.label, "column": self.column, "tasks": records}

    def _measure_task(self, task: str, seconds: float) -> Record:
        packages = comparison.packages_for(task) if self.peers is None else (*self.peers, VOXGYM.package)
        rows = [
            comparison.compare(
                task, packages, replace(self.workload, batch=batch, seconds=seconds), _TIME_LIMIT
            )
            for batch in self.batches or [self.workload.batch]
        ]
        best = {package: max((row[package] for row in rows), key=_rate) for package in packages}
        errors = {name: result.error.splitlines()[-1] for name, result in best.items() if result.error}
        own = best.pop(VOXGYM.package)
        peers = {
            LIBRARIES[name].title: _rate(result) for name, result in best.items() if result.status == "ok"
        }
        costs = ("load_seconds", "compile_seconds", "peak_memory_mib")
        spent = {name: getattr(own.timings[0], name) for name in costs if own.timings}
        return {"rate": _rate(own), "peers": peers, "errors": errors, **spent}


def ratios(records: dict[str, Record]) -> dict[str, float]:
    """voxgym's rate over the fastest peer's, for each task that both ran."""
    ran = {task: record for task, record in records.items() if record["rate"] and record["peers"]}
    return {task: record["rate"] / max(record["peers"].values()) for task, record in ran.items()}


def mean(values: Sequence[float]) -> float:
    return statistics.geometric_mean(values) if values and all(values) else 0.0


def _rate(result: Result) -> float:
    return result.steps_per_second if result.status == "ok" else 0.0
