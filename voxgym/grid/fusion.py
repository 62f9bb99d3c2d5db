"""`stored(x)` keeps XLA from computing `x` again in each reader, for layouts that it compiles badly."""

from voxgym.core.platforms import stored

__all__ = ["stored"]
