"""How long `voxgym train` takes to make its first update, with an empty cache and again with another seed.

Run it with `python -m benchmarks.first_update [ID]`, on Linux.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click


def wait_for_first_update(env_id: str, seed: int, folder: Path) -> float:
    """Seconds from starting the process until its first checkpoint, which follows its first update."""
    out = folder / f"seed{seed}"
    command = [sys.executable, "-m", "voxgym", "train", env_id, "--seed", str(seed), "--out", str(out)]
    variables = os.environ | {"XDG_CACHE_HOME": str(folder), "VOXGYM_NO_CACHE": "0"}
    variables.pop("JAX_COMPILATION_CACHE_DIR", None)
    started = time.perf_counter()
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        while not (out / "checkpoint.npz").exists():
            if process.poll() is not None:
                raise click.ClickException(process.communicate()[1])
            time.sleep(0.01)
        process.kill()
        return time.perf_counter() - started


@click.command()
@click.argument("env_id", default="MiniGrid-DoorKey-6x6-v0")
@click.option("--repeats", type=click.IntRange(1), default=5, show_default=True)
def main(env_id: str, repeats: int) -> None:
    shares = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            first, second = (wait_for_first_update(env_id, seed, Path(folder)) for seed in range(2))
        shares.append(second / first)
        click.echo(f"first run {first:.2f} s, second run {second:.2f} s")
    click.echo(f"the second waits {statistics.median(shares):.0%} as long as the first, as a median")


if __name__ == "__main__":
    main()
