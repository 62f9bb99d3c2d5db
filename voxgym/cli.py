"""The command line."""

from typing import Any

import click
import jax

from voxgym import parallel, registry
from voxgym.commands.check import check
from voxgym.commands.design import design
from voxgym.commands.errors import USER_ERRORS, one_line
from voxgym.commands.evolve import evolve
from voxgym.commands.play import play
from voxgym.commands.rollout import rollout
from voxgym.commands.show import show
from voxgym.commands.train import train


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly on this one, as `voxgym list | head` needs.
        except USER_ERRORS as error:
            raise click.ClickException(one_line(error)) from error


@click.group(
    cls=_Commands,
    commands=[check, design, evolve, play, rollout, show, train],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="voxgym")
@click.option("--coordinator", metavar="HOST:PORT", help="With several hosts: the address of host 0.")
@click.option("--hosts", type=click.IntRange(1), help="With --coordinator: how many hosts there are.")
@click.option("--host-index", type=click.IntRange(0), help="With --coordinator: which of them this is.")
def main(coordinator: str | None, hosts: int | None, host_index: int | None) -> None:
    """Exact, batched reinforcement-learning environments in JAX."""
    parallel.use_all_cores()
    if coordinator:
        # By default JAX would listen on every interface, whatever the address names.
        jax.distributed.initialize(coordinator, hosts, host_index, coordinator_bind_address=coordinator)
    elif hosts is not None or host_index is not None:
        raise ValueError("--hosts and --host-index need --coordinator")


@main.command("list")
def list_ids() -> None:
    """Print every id."""
    click.echo("\n".join(registry.ids()))
