"""Times `voxgym demos` against MiniGrid's bot: `python -m benchmarks.demonstrations [ID]`.

The command is timed whole, from the start of Python to the last file, with an empty cache and then a filled
one. The bot only plays and stores nothing, and its time is scaled up from a sample. Then Minari reads every
episode, and replays it in the env that the data set names.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import click
import gymnasium
import minari
import numpy as np
from minigrid.utils.baby_ai_bot import BabyAIBot


def clocks() -> np.ndarray:
    """Seconds on the wall, and of the CPU in this process and its children."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def time_bot(env_id: str, episodes: int) -> np.ndarray:
    env, started = gymnasium.make(env_id), clocks()
    with redirect_stdout(io.StringIO()):
        for seed in range(episodes):
            env.reset(seed=seed)
            bot, is_over = BabyAIBot(env), False
            while not is_over:
                is_over = any(env.step(bot.replan())[2:4])
    return clocks() - started


def time_command(env_id: str, episodes: int, out: Path, cache: Path) -> np.ndarray:
    command = [sys.executable, "-m", "voxgym", "demos", env_id, f"--episodes={episodes}", f"--out={out}"]
    settings = {"JAX_COMPILATION_CACHE_DIR": str(cache), "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.1"}
    started = clocks()
    subprocess.run(command, env=os.environ | settings, check=True, stdout=subprocess.DEVNULL)
    return clocks() - started


def count_wins(folder: Path) -> int:
    dataset = minari.MinariDataset(folder / "data")
    env, wins = dataset.recover_environment(), 0
    for episode, about in zip(
        dataset, dataset.storage.get_episode_metadata(dataset.episode_indices), strict=True
    ):
        env.reset(seed=about["seed"])
        wins += [env.step(action)[1] for action in episode.actions][-1] > 0
    return wins


@click.command()
@click.argument("env_id", default="BabyAI-GoToLocal-v0")
@click.option("--episodes", default=10_000, show_default=True)
@click.option("--sample", default=2000, show_default=True, help="The episodes that the bot plays.")
def main(env_id: str, episodes: int, sample: int) -> None:
    bot = time_bot(env_id, sample) * episodes / sample
    print("MiniGrid's bot: {:.1f} s on the wall, {:.1f} s of CPU".format(*bot))
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("first", "second"):
            ours = time_command(env_id, episodes, Path(scratch, name), Path(scratch, "cache"))
            (wall, cpu), (wall_gain, cpu_gain) = ours, bot / ours
            print(
                f"{name} run: {wall:.1f} s on the wall ({wall_gain:.1f}x), {cpu:.1f} of CPU ({cpu_gain:.1f}x)"
            )
        print(f"won when replayed: {count_wins(Path(scratch, 'second'))} of {episodes}")


if __name__ == "__main__":
    main()
