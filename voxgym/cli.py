"""The command line."""

from typing import Any

import click

from voxgym import registry
from voxgym.commands.check import check
from voxgym.commands.design import design
from voxgym.commands.errors import USER_ERRORS, one_line
from voxgym.commands.play import play
from voxgym.commands.rollout import rollout
from voxgym.commands.show import show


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
    commands=[check, design, play, rollout, show],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="voxgym")
def main() -> None:
    """Exact, batched reinforcement-learning environments in JAX."""


@main.command("list")
def list_ids() -> None:
    """Print every id."""
    click.echo("\n".join(registry.ids()))
