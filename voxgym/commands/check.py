"""`voxgym check`."""

import click

from voxgym.commands.errors import USER_ERRORS, one_line
from voxgym.envs.gridworld.solver.survey import solvability
from voxgym.worlds import EvoWorld


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--fix", is_flag=True, help="Raise a grid_height that is too small, and rewrite the file.")
def check(files: tuple[str, ...], fix: bool) -> None:
    """Check world files, and whether gridworlds can be won. The exit status is 1 if any is bad."""
    failed = False
    for path in files:
        try:
            click.echo(f"{path}: {_check(path, fix)}")
        except USER_ERRORS as error:
            click.echo(one_line(error), err=True)
            failed = True
    raise click.exceptions.Exit(int(failed))


def _check(path: str, fix: bool) -> str:
    try:
        world, outcome = EvoWorld.from_json(path), "ok"
    except ValueError:
        if not fix:
            raise
        world = EvoWorld.from_json(path, grow=True)
        world.to_json(path, keep_metadata=True)
        outcome = f"fixed, grid_height is now {world.grid_height}"
    family = "gridworld" if world.is_gridworld else "voxel world"
    summary = f"{outcome} ({family}, {world.grid_width} x {world.grid_height})"
    if not world.is_gridworld:
        return summary
    status, finding = solvability(world)
    if status == "unsolvable":
        raise ValueError(f"{path}: {finding}")
    return f"{summary}, {finding}"
