"""Draws each task's ratio to the fastest peer, for the headline paths."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.suite.cases import mean, ratios
from benchmarks.suite.tables import Cases


def plot(cases: Cases, path: Path) -> None:
    figure = Figure(figsize=(9, 1.2 + 0.5 * len(cases)), layout="constrained")
    axes, rng = figure.subplots(), np.random.default_rng(0)
    for row, case in enumerate(cases):
        values = list(ratios(case["tasks"]).values())
        axes.scatter(
            values, row + rng.uniform(-0.2, 0.2, len(values)), s=14, color="#3274a1", alpha=0.6, lw=0
        )
        axes.vlines(middle := mean(values), row - 0.35, row + 0.35, color="black")
        axes.annotate(f"{middle:.1f}x", (1.01, row), xycoords=("axes fraction", "data"), va="center")
    axes.axvline(1, color="firebrick", lw=1)
    axes.set_yticks(range(len(cases)), [case["label"].replace("`", "") for case in cases])
    axes.set(xscale="log", ylim=(len(cases) - 0.5, -0.5))
    axes.set_xlabel("Times as fast as the fastest peer. A dot is a task, and a bar the geometric mean.")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(axis="x", which="both", alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
