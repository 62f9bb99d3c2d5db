"""A whole training run: resume or start, train, evaluate, and write the results."""

import dataclasses
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from voxgym import parallel
from voxgym.core.files import FilePath
from voxgym.envs.base import AnyEnvironment
from voxgym.render.images import save_gif
from voxgym.rollout import evaluate, film
from voxgym.train.agent import Agent
from voxgym.train.checkpoints import FILE_NAME
from voxgym.train.compatibility import describe_spaces
from voxgym.train.folder import RunFolder, claim
from voxgym.train.identity import fingerprint
from voxgym.train.ppo import Config, Metrics
from voxgym.train.saved_task import describe_task
from voxgym.train.trainer import Trainer

_RESULTS = (FILE_NAME, "metrics.csv", "curve.png", "episode.gif")
_EVALUATION_STREAM = 2**64
"""Added to a seed, so that evaluation meets levels that training did not."""
_CURVE_POINTS = 100


def train(
    env: AnyEnvironment,
    params: Any,
    config: Config,
    seeds: Sequence[int],
    out: FilePath,
    traces: Path | None = None,
) -> list[float]:
    """Trains an agent for each seed, and returns each one's mean return on fresh episodes.

    `out` gains `checkpoint.npz`, `metrics.csv`, `curve.png` and `episode.gif`. If it holds this same run,
    cut short, training goes on from the checkpoint and ends as it would have. If it holds this run
    finished, the agents are only evaluated, and nothing is written. `traces` is as for `Trainer`.
    """

    def scores_of(agents: Sequence[Agent]) -> list[float]:
        return [
            float(evaluate(env, params, agent, config.num_envs, seed + _EVALUATION_STREAM).mean())
            for agent, seed in zip(agents, seeds, strict=True)
        ]

    env.check_num_envs(config.num_envs)
    run = {
        "command": "train",
        "id": env.name,
        "spaces": describe_spaces(env, params),
        "seeds": list(seeds),
        "config": dataclasses.asdict(config),
        "env": fingerprint(env, params),
        "task": describe_task(env, params),
    }
    with claim(out, run, _RESULTS) as folder:
        if folder.earlier is not None and folder.was_finished:
            with folder.reading():
                agents = [folder.earlier.agent(index, env, params) for index in range(len(seeds))]
            return scores_of(agents)

        may_encode = folder.earlier is None or folder.earlier.has_encoder  # A run keeps its network.
        trainer = Trainer(env, params, config, seeds, traces, may_encode)
        history, learner = _learn(trainer, folder, config, seeds), trainer.learner
        agents = [jax.tree.map(itemgetter(index), learner.agent) for index in range(len(seeds))]
        scores = scores_of(agents)
        _write_metrics(folder, history, seeds, config.batch)
        if parallel.is_first_host():
            evaluations = [(config.updates * config.batch, score) for score in scores]
            folder.write_curve(env.name, "steps", _curves(history, seeds, config.batch), evaluations)
            best, limit = agents[int(np.argmax(scores))], params.max_steps_in_episode
            frames = film(env, params, best, limit, seeds[0] + _EVALUATION_STREAM)
            save_gif(frames, folder.path / "episode.gif", env.render_fps)
        folder.finish(learner=learner, history=history, scores=np.array(scores, np.float32))
    return scores


def _learn(trainer: Trainer, folder: RunFolder, config: Config, seeds: Sequence[int]) -> Any:
    """Makes the updates that remain, and returns the metrics of all."""
    history: list[Metrics] = []
    if (earlier := folder.earlier) is not None:
        with folder.reading():
            trainer.learner = earlier.tree("learner", trainer.learner)
            done = len(earlier.arrays["history/episodes"])
            columns = [earlier.array(f"history/{name}", done, len(seeds)) for name in Metrics._fields]
        history = list(map(Metrics, *columns, strict=True))

    with tqdm(
        total=config.updates * config.batch,
        initial=len(history) * config.batch,
        unit="step",
        unit_scale=True,
        disable=not parallel.is_first_host(),
    ) as bar:
        while len(history) < config.updates:
            history.append(latest := trainer.update())
            if latest.has_estimate.all():
                bar.set_postfix_str(f"return {latest.mean_return.mean():.3f}", refresh=False)
            bar.update(config.batch)
            if folder.save_is_due() or len(history) == config.updates:
                folder.save(learner=trainer.learner, history=_stacked(history), scores=latest.mean_return)
                _write_metrics(folder, _stacked(history), seeds, config.batch)
    return _stacked(history)


def _stacked(history: list[Metrics]) -> Any:
    """Metrics whose fields are `[updates, seeds]`."""
    return Metrics(*map(np.stack, zip(*history, strict=True)))  # type: ignore[arg-type]


def _write_metrics(folder: RunFolder, history: Any, seeds: Sequence[int], batch: int) -> None:
    def row(update: int, index: int) -> list[Any]:
        own = Metrics(*(column[update, index].item() for column in history))
        means = [f"{mean:.5g}" if own.has_estimate else "" for mean in (own.mean_return, own.success_rate)]
        losses = [f"{own.entropy:.5g}", f"{own.value_loss:.5g}"]
        return [seeds[index], (update + 1) * batch, own.episodes, *means, *losses]

    header = ["seed", "steps", "episodes", "mean_return", "success_rate", "entropy", "value_loss"]
    folder.write_metrics(header, (row(*at) for at in np.ndindex(history.episodes.shape)))


def _curves(history: Any, seeds: Sequence[int], batch: int) -> dict[str, tuple[NDArray[Any], NDArray[Any]]]:
    """Each seed's estimated return, averaged over runs of updates."""
    updates = len(history.episodes)
    starts = np.arange(0, updates, -(-updates // _CURVE_POINTS))
    counts, totals = (
        np.add.reduceat(np.where(history.has_estimate, values, 0), starts)
        for values in (1, history.mean_return)
    )
    steps = np.append(starts[1:], updates) * batch
    return {
        f"seed {seed}": (steps[count > 0], total[count > 0] / count[count > 0])
        for seed, count, total in zip(seeds, counts.T, totals.T, strict=True)
    }
