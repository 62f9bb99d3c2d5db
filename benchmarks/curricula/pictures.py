"""The figures of docs/curricula.md."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

import voxgym
from voxgym.evaluation import mean_of
from voxgym.render.images import save_gif
from voxgym.rollout import film
from voxgym.train.checkpoints import load_policy

NAMES = {"dr": "Domain randomisation", "plr": "Robust PLR", "accel": "ACCEL", "flat": "Flat ground"}
_FRAME_STRIDE = 3


def save_bars(path: Path, rates: Mapping[str, Mapping[str, Any]]) -> None:
    """A bar for each method and set, with a dot for each seed."""
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(rates)
    for number, (method, sets) in enumerate(rates.items()):
        means, _, highs = np.transpose([mean_of(own) for own in sets.values()])
        places = np.arange(len(sets)) + (number - (len(rates) - 1) / 2) * width
        axes.bar(places, means, width, yerr=highs - means, capsize=3, label=NAMES[method], alpha=0.8)
        axes.plot(places - width / 4, list(sets.values()), "k.", markersize=3)
        axes.set_xticks(range(len(sets)), list(sets))
    axes.set(ylabel="held-out solve rate", ylim=(0, 1))
    axes.set_title("Means with 95% confidence intervals, and a dot for each seed", size="medium")
    figure.legend(loc="outside lower center", ncols=len(rates), frameon=False)
    figure.savefig(path, dpi=110)


def save_race(path: Path, runs: Mapping[str, Path], world: Path) -> None:
    """The runs' walkers side by side, each in its first episode in the world."""
    env, params = voxgym.make("VoxelWorld-v0", world=world)

    def frames(name: str) -> Iterator[Any]:
        played = film(env, params, load_policy(runs[name], env, params), params.max_steps_in_episode, 0)
        for frame in islice(played, 0, None, _FRAME_STRIDE):
            image = Image.fromarray(frame).resize((350, 210), Image.Resampling.BOX)
            ImageDraw.Draw(image).text((8, 6), NAMES[name], "black", font_size=16)
            yield np.pad(image, ((0, 0), (2, 2), (0, 0)), constant_values=255)

    save_gif(map(np.hstack, zip(*map(frames, runs), strict=False)), path, env.render_fps / _FRAME_STRIDE)
