"""Times a sweep of 8 learning rates x 4 seeds, and 32 separate runs of the first release.

Run it with `python -m benchmarks.sweep` in a clone, on Linux or macOS. Every command starts with no cache.
The first release has no option for the learning rate, so its runs differ only in their seeds.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import click
import numpy as np

ROOT = Path(__file__).parents[1]
FIRST_RELEASE = "b0bdaf1"
TRAIN = ["train", "MiniGrid-DoorKey-6x6-v0", "--steps", "200000"]
RATES, SEEDS = "1e-4,2.5e-4,5e-4,1e-3,2e-3,4e-3,8e-3,1.6e-2", 4
MEMBERS = SEEDS * len(RATES.split(","))


def timed(source: Path, arguments: list[str], **variables: str) -> tuple[np.ndarray, str, str]:
    """Runs the voxgym in `source`, and returns its wall and CPU seconds, its output and its log."""

    def clocks() -> np.ndarray:
        return np.array([time.perf_counter(), os.times().children_user + os.times().children_system])

    variables = os.environ | variables | {"PYTHONPATH": str(source), "JAX_ENABLE_COMPILATION_CACHE": "0"}
    with tempfile.TemporaryDirectory() as folder:
        command, started = [sys.executable, "-m", "voxgym", *arguments], clocks()
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        if done.returncode:
            raise click.ClickException(done.stderr[-2000:])
        return clocks() - started, done.stdout, done.stderr


@click.command()
@click.option("--runs", type=click.IntRange(1, MEMBERS), default=MEMBERS, help="Time so many, and scale.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The first seed.")
def main(runs: int, seed: int) -> None:
    options = ["--seed", str(seed), "--seeds", str(SEEDS), "--set", f"learning_rate={RATES}"]
    sweep, output, log = timed(ROOT, [*TRAIN, *options], JAX_LOG_COMPILES="1")
    compiled = Counter(re.findall(r"Finished XLA compilation of (\S+)", log))
    click.echo(f"{output}compiled: {', '.join(f'{name} x {count}' for name, count in compiled.items())}")
    click.echo("the sweep: {:.1f} s, {:.1f} s of CPU".format(*sweep))

    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "source.zip")
        subprocess.run(["git", "archive", "-o", archive, FIRST_RELEASE, "voxgym"], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, folder)
        each = [timed(Path(folder), [*TRAIN, "--seed", str(seed + run)])[0] for run in range(runs)]
    separate = MEMBERS * np.mean(each, axis=0)
    scaled = f", scaled from {runs}" if runs < MEMBERS else ""
    click.echo(f"{MEMBERS} runs of {FIRST_RELEASE}{scaled}: {separate[0]:.1f} s, {separate[1]:.1f} s of CPU")
    click.echo("the sweep takes {:.1%} of their time, and {:.1%} of their CPU time".format(*sweep / separate))


if __name__ == "__main__":
    main()
