"""`voxgym rollout`."""

import click

from voxgym import registry
from voxgym.envs.base import MAX_ENVS
from voxgym.rollout import rollout as play
from voxgym.worlds.limits import MAX_STEPS


@click.command()
@click.argument("env_id", metavar="ID")
@click.option("--envs", type=click.IntRange(1, MAX_ENVS), default=1024, show_default=True, help="Copies.")
@click.option(
    "--steps", type=click.IntRange(1, MAX_STEPS), help="Steps in each copy.  [default: the task's limit]"
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def rollout(env_id: str, envs: int, steps: int | None, seed: int) -> None:
    """Play a batch of worlds with random actions."""
    env, params = registry.make(env_id)
    steps = steps or int(params.max_steps_in_episode)
    summary = play(env, params, envs, steps, seed)
    click.echo(f"{env_id}: {envs} envs x {steps} steps, compiled in {summary.compile_seconds:.1f} s")
    click.echo(f"episodes: {summary.episodes}")
    click.echo(f"mean return: {summary.mean_return:.4f}")
    click.echo(f"steps/s: {summary.steps_per_second:.0f}")
