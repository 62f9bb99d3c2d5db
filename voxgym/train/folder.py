"""A run's output folder, which belongs to that run alone."""

import csv
import hashlib
import io
import json
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from numpy.typing import ArrayLike

from voxgym import parallel
from voxgym.extras import needs_extra
from voxgym.train import checkpoints
from voxgym.worlds import fields
from voxgym.worlds.files import FilePath, replace_file

with needs_extra("train"):
    import matplotlib  # noqa: F401

SECONDS_BETWEEN_SAVES = 5.0


class RunFolder:
    """Opens a folder that is new, empty or this very run's.

    Attributes:
        earlier: the checkpoint to resume from, if there is one.
    """

    def __init__(self, path: FilePath, run: dict[str, Any]) -> None:
        self.path, self._run = Path(path), json.loads(json.dumps(run))
        self._checkpoint = self.path / checkpoints.FILE_NAME
        self.earlier = checkpoints.load(self._checkpoint) if self._checkpoint.exists() else None
        if self.earlier is not None and (change := _first_difference(self.earlier.run, self._run)):
            raise ValueError(f"{self.path} holds another run, with {change}; choose another --out")
        # Hidden entries are a desktop's, or the draft of a save that was killed.
        if self.earlier is None and any(self.path.glob("[!.]*")):
            raise ValueError(f"{self.path} is not empty, and holds no checkpoint; choose another --out")
        self.path.mkdir(parents=True, exist_ok=True)
        self._saved_at = -np.inf

    def save_is_due(self) -> bool:
        is_due = time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES
        # Gathering what to save takes every host, so they must agree.
        return bool(multihost_utils.broadcast_one_to_all(is_due) if jax.process_count() > 1 else is_due)

    def save(self, **trees: Any) -> None:
        if parallel.is_first_host():
            checkpoints.save(self._checkpoint, self._run, **trees)
        self._saved_at = time.monotonic()

    def write_metrics(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([header, *rows])
        if parallel.is_first_host():
            replace_file(self.path / "metrics.csv", text.getvalue().encode())

    def write_curve(self, title: str, x_label: str, lines: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.subplots()
        for label, (x, y) in lines.items():
            axes.plot(x, y, label=label)
        axes.set(title=title, xlabel=x_label, ylabel="return")
        axes.grid(alpha=0.3)
        axes.legend()
        figure.savefig(content := io.BytesIO(), format="png", dpi=110)
        replace_file(self.path / "curve.png", content.getvalue())


def fingerprint(env: Any, params: Any) -> str:
    """Tells apart two envs of one id, such as those of two world files."""
    digest = hashlib.sha256(repr(env.program).encode())
    for leaf in jax.tree.leaves(params):
        digest.update(np.asarray(leaf).tobytes())
    return digest.hexdigest()[:16]


def _first_difference(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    for name, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(name), dict):
            if difference := _first_difference(old[name], value):
                return difference
        elif old.get(name) != value:
            return f"{name} {fields.shown(old.get(name))} in place of {fields.shown(value)}"
    return None
