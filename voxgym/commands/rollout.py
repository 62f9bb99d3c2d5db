"""`voxgym rollout`."""

import click

from voxgym import parallel, registry
from voxgym.commands.targets import resolve, takes_target
from voxgym.envs.base import MAX_ENVS
from voxgym.render.images import check_image_path, save_gif
from voxgym.rollout import Policy, RandomPolicy, film, measure
from voxgym.worlds.limits import MAX_STEPS


@click.command()
@takes_target
@click.option("--envs", type=click.IntRange(1, MAX_ENVS), default=1024, show_default=True, help="Copies.")
@click.option(
    "--steps", type=click.IntRange(1, MAX_STEPS), help="Steps in each copy.  [default: the time limit]"
)
@click.option("--policy", "checkpoint", metavar="DIR|FILE", help="Act as `voxgym train` learned to.")
@click.option("--gif", metavar="FILE", help="Also film one episode.")
def rollout(
    target: str,
    options: tuple[str, ...],
    seed: int,
    envs: int,
    steps: int | None,
    checkpoint: str | None,
    gif: str | None,
) -> None:
    """Play a batch of worlds, at random or with a trained policy."""
    if gif is not None:
        check_image_path(gif, ".gif")
    env_id, keywords = resolve(target, options)
    env, params = registry.make(env_id, **keywords)
    policy: Policy = RandomPolicy(env.action_space(params))
    if checkpoint is not None:
        from voxgym.train.checkpoints import load_policy

        policy = load_policy(checkpoint, env, params)
    steps = steps or int(params.max_steps_in_episode)
    summary = measure(env, params, policy, envs, steps, seed)
    if not parallel.is_first_host():
        return
    if gif:
        save_gif(film(env, params, policy, steps, seed), gif, env.render_fps)
        click.echo(f"wrote {gif}")
    click.echo(f"{target}: {envs} envs x {steps} steps, compiled in {summary.compile_seconds:.1f} s")
    click.echo(f"episodes: {summary.episodes}")
    click.echo(f"mean return: {summary.mean_return:.4f}")
    click.echo(f"steps/s: {summary.steps_per_second:.0f}")
    if summary.unfinished:
        click.echo(
            f"The mean return is unknown, since {summary.unfinished} of the {envs} copies finished no "
            "episode. Leave out --steps to play whole episodes.",
            err=True,
        )
