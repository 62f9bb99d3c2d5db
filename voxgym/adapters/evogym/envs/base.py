"""Where Evolution Gym keeps its base classes."""

from voxgym.adapters.evogym.base import BenchmarkBase, EvoGymBase

__all__ = ["BenchmarkBase", "EvoGymBase"]
