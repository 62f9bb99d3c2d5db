"""A run's output folder, which belongs to that run alone."""

import csv
import errno
import io
import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from voxgym import parallel
from voxgym.core import checks
from voxgym.core.files import FilePath, check_writable, replace_file
from voxgym.train import checkpoints

SECONDS_BETWEEN_SAVES = 5.0
_LOCK_NAME = ".lock"


class RunFolder:
    """A folder that is new, empty or this very run's. `claim` gives one.

    Attributes:
        earlier: the checkpoint to resume from, if there is one.
        extends: the steps that the earlier run was to make, if this one asks for more.
    """

    def __init__(self, path: FilePath, run: dict[str, Any], results: Sequence[str]) -> None:
        self.path, self._run, self._results = Path(path), json.loads(json.dumps(run)), results
        self._checkpoint = self.path / checkpoints.FILE_NAME
        # Hidden entries are a desktop's, the lock, or the draft of a save that was killed.
        has_files = any(self.path.glob("[!.]*"))
        self.earlier = checkpoints.load(self._checkpoint) if self._checkpoint.exists() else None
        if self.earlier is None and has_files:
            raise ValueError(f"{self.path} is not empty, and holds no checkpoint; choose another --out")
        self.extends: int | None = None
        if self.earlier and (change := self._difference_from({"env": run["env"]} | self.earlier.run)):
            raise ValueError(f"{self.path} holds another run, with {change}; choose another --out")
        self._next_save = -np.inf

    def _difference_from(self, old: dict[str, Any]) -> str | None:
        """What makes it another run. More steps do not, nor which settings were defaults when it began."""
        if old.get("command") == self._run.get("command") == "train":
            with self.reading():
                self._run["chosen"], config = old["chosen"], dict(old["config"])
                if config.get("steps", np.inf) < (steps := self._run["config"].get("steps", 0)):
                    self.extends, old = config["steps"], old | {"config": config | {"steps": steps}}
        unnamed = {"task": None}  # "env" tells tasks apart, whatever their files are called.
        return _first_difference(old | unnamed, self._run | unnamed)

    @property
    def was_finished(self) -> bool:
        return self.earlier is not None and self.earlier.is_finished and self.extends is None

    def reading(self) -> AbstractContextManager[None]:
        """Within it, a fault in `earlier` is an error that names the file."""
        return checkpoints.reading(self._checkpoint)

    def save_is_due(self) -> bool:
        # Gathering what to save takes every host, so they must agree.
        return parallel.on_every_host(time.monotonic() > self._next_save)

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Times a save and its tables, so that those of a large sweep take at most a tenth of the run."""
        started = time.monotonic()
        yield
        ended = time.monotonic()
        self._next_save = ended + max(SECONDS_BETWEEN_SAVES, 9 * (ended - started))

    def save(self, **trees: Any) -> None:
        if parallel.is_first_host():
            checkpoints.save(self._checkpoint, self._run, **trees)

    def copy_checkpoint(self, name: str) -> None:
        if parallel.is_first_host():
            replace_file(self.path / name, self._checkpoint.read_bytes())

    def finish(self, **trees: Any) -> None:
        """Saves for the last time, once all results are written."""
        self.save(is_finished=True, **trees)
        if parallel.is_first_host():
            *others, last = (name for name in self._results if (self.path / name).exists())
            print(f"wrote {', '.join(others)} and {last} in {self.path}")
            with suppress(OSError):  # A process that still gets the old lock finds the run finished.
                (self.path / _LOCK_NAME).unlink()

    def write_table(self, name: str, rows: Iterable[Sequence[Any]]) -> None:
        if parallel.is_first_host():
            csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
            replace_file(self.path / name, text.getvalue().encode())


def folder_for(stem: str, env: Mapping[str, str]) -> str:
    """The first of `stem`, `stem-2` and so on that holds no run on an env with another fingerprint."""
    for name in chain([stem], (f"{stem}-{number}" for number in count(2))):
        checkpoint = Path(name, checkpoints.FILE_NAME)
        if not checkpoint.exists() or checkpoints.load(checkpoint).run.get("env", env) == env:
            break
    return name


@contextmanager
def claim(path: FilePath, run: dict[str, Any], results: Sequence[str]) -> Iterator[RunFolder]:
    """Keeps the folder for this process alone, until the block or the process ends.

    Args:
        path: the folder. That of a finished run is only read.
        run: what was asked for, with the environment's `fingerprint` under "env".
        results: the names of the files that the run writes.

    Raises:
        ValueError: if the folder is in use, or holds another run or other files.
        OSError: if the results cannot be written there.
    """
    with ExitStack() as held:
        with parallel.failing_together():
            folder = RunFolder(path, run, results)
            if not folder.was_finished and parallel.is_first_host():
                folder.path.mkdir(parents=True, exist_ok=True)
                for name in results:
                    check_writable(folder.path / name)
                _lock(folder.path, held)
                # Whoever held the lock before may have written since the first look.
                folder = RunFolder(path, run, results)
        if folder.earlier is not None and "env" not in folder.earlier.run:
            _say(f"{path} is of format version 1, so its keywords and world are taken to be those given")
            # If they are not, resuming would otherwise destroy the run.
            if not folder.was_finished:
                folder.copy_checkpoint("checkpoint-v1.npz")
        if folder.earlier is not None and folder.extends is not None:
            _say(f"{path} holds this run with {folder.extends} steps, which is now extended")
            if folder.earlier.is_finished:
                folder.copy_checkpoint(name := f"checkpoint-{folder.extends}.npz")
                _say(f"its agents and their log are kept in {name}")
        if folder.was_finished:
            _say(f"{path} holds this run, already finished, so it is only evaluated; for a new one use --out")
        yield folder


def _lock(folder: Path, held: ExitStack) -> None:
    try:
        held.enter_context(filelock.FileLock(folder / _LOCK_NAME, timeout=0))
    except filelock.Timeout:
        raise ValueError(
            f"{folder} is in use by another run; wait for it to end, or choose another --out"
        ) from None
    except OSError as error:
        if error.errno != errno.ENOLCK:
            raise
        _say(f"{folder} is on a file system without locks, so start no other run in it")


def _say(message: str) -> None:
    if parallel.is_first_host():
        print(message)


def _first_difference(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    def shown(record: Mapping[str, Any], name: str) -> str:
        return checks.shown(record[name]) if name in record else "unset"

    for name in {**new, **old}:
        if isinstance(new.get(name), dict) and isinstance(old.get(name), dict):
            if difference := _first_difference(old[name], new[name]):
                return difference
        elif old.get(name) != new.get(name):
            return f"{name} {shown(old, name)} in place of {shown(new, name)}"
    return None
