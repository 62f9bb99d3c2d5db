"""A whole training run: resume or start, train, evaluate, and write the results."""

import dataclasses
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from voxgym import parallel
from voxgym.envs.base import AnyEnvironment
from voxgym.render.images import save_gif
from voxgym.rollout import evaluate, film
from voxgym.train.checkpoints import describe_spaces
from voxgym.train.folder import RunFolder, fingerprint
from voxgym.train.ppo import Config, Metrics
from voxgym.train.trainer import Trainer
from voxgym.worlds.files import FilePath

_EVALUATION_STREAM = 2**64
"""Added to a seed, so that evaluation meets levels that training did not."""
_CURVE_POINTS = 100


def train(
    env: AnyEnvironment, params: Any, config: Config, seeds: Sequence[int], out: FilePath
) -> list[float]:
    """Trains an agent for each seed, and returns each one's mean return on fresh episodes.

    `out` gains `checkpoint.npz`, `metrics.csv`, `curve.png` and `episode.gif`. If it holds this same run,
    cut short, training goes on from the checkpoint and ends as it would have.
    """
    run = {"command": "train", "id": env.name, "spaces": describe_spaces(env, params)}
    folder = RunFolder(
        out,
        run | {"seeds": list(seeds), "config": dataclasses.asdict(config), "world": fingerprint(env, params)},
    )
    trainer = Trainer(env, params, config, seeds)
    history: list[Metrics] = []
    if folder.earlier is not None:
        trainer.learner = folder.earlier.tree("learner", trainer.learner)
        history = list(map(Metrics, *(folder.earlier.arrays[f"history/{name}"] for name in Metrics._fields)))

    batch = config.num_envs * config.horizon
    quiet = not parallel.is_first_host()
    with tqdm(
        total=config.updates * batch,
        initial=len(history) * batch,
        unit="step",
        unit_scale=True,
        disable=quiet,
    ) as bar:
        while len(history) < config.updates:
            history.append(latest := trainer.update())
            if latest.episodes.any():
                bar.set_postfix_str(
                    f"return {latest.total_return.sum() / latest.episodes.sum():.3f}", refresh=False
                )
            bar.update(batch)
            if folder.save_is_due() or len(history) == config.updates:
                folder.save(learner=trainer.learner, history=_stacked(history))
                _write_metrics(folder, _stacked(history), seeds, batch)

    _write_metrics(folder, _stacked(history), seeds, batch)
    agents = trainer.learner.agent
    agents_by_seed = [jax.tree.map(itemgetter(index), agents) for index in range(len(seeds))]
    scores = [
        float(evaluate(env, params, agent, config.num_envs, seed + _EVALUATION_STREAM).mean())
        for agent, seed in zip(agents_by_seed, seeds, strict=True)
    ]
    if parallel.is_first_host():
        folder.write_curve(run["id"], "steps", _curves(_stacked(history), seeds, batch))
        frames = film(
            env,
            params,
            agents_by_seed[int(np.argmax(scores))],
            params.max_steps_in_episode,
            seeds[0] + _EVALUATION_STREAM,
        )
        save_gif(frames, folder.path / "episode.gif", env.render_fps)
    return scores


def _stacked(history: list[Metrics]) -> Any:
    """Metrics whose fields are `[updates, seeds]`."""
    return Metrics(*map(np.stack, zip(*history, strict=True)))  # type: ignore[arg-type]


def _write_metrics(folder: RunFolder, history: Any, seeds: Sequence[int], batch: int) -> None:
    def row(update: int, index: int) -> list[Any]:
        episodes, total, successes, entropy, value_loss = (column[update, index].item() for column in history)
        means = [f"{total / episodes:.5g}", f"{successes / episodes:.5g}"] if episodes else ["", ""]
        return [seeds[index], (update + 1) * batch, episodes, *means, f"{entropy:.5g}", f"{value_loss:.5g}"]

    header = ["seed", "steps", "episodes", "mean_return", "success_rate", "entropy", "value_loss"]
    folder.write_metrics(header, (row(*at) for at in np.ndindex(history.episodes.shape)))


def _curves(history: Any, seeds: Sequence[int], batch: int) -> dict[str, tuple[NDArray[Any], NDArray[Any]]]:
    updates = len(history.episodes)
    starts = np.arange(0, updates, -(-updates // _CURVE_POINTS))
    episodes, totals = (
        np.add.reduceat(column, starts) for column in (history.episodes, history.total_return)
    )
    steps = np.append(starts[1:], updates) * batch
    return {
        f"seed {seed}": (steps[count > 0], total[count > 0] / count[count > 0])
        for seed, count, total in zip(seeds, episodes.T, totals.T, strict=True)
    }
