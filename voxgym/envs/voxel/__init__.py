"""Soft robots that behave as Evolution Gym's do. To write a task, subclass `VoxelEnv`."""

from voxgym.envs.voxel import observations
from voxgym.envs.voxel.env import VoxelEnv
from voxgym.envs.voxel.rules import Ending, passes, tips_over
from voxgym.envs.voxel.state import Moment, VoxelParams, VoxelState

__all__ = ["Ending", "Moment", "VoxelEnv", "VoxelParams", "VoxelState", "observations", "passes", "tips_over"]
