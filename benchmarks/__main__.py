"""The command line: `python -m benchmarks`."""

import os
import sys
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.installation import Installation
from benchmarks.libraries import LIBRARIES, VOXGYM
from benchmarks.records import Result, Workload
from benchmarks.report import Report, describe_hardware, format_rate
from voxgym import sample_robot
from voxgym.envs.voxel.ids import EVOGYM_IDS

HEADLINE_TASKS = (
    "MiniGrid-Empty-8x8-v0",
    "MiniGrid-DoorKey-8x8-v0",
    "MiniGrid-FourRooms-v0",
    "MiniGrid-Dynamic-Obstacles-8x8-v0",
    "MiniGrid-KeyCorridorS3R3-v0",
    "MiniGrid-LavaCrossingS9N2-v0",
)
COUNT = click.IntRange(min=1)
SECONDS = click.FloatRange(min=0, min_open=True)


@click.command(context_settings={"show_default": True})
@click.argument("tasks", nargs=-1)
@click.option("--all", "all_tasks", is_flag=True, help="Run every MiniGrid id that voxgym has.")
@click.option("--all-voxel", is_flag=True, help="Run all 32 of EvoGym's tasks.")
@click.option(
    "--library",
    "-l",
    "packages",
    type=click.Choice(list(LIBRARIES)),
    multiple=True,
    help="A library to run; repeat for several.  [default: all]",
)
@click.option("--batch", type=COUNT, help="Copies stepped at once.  [default: 1024, or 256 for voxel tasks]")
@click.option("--body-size", type=COUNT, default=5, help="The side of the random bodies of voxel tasks.")
@click.option("--one-body", is_flag=True, help="Give every copy the same body, not one of its own.")
@click.option("--all-cores", is_flag=True, help="Use every core this process may, not only the first.")
@click.option("--seconds", type=SECONDS, default=1.0, help="Time on the clock per library and task.")
@click.option("--observation", type=click.Choice(["partial", "rgb_partial"]), default="partial")
@click.option("--max-steps", type=COUNT, help="End episodes after this many steps, as a quick policy would.")
@click.option(
    "--interface",
    type=click.Choice(["functional", "make_vec", "make"]),
    default="functional",
    help="How voxgym is called.",
)
@click.option("--time-limit", type=SECONDS, default=300.0, help="Seconds allowed per library and task.")
@click.option(
    "--json",
    "json_path",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Also write every raw number to this file.",
)
def main(
    tasks: tuple[str, ...],
    all_tasks: bool,
    all_voxel: bool,
    batch: int | None,
    body_size: int,
    one_body: bool,
    packages: tuple[str, ...],
    all_cores: bool,
    time_limit: float,
    json_path: Path | None,
    **work: Any,
) -> None:
    """Time voxgym beside its peers on TASKS of one family (six gridworlds by default), and print a table.

    Each peer is installed once, under benchmarks/.venvs. Exits with status 1 if a measurement failed or
    timed out.
    """
    if sys.platform != "linux":
        raise click.ClickException("The benchmarks pin processes to cores, which needs Linux.")
    if bool(tasks) + all_tasks + all_voxel > 1:
        raise click.UsageError("Give just one of TASKS, --all and --all-voxel.")
    tasks = tuple(EVOGYM_IDS) if all_voxel else tasks
    families = {"voxel" if task in EVOGYM_IDS else "gridworld" for task in tasks} or {"gridworld"}
    if len(families) > 1:
        raise click.UsageError("Run gridworlds and voxel tasks separately.")
    batch = batch or (256 if "voxel" in families else 1024)
    if "voxel" in families:
        rng, count = np.random.default_rng(0), 1 if one_body or work["interface"] == "make" else batch
        work["bodies"] = tuple(
            sample_robot((body_size, body_size), rng=rng)[0].tolist() for _ in range(count)
        )
    if json_path is not None and not json_path.parent.is_dir():
        raise click.UsageError(f"--json: there is no folder {json_path.parent}.")
    cores = tuple(sorted(os.sched_getaffinity(0)))
    workload = Workload(batch=batch, cores=cores if all_cores else cores[:1], **work)

    click.echo("Setting up the libraries...", err=True)
    chosen = [
        package
        for package, library in LIBRARIES.items()
        if package in packages or (not packages and library.family in (None, *families))
    ]
    installations = {package: Installation(LIBRARIES[package]) for package in chosen}
    for task in tasks:
        if not any(each.error or each.has(task) for each in installations.values()):
            raise click.UsageError(f"No chosen library has {task!r}. Ids look like {HEADLINE_TASKS[0]}.")
    if all_tasks:
        tasks = _minigrid_ids(installations.get(VOXGYM.package) or Installation(VOXGYM))

    results = {
        task: _measure_task(task, installations, workload, time_limit) for task in tasks or HEADLINE_TASKS
    }
    versions = {package: installation.versions for package, installation in installations.items()}
    report = Report(describe_hardware(), workload, versions, results)
    click.echo(report.to_markdown())
    if json_path is not None:
        json_path.write_text(report.to_json())
    sys.exit(1 if report.problems() else 0)


def _minigrid_ids(voxgym: Installation) -> tuple[str, ...]:
    if voxgym.error is not None:
        raise click.ClickException(f"Cannot list voxgym's ids:\n{voxgym.error}")
    return tuple(name for name in voxgym.names if name.startswith("MiniGrid-"))


def _measure_task(
    task: str, installations: dict[str, Installation], workload: Workload, time_limit: float
) -> dict[str, Result]:
    """Runs the libraries back to back, so that drift in the machine's speed cancels in their ratio."""
    row = {}
    for package, installation in installations.items():
        row[package] = installation.measure(task, workload, time_limit)
        click.echo(f"{task}  {installation.library.title}: {format_rate(row[package])}", err=True)
    return row


if __name__ == "__main__":
    main()
