"""Draws learning curves."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxgym.core.files import FilePath, replace_file

_DISTINCT_COLORS = 10
_MOST_LABELS = 16


class Curve(NamedTuple):
    label: str
    x: NDArray[Any]
    y: NDArray[Any]
    margin: NDArray[Any] | float = np.nan  # half the height of the confidence band
    evaluation: tuple[float, float] = (np.nan, np.nan)


def save_curves(path: FilePath, title: str, x_label: str, y_label: str, curves: Sequence[Curve]) -> None:
    """Draws each curve with its band, and its evaluation as a dot. Of many, the legend names the best."""
    from matplotlib import colormaps
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    if len(curves) > _DISTINCT_COLORS:
        axes.set_prop_cycle(color=colormaps["turbo"](np.linspace(0.05, 0.95, len(curves))).tolist())
    lines = [axes.plot(curve.x, curve.y, label=curve.label)[0] for curve in curves]
    for curve, line in zip(curves, lines, strict=True):
        axes.plot(*curve.evaluation, "o", color=line.get_color(), markersize=4)
    # The band of a few seeds can be far wider than the range of returns, and must not set the scale.
    axes.set(title=title, xlabel=x_label, ylabel=y_label, ylim=axes.get_ylim())
    for (_, x, y, margin, _), line in zip(curves, lines, strict=True):
        axes.fill_between(x, y - margin, y + margin, color=line.get_color(), alpha=0.12, linewidth=0.8)
    axes.grid(alpha=0.3)

    scores = np.array([curve.evaluation[1] for curve in curves])
    named = [lines[index] for index in sorted(np.argsort(-scores, stable=True)[:_MOST_LABELS])]
    if np.isfinite(scores).any():
        named += axes.plot([], [], "o", color="gray", markersize=4, label="final evaluation")
    heading = f"best {_MOST_LABELS} of {len(curves)}" if len(curves) > _MOST_LABELS else None
    legend = figure.legend(handles=named, title=heading, loc="outside right upper", fontsize="small")
    figure.set_figwidth(6.5 + legend.get_window_extent().width / figure.dpi)
    figure.savefig(content := io.BytesIO(), format="png", dpi=150)
    replace_file(path, content.getvalue())
