"""Importing this registers Evolution Gym's 32 ids with Gymnasium, without a prefix and in float64."""

from voxgym.adapters import register_entry_points
from voxgym.adapters.evogym import *  # noqa: F403  As in Evolution Gym, all of those are here too.
from voxgym.adapters.evogym.envs import base  # noqa: F401
from voxgym.adapters.evogym.utils import BASELINE_ENV_NAMES

for _id in BASELINE_ENV_NAMES:
    register_entry_points(_id, _id, entry_point="voxgym.adapters.evogym.tasks:Float64TaskEnv")
