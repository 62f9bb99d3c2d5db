"""Levels as values, and what a curriculum keeps them in. It needs JAX alone, so any trainer can use it."""

from voxgym.levels.buffer import LevelBuffer
from voxgym.levels.scores import best_return, max_monte_carlo, positive_value_loss
from voxgym.levels.shipped import held_out
from voxgym.levels.values import equal, pick, stack

__all__ = [
    "LevelBuffer",
    "best_return",
    "equal",
    "held_out",
    "max_monte_carlo",
    "pick",
    "positive_value_loss",
    "stack",
]
