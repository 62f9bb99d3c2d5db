"""Brings the contents of an older checkpoint up to the present format, one version at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxgym.train.ppo import Config

Arrays = dict[str, NDArray[Any]]

_CURRICULUM_SETTINGS = (
    *("curriculum", "level_score", "buffer_size", "replay_percent"),
    *("temperature", "staleness", "mutation_share", "edits"),
)


def _from_version_1(header: dict[str, Any], arrays: Arrays) -> None:
    """Version 2 names the world by its keywords, marks a finished run, and keeps each copy's last return."""
    run = header["run"]
    # A digest of the arrays that one release compiled, which no other release can check.
    del run["world"]
    if run["command"] == "evolve":
        header["finished"] = len(arrays["returns"]) >= run["generations"]
        return
    config = run["config"]
    episodes, totals = arrays["history/episodes"], arrays["history/total_return"]
    header["finished"] = len(episodes) * config["num_envs"] * config["horizon"] >= config["steps"]

    running, counts = arrays["learner/worlds/running_return"], np.maximum(episodes, 1)
    recent = slice(len(episodes) * 9 // 10, None)
    arrays |= {
        "learner/worlds/last_return": np.zeros_like(running),
        "learner/worlds/has_return": np.zeros(running.shape, bool),
        "history/has_estimate": episodes > 0,
        "history/mean_return": (totals / counts).astype(np.float32),
        "history/success_rate": (arrays["history/successes"] / counts).astype(np.float32),
        "scores": totals[recent].sum(axis=0) / np.maximum(episodes[recent].sum(axis=0), 1),
    }


def _from_version_2(header: dict[str, Any], arrays: Arrays) -> None:
    """Version 3 can hold a sweep or a curriculum, tells chosen settings from defaults, and logs more."""
    run = header["run"]
    if run.get("command") != "train":
        return
    run |= {"sweep": [{}], "chosen": ["recurrent"] if run["config"]["recurrent"] else []}
    run["config"] |= {name: getattr(Config, name) for name in _CURRICULUM_SETTINGS}
    # NaN stands for a figure that was not recorded.
    arrays["learner/worlds/last_length"] = np.full_like(arrays["learner/worlds/last_return"], np.nan)
    for name in ("approx_kl", "clip_fraction", "episode_length", "wall_time"):
        arrays[f"history/{name}"] = np.full_like(arrays["history/entropy"], np.nan)


MIGRATIONS = (_from_version_1, _from_version_2)
"""Entry `n - 1` turns version `n` into the next, in place."""
