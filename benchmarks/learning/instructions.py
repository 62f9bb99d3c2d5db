"""`python -m benchmarks.learning.instructions [ID ...]`: default runs, scored on MiniGrid's own levels."""

import csv
import resource
import subprocess
import sys
import time
from pathlib import Path

import click
import numpy as np

IDS = tuple(f"BabyAI-{level}-v0" for level in ("GoToRedBall", "GoToLocal", "PickupLoc", "PutNextLocal"))
WINDOW = 10  # updates


def voxgym(*arguments: str) -> list[str]:
    command = [sys.executable, "-m", "voxgym", "--no-cache", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def progress(run: Path) -> list[str]:
    """The steps, the episodes, and the episodes until the logged success rate averages 95% over a window."""
    rows = list(csv.DictReader((run / "metrics.csv").read_text().splitlines()))
    episodes = np.cumsum([int(row["episodes"]) for row in rows])
    rates = np.convolve([float(row["success_rate"] or 0) for row in rows], np.ones(WINDOW) / WINDOW, "valid")
    reached = episodes[WINDOW - 1 :][rates >= 0.95]
    return [
        f"{int(rows[-1]['steps']) / 1e6:.2f} M",
        f"{episodes[-1] / 1000:.0f} k",
        f"{reached[0] / 1000:.0f} k" if len(reached) else "never",
    ]


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--seed", default=1, show_default=True)
@click.option("--out", type=click.Path(path_type=Path), default="runs/instructions", show_default=True)
def main(ids: tuple[str, ...], seed: int, out: Path) -> None:
    """Times `voxgym train` from an empty cache, and scores its agent. MiniGrid must be installed."""
    runs = {env_id: out / f"{env_id}-seed{seed}" for env_id in ids or IDS}
    if any(run.exists() for run in runs.values()):
        raise click.UsageError(f"{out} holds one of these runs, which would not be trained again")
    click.echo("| Task | Success | Return | Steps | Episodes | Episodes to 95% | CPU time | Wall time |")
    click.echo("|---" * 8 + "|")
    for env_id, run in runs.items():
        cpu, wall = cpu_seconds(), time.perf_counter()
        voxgym("train", env_id, "--seed", str(seed), "--out", str(run))
        times = f"{cpu_seconds() - cpu:.0f} s", f"{time.perf_counter() - wall:.0f} s"
        scores = [line.split(": ")[1] for line in voxgym("eval", str(run), "--minigrid-seeds", "0:1000")[-2:]]
        click.echo(f"| {' | '.join([env_id, *scores, *progress(run), *times])} |")


if __name__ == "__main__":
    main()
