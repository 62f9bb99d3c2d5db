"""Writes a run's log as TensorBoard events. It needs the `tensorboard` extra."""

import math
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from voxgym.extras import needs_extra
from voxgym.train.reports import Log
from voxgym.train.settings import label

with needs_extra("tensorboard"):
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter


class EventFiles:
    """An event file for each config and seed. TensorBoard's own writers would keep a thread for each."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._name = folder, f"events.out.tfevents.{time.time_ns()}.voxgym"
        self._written: dict[Path, int] = {}
        self._origins: dict[Path, float] = {}

    def write(self, logs: Iterable[Log]) -> None:
        """Adds the updates that are new since the last call."""
        for log in logs:
            for index, seed in enumerate(log.seeds):
                self._append(self._folder / label(log.settings) / f"seed={seed}" / self._name, log, index)

    def _append(self, path: Path, log: Log, index: int) -> None:
        columns = {name: column[:, index] for name, column in log.columns.items()}
        seconds, events = np.nan_to_num(columns.pop("wall_time")), []
        if path not in self._written:
            # A killed process may have left events out, so the whole log is written anew.
            for old in path.parent.glob("events.out.tfevents.*.voxgym"):
                old.unlink()
            path.parent.mkdir(parents=True, exist_ok=True)
            self._origins[path] = time.time() - seconds[-1]
            events.append(Event(wall_time=self._origins[path], file_version="brain.Event:2"))
        for update in range(self._written.get(path, 0), len(log.steps)):
            events.append(Event(wall_time=self._origins[path] + seconds[update], step=int(log.steps[update])))
            for name, column in columns.items():
                if not math.isnan(column[update]):
                    events[-1].summary.value.add(tag=name, simple_value=column[update])
        self._written[path] = len(log.steps)
        with path.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())
