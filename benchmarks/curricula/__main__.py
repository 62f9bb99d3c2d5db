"""Each command runs on whatever device JAX finds, and one that is run again resumes its training."""

import statistics
import time
from pathlib import Path
from typing import Any

import click
import jax
import numpy as np

import voxgym
from benchmarks.curricula import pictures
from voxgym.evaluation import mean_of, score
from voxgym.softbody.constants import VOXEL
from voxgym.train.checkpoints import load_policy
from voxgym.train.defaults import default_config
from voxgym.train.run import train
from voxgym.train.trainer import Trainer

VIEW = {"agent_view_size": 5}
SHARED = {"num_envs": 64, "hidden": 64, "minibatches": 4, "horizon": 250}
MAZE = SHARED | {"recurrent": True, "epochs": 2, "learning_rate": 2e-3}
WALKER = SHARED | {"epochs": 8, "learning_rate": 1e-3}
METHODS = {"dr": {}, "plr": {"curriculum": "plr"}, "accel": {"curriculum": "accel"}}
MAZE_SETS = ("mazes", "rooms", "corridors")
KINDS_OF_TERRAIN = ("stairs", "dips", "gaps", "mixed")


@click.group()
@click.option("--out", type=Path, default="runs/curricula", show_default=True, help="Holds runs and figures.")
@click.pass_context
def main(context: click.Context, out: Path) -> None:
    context.obj = out


def trained(out: Path, name: str, task: Any, seeds: int, **settings: Any) -> Path:
    """Trains as `voxgym train` does, and returns the run's folder."""
    config, started = default_config(*task, **settings), time.process_time()
    train(*task, config, range(seeds), folder := out / f"{name}-{config.steps}x{seeds}")
    click.echo(f"{name}: {config.updates * config.batch} steps, {time.process_time() - started:.0f} CPU s")
    return folder


def scores(folder: Path, task: Any, seeds: int, episodes: int) -> list[Any]:
    return [score(*task, load_policy(folder, *task, seed), episodes) for seed in range(seeds)]


@main.command()
@click.option("--steps", default=6_000_000, show_default=True, help="For each seed, with those that score.")
@click.option("--seeds", type=click.IntRange(2), default=3, show_default=True)
@click.option("--method", "methods", type=click.Choice(list(METHODS)), multiple=True, default=["dr", "accel"])
@click.pass_obj
def mazes(out: Path, steps: int, seeds: int, methods: tuple[str, ...]) -> None:
    """Trains on ScatteredWalls-v0, and gives the solve rates on the held-out gridworlds."""
    task = voxgym.make("ScatteredWalls-v0", **VIEW)
    files = [file for name in MAZE_SETS for file in voxgym.levels.held_out(name)]
    held_out, rates = voxgym.make("GridWorld-v0", world=files, **VIEW), {}
    for method in methods:
        folder = trained(out, f"mazes-{method}", task, seeds, steps=steps, **MAZE | METHODS[method])
        won = np.array([one.won for one in scores(folder, held_out, seeds, 32 * len(files))])
        by_set = won.reshape(seeds, len(MAZE_SETS), -1).mean(axis=2)
        rates[method] = dict(zip(MAZE_SETS, by_set.T, strict=True)) | {"all": by_set.mean(axis=1)}
        for name, own in rates[method].items():
            click.echo(f"{method}, {name}: {mean_of(own)}; seeds {own.round(3).tolist()}")
    for method in methods[1:]:
        click.echo(f"{method} less {methods[0]}: {welch(rates[method]['all'], rates[methods[0]]['all'])}")
    pictures.save_bars(out / "mazes.png", rates)


def welch(first: Any, second: Any) -> str:
    from scipy.stats import ttest_ind

    low, high = ttest_ind(first, second, equal_var=False).confidence_interval()
    return f"{first.mean() - second.mean():.4f} (95% CI {low:.4f} to {high:.4f})"


@main.command()
@click.option("--steps", default=1_200_000, show_default=True, help="For each seed, with those that score.")
@click.option("--seeds", type=click.IntRange(1), default=1, show_default=True)
@click.pass_obj
def terrain(out: Path, steps: int, seeds: int) -> None:
    """Trains walkers on flat ground and with ACCEL, and gives their distances on held-out terrain."""
    flat, files = voxgym.make("StepsAndGaps-v0", max_edits=0), voxgym.levels.held_out("terrain")
    held_out, distances, folders = voxgym.make("VoxelWorld-v0", world=files), {}, {}
    for name, task, method in (("flat", flat, "dr"), ("accel", voxgym.make("StepsAndGaps-v0"), "accel")):
        folder = folders[name] = trained(
            out, f"terrain-{name}", task, seeds, steps=steps, **WALKER | METHODS[method]
        )
        returns = np.mean(
            [one.returns for one in scores(folder, held_out, seeds, 8 * len(files))], axis=(0, 2)
        )
        voxels = returns / VOXEL
        by_kind = voxels.reshape(len(KINDS_OF_TERRAIN), -1)
        distances[name] = dict(zip(KINDS_OF_TERRAIN, by_kind, strict=True)) | {"all": voxels}
        for kind, own in distances[name].items():
            click.echo(f"{name}, {kind}: {mean_of(own)}")
    click.echo(
        f"accel less flat, over levels: {mean_of(distances['accel']['all'] - distances['flat']['all'])}"
    )
    pictures.save_race(out / "terrain.gif", folders, files[12])


@main.command()
@click.argument("env_id", default="ScatteredWalls-v0")
@click.option("--envs", default=64, show_default=True)
@click.option("--repeats", default=9, show_default=True)
def cost(env_id: str, envs: int, repeats: int) -> None:
    """Times an environment step with each curriculum, beside plain PPO with the same settings."""
    task = voxgym.make(env_id)
    settings = {"num_envs": envs, "horizon": default_config(*task, curriculum="plr").horizon}
    # Processor time is the steadier on a busy CPU, but says nothing of an accelerator.
    clock = time.process_time if jax.default_backend() == "cpu" else time.perf_counter
    trainers = {
        name: Trainer(*task, default_config(*task, **settings | own), [0]) for name, own in METHODS.items()
    }
    times: dict[str, list[float]] = {name: [] for name in trainers}
    for _ in range(1 + repeats):
        for name, trainer in trainers.items():
            started = clock()
            trainer.update()
            times[name].append((clock() - started) / (envs * settings["horizon"]))
    medians = {name: statistics.median(own[1:]) for name, own in times.items()}
    for name, median in medians.items():
        click.echo(f"{name}: {median * 1e6:.3g} µs a step, {median / medians['dr']:.2f} times plain PPO's")


if __name__ == "__main__":
    main()
