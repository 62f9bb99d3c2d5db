"""Draws learning curves."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxgym.core.files import FilePath, replace_file

_DISTINCT_COLORS = 10


class Curve(NamedTuple):
    label: str
    x: NDArray[Any]
    y: NDArray[Any]
    margin: NDArray[Any] | float = np.nan  # half the height of the confidence band
    evaluation: tuple[float, float] = (np.nan, np.nan)


def save_curves(path: FilePath, title: str, x_label: str, y_label: str, curves: Sequence[Curve]) -> None:
    """Draws each curve with its band, and its evaluation as a dot. Of many, all but the best are grey."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    scores = np.array([curve.evaluation[1] for curve in curves])
    best = sorted(np.argsort(-scores, stable=True)[:_DISTINCT_COLORS])
    styles: list[dict[str, Any]] = [{"color": "0.75", "zorder": 1}] * len(curves)
    for number, index in enumerate(best):
        styles[index] = {"color": f"C{number}", "zorder": 2}
    lines = []
    for curve, style in zip(curves, styles, strict=True):
        lines += axes.plot(curve.x, curve.y, label=curve.label, **style)
        axes.plot(*curve.evaluation, "o", markersize=4, **style)
    # The band of a few seeds can be far wider than the range of returns, and must not set the scale.
    axes.set(title=title, xlabel=x_label, ylabel=y_label, ylim=axes.get_ylim())
    alpha = min(0.12, 1.2 / len(curves))
    for (_, x, y, margin, _), style in zip(curves, styles, strict=True):
        axes.fill_between(
            x, y - margin, y + margin, color=style["color"], alpha=alpha, linewidth=0.8, zorder=0
        )
    axes.grid(alpha=0.3)

    named = [lines[index] for index in best]
    if np.isfinite(scores).any():
        named += axes.plot([], [], "o", color="gray", markersize=4, label="final evaluation")
    heading = f"best {len(best)} of {len(curves)}" if len(best) < len(curves) else None
    legend = figure.legend(handles=named, title=heading, loc="outside right upper", fontsize="small")
    figure.set_figwidth(6.5 + legend.get_window_extent().width / figure.dpi)
    figure.savefig(content := io.BytesIO(), format="png", dpi=150)
    replace_file(path, content.getvalue())
