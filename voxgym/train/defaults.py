"""The settings that each kind of task trains with, unless the user chooses others."""

from typing import Any

import numpy as np

from voxgym.envs import spaces
from voxgym.envs.base import AnyEnvironment
from voxgym.train import curriculum
from voxgym.train.ppo import Config
from voxgym.train.settings import checked_config


def default_config(env: AnyEnvironment, params: Any, **changes: Any) -> Config:
    """Settings that learn without tuning. A gridworld with a longer time limit trains for longer.

    Raises:
        ValueError: if one of the `changes` is unknown or out of range.
    """
    if isinstance(env.action_space(params), spaces.Discrete):
        settings: dict[str, Any] = {"steps": int(np.clip(12 * params.max_steps_in_episode**2, 1e6, 2e7))}
    else:
        settings = {
            "steps": 1_000_000,
            "num_envs": 128,
            "epochs": 8,
            "learning_rate": 1e-3,
            "spread_weight": 0,
        }
    config = checked_config(settings | changes)
    if config.curriculum == "none":
        return config
    return checked_config(settings | curriculum.defaults(env, params, settings["steps"]) | changes)
