"""`voxgym train`."""

import re
from pathlib import Path

import click

from voxgym import parallel, registry
from voxgym.commands.cache import traces_folder
from voxgym.commands.targets import resolve, takes_target


def default_folder(target: str, seed: int) -> str:
    name = re.sub(r"[^\w.-]+", "-", Path(target).name.removesuffix(".json").removesuffix(".txt"))
    return f"runs/{name}-seed{seed}"


@click.command()
@takes_target
@click.option(
    "--seeds", type=click.IntRange(1, 1024), default=1, help="Train this many seeds, from --seed on."
)
@click.option("--steps", type=click.IntRange(1), help="Steps for each seed.  [default: set by the task]")
@click.option("--envs", type=click.IntRange(1), help="Copies for each seed, a multiple of 4.")
@click.option("--recurrent", is_flag=True, help="Give the policy a memory.")
@click.option("--out", metavar="DIR", help="The folder for the results.  [default: runs/NAME-seedN]")
def train(
    target: str,
    options: tuple[str, ...],
    seed: int,
    seeds: int,
    steps: int | None,
    envs: int | None,
    recurrent: bool,
    out: str | None,
) -> None:
    """Train a policy with PPO. Run it again to resume a run that was cut short."""
    from voxgym.train import run, trainer

    env_id, keywords = resolve(target, options)
    env, params = registry.make(env_id, **keywords)
    chosen = {name: value for name, value in {"steps": steps, "num_envs": envs}.items() if value}
    config = trainer.default_config(env, params, recurrent=recurrent, **chosen)
    out, numbers = out or default_folder(target, seed), range(seed, seed + seeds)
    scores = run.train(env, params, config, numbers, out, traces_folder())
    if parallel.is_first_host():
        for number, score in zip(numbers, scores, strict=True) if seeds > 1 else ():
            click.echo(f"seed {number}: {score:.4f}")
        click.echo(f"mean return: {sum(scores) / seeds:.4f}")
