"""Shows what a curriculum taught: its top levels over time, as a table, a sheet and world files."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from voxgym.core import draws
from voxgym.core.files import replace_file
from voxgym.envs.base import AnyEnvironment
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.solver import MOST_PLANNED_STEPS, solve
from voxgym.envs.voxel.env import VoxelEnv
from voxgym.render.voxel import draw_world
from voxgym.train.checkpoints import Checkpoint, best_index
from voxgym.train.curriculum import Snapshot, first_curricula
from voxgym.train.folder import RunFolder
from voxgym.train.settings import label

RESULTS = ("levels.png", "levels.csv")
FOLDER = "levels"

_EFFORT = 100_000  # A few hundred levels are solved, so each gets a hundredth of the usual.
_PICTURES_WIDTH = 7.5  # inches


class _Entry(NamedTuple):
    steps: int  # of training
    rank: int
    score: float
    best_return: float
    status: str  # the solver's, if the task has one
    path_length: int | None
    level: Any


def write(
    folder: RunFolder,
    parts: Sequence[Checkpoint],
    sweep: Sequence[dict[str, Any]],
    env: AnyEnvironment,
    params: Any,
) -> None:
    """Writes the results of the run's best agent that had a curriculum, if any had."""
    taught = [
        (number, part) for number, part in enumerate(parts) if part.run["config"]["curriculum"] != "none"
    ]
    if not taught:
        return
    number, part = taught[best_index([part.arrays["scores"].mean() for _, part in taught])]
    index = best_index(part.arrays["scores"])
    seed, settings = part.run["seeds"][index], sweep[number]
    batch = part.run["config"]["num_envs"] * part.run["config"]["horizon"]
    moments = [list(_entries(one, batch, env, params)) for one in _snapshots(part, index, env, params)]

    prefix = f"{f'config{number}-' * bool(settings)}seed{seed}"
    rows = [[*entry[:-1], _save(folder, prefix, entry, env, params)] for own in moments for entry in own]
    folder.write_table("levels.csv", [[*_Entry._fields[:-1], "file"], *rows])
    title = ", ".join(
        filter(None, [env.name, label(settings) or part.run["config"]["curriculum"], f"seed {seed}"])
    )
    if rows:  # There are none if every score was NaN.
        replace_file(folder.path / "levels.png", _sheet(title, list(filter(None, moments)), env, params))


def _snapshots(part: Checkpoint, index: int, env: AnyEnvironment, params: Any) -> list[Snapshot]:
    """Those of one seed, in order, and last the buffer as it stands."""

    def first(keys: Any) -> Any:
        likes = jax.vmap(env.sample_level, (0, None))(keys, params)
        return first_curricula(part.run["config"]["buffer_size"], likes)

    like = jax.eval_shape(first, np.zeros((len(part.run["seeds"]), 2), np.uint32))
    buffer, kept = _row(part.tree("learner/curriculum", like), index)
    earlier = [_row(kept, slot) for slot in np.argsort(kept.update) if 0 < kept.update[slot] < buffer.clock]
    return [*earlier, jax.device_get(jax.jit(Snapshot.of)(buffer))]


def _row(tree: Any, index: int) -> Any:
    return jax.tree.map(lambda leaf: leaf[index, ...], tree)


def _entries(snapshot: Snapshot, batch: int, env: AnyEnvironment, params: Any) -> Iterator[_Entry]:
    keys = draws.split(draws.key_or_default(None), MOST_PLANNED_STEPS)
    for place in np.flatnonzero(np.isfinite(np.asarray(snapshot.scores))).tolist():
        level, status, length = _row(snapshot.levels, place), "", None
        if isinstance(env, GridEnv):
            found = solve(env, level, params, keys=keys, effort=_EFFORT)
            status, length = found.status, len(found.actions) or None
        score, best = (round(float(values[place]), 5) for values in (snapshot.scores, snapshot.best_returns))
        yield _Entry(int(snapshot.update) * batch, place + 1, score, best, status, length, level)


def _save(folder: RunFolder, prefix: str, entry: _Entry, env: AnyEnvironment, params: Any) -> str:
    """Returns the file's name, or nothing if the task's levels have no files."""
    try:
        world = env.to_world(entry.level, params)
    except ValueError:
        return ""
    name = f"{FOLDER}/{prefix}-step{entry.steps}-rank{entry.rank:02}.json"
    # A run that was extended wrote this very level before, and the user may have edited it since.
    if not (folder.path / name).exists():
        (folder.path / FOLDER).mkdir(exist_ok=True)
        world.to_json(folder.path / name)
    return name


def _picture(level: Any, env: AnyEnvironment, params: Any) -> NDArray[np.uint8]:
    if isinstance(env, VoxelEnv):
        with suppress(ValueError):
            return draw_world(env.to_world(level, params))
    with suppress(NotImplementedError):
        return env.render_frame(level, params)
    return np.full((1, 1, 3), 255, np.uint8)


def _sheet(title: str, moments: Sequence[Sequence[_Entry]], env: AnyEnvironment, params: Any) -> bytes:
    """A row of pictures for each moment, beside charts of all its top levels."""
    from matplotlib.figure import Figure

    height, width, _ = _picture(moments[0][0].level, env, params).shape
    columns = int(np.clip(6 * height / width, 2, 6))
    row_height = min(2, _PICTURES_WIDTH / columns * height / width) + 0.25
    figure = Figure(
        figsize=(_PICTURES_WIDTH + 4, max(4.5, row_height * len(moments) + 0.5)), layout="constrained"
    )
    figure.suptitle(f"The levels of highest score: {title}", parse_math=False)
    pictures, charts = figure.subfigures(1, 2, squeeze=False, width_ratios=(_PICTURES_WIDTH, 4))[0]
    for row, entries in zip(pictures.subplots(len(moments), columns, squeeze=False), moments, strict=True):
        for axes in row:
            axes.set(xticks=[], yticks=[], frame_on=False)
        row[0].set_ylabel(
            f"step\n{entries[0].steps:,}", rotation=0, ha="right", va="center", fontsize="small"
        )
        for axes, entry in zip(row, entries, strict=False):
            axes.imshow(_picture(entry.level, env, params))
            caption = entry.status or f"best return {entry.best_return:.2f}"
            axes.set_title(
                f"path length {entry.path_length}" if entry.path_length else caption, size="small", pad=2
            )

    trends: dict[str, list[list[Any]]] = {
        "best return": [[one.best_return for one in own] for own in moments]
    }
    if isinstance(env, GridEnv):
        trends["path length"] = [[one.path_length for one in own if one.path_length] for own in moments]
        trends["share unsolvable"] = [[one.status == "unsolvable" for one in own] for own in moments]
    grid = charts.subplots(len(trends), squeeze=False, sharex=True)[:, 0]
    for axes, (name, samples) in zip(grid, trends.items(), strict=True):
        axes.plot(
            [own[0].steps for own in moments], [np.mean(own) if own else np.nan for own in samples], "o-"
        )
        axes.set_ylabel(name)
        axes.update_datalim([(0, 0), (0, name == "share unsolvable")])
        axes.grid(alpha=0.3)
    grid[0].set_title(f"Means over the top {len(moments[-1])}", size="medium")
    grid[-1].set_xlabel("steps")
    figure.savefig(content := io.BytesIO(), format="png", dpi=110)
    return content.getvalue()
