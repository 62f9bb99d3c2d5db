"""Gridworlds that behave as MiniGrid's do."""
