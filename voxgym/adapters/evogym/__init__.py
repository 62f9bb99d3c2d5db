"""The public names of Evolution Gym's package, with its arguments and units, over voxgym's engine.

Write `voxgym.adapters.evogym` wherever a program imports `evogym`. As there, importing `envs` registers the
32 tasks under their ids without a prefix. `docs/evogym.md` lists what differs.
"""

from voxgym.adapters.evogym.base import BenchmarkBase, EvoGymBase
from voxgym.adapters.evogym.sim import EvoSim
from voxgym.adapters.evogym.utils import (
    BASELINE_ENV_NAMES,
    VOXEL_TYPES,
    Pair,
    Timer,
    draw,
    get_full_connectivity,
    get_uniform,
    has_actuator,
    hashable,
    is_connected,
    sample_robot,
)
from voxgym.adapters.evogym.viewer import EvoViewer
from voxgym.adapters.evogym.world import EvoWorld, WorldObject

__all__ = [
    "BASELINE_ENV_NAMES",
    "VOXEL_TYPES",
    "BenchmarkBase",
    "EvoGymBase",
    "EvoSim",
    "EvoViewer",
    "EvoWorld",
    "Pair",
    "Timer",
    "WorldObject",
    "draw",
    "get_full_connectivity",
    "get_uniform",
    "has_actuator",
    "hashable",
    "is_connected",
    "sample_robot",
]
