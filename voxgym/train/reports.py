"""What a training run reports: its log, its tables of scores and its learning curves."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxgym.evaluation import mean_of
from voxgym.train.checkpoints import Checkpoint, best_index
from voxgym.train.figures import Curve
from voxgym.train.settings import label, spelled

Table = list[list[Any]]
"""Rows of cells, with the header first."""

_CURVE_POINTS = 100
_PER_EPISODE = ("mean_return", "success_rate", "episode_length")
LOGGED = (
    *("episodes", "mean_return", "success_rate", "entropy", "value_loss"),
    *("episode_length", "approx_kl", "clip_fraction", "wall_time"),
)


class Log(NamedTuple):
    """The updates that the seeds of one config have made."""

    settings: dict[str, Any]  # those that tell it from the sweep's other configs
    seeds: Sequence[int]
    steps: NDArray[np.int64]  # [updates]
    columns: dict[str, NDArray[Any]]  # each [updates, seeds], with NaN where there is no figure
    replays: bool = False  # whether the figures are of a curriculum's levels, and not of new ones


def log_of(part: Checkpoint, settings: dict[str, Any]) -> Log:
    """The log of one of `Checkpoint.parts` that has begun."""
    history, config = part.history(), part.run["config"]
    columns = {name: history[name].astype(np.float64) for name in LOGGED}
    for name in _PER_EPISODE:
        columns[name][history["has_estimate"] == 0] = np.nan
    steps = np.arange(1, part.updates + 1, dtype=np.int64) * config["num_envs"] * config["horizon"]
    return Log(settings, part.run["seeds"], steps, columns, config["curriculum"] != "none")


def metrics_table(logs: Sequence[Log]) -> Iterator[list[Any]]:
    """A row for each config, update and seed."""
    yield [*logs[0].settings, "seed", "steps", *LOGGED]
    for log in logs:
        settings = list(map(spelled, log.settings.values()))
        updates = np.stack(list(log.columns.values()), axis=-1).tolist()
        for steps, update in zip(log.steps, updates, strict=True):
            for seed, (episodes, *figures) in zip(log.seeds, update, strict=True):
                yield [*settings, seed, steps, int(episodes), *map(_cell, figures)]


def scores_table(logs: Sequence[Log], scores: NDArray[Any]) -> Table:
    """A row for each config and seed. Here and below, `scores` is `[configs, seeds]`."""
    return [[*logs[0].settings, "seed", "mean_return"]] + [
        [*map(spelled, log.settings.values()), seed, _cell(score)]
        for log, own in zip(logs, scores, strict=True)
        for seed, score in zip(log.seeds, own, strict=True)
    ]


def summary_table(sweep: Sequence[dict[str, Any]], scores: NDArray[Any]) -> Table:
    """A row for each config: the mean over its seeds, with a 95% confidence interval."""
    figures = [(*mean_of(own), own.min(), own.max()) for own in scores]
    return [[*sweep[0], "seeds", "mean_return", "ci_low", "ci_high", "worst_seed", "best_seed"]] + [
        [*map(spelled, settings.values()), scores.shape[1], *(_cell(figure, ".4f") for figure in row)]
        for settings, row in zip(sweep, figures, strict=True)
    ]


def summary_lines(sweep: Sequence[dict[str, Any]], seeds: Sequence[int], scores: NDArray[Any]) -> list[str]:
    """What the command prints last."""
    best = best_index(means := scores.mean(axis=1))
    if len(sweep) == 1:
        lines = [f"seed {seed}: {score:.4f}" for seed, score in zip(seeds, scores[0], strict=True)]
        lines = lines if len(seeds) > 1 else []
    else:
        table = [list(map(str, row)) for row in summary_table(sweep, scores)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths, strict=True)) for row in table]
        lines.append(f"best: {label(sweep[best])}")
    return [*lines, f"mean return: {means[best]:.4f}"]


def curve(log: Log, scores: NDArray[Any]) -> Curve:
    """The estimated return, averaged over runs of updates and then over the seeds."""
    returns, updates = log.columns["mean_return"], len(log.steps)
    starts = np.arange(0, updates, -(-updates // _CURVE_POINTS))
    # Seeds that end an episode early are the lucky ones, so an update counts only once all have a figure.
    is_known = np.isfinite(returns).all(axis=1)
    counts = np.add.reduceat(is_known.astype(int), starts)
    totals = np.add.reduceat(np.where(is_known[:, None], returns, 0), starts)
    steps = log.steps[np.append(starts[1:], updates) - 1]
    points = totals[counts > 0] / counts[counts > 0, None]
    means, _, highs = np.reshape(list(map(mean_of, points)), (-1, 3)).T
    name = label(log.settings).replace(",", ", ") or "training"
    name += " (on replayed levels)" * log.replays
    return Curve(name, steps[counts > 0], means, highs - means, (log.steps[-1], scores.mean()))


def _cell(figure: float, form: str = ".5g") -> str:
    return format(figure, form).removeprefix("nan")
