"""The geometry of slope cells. They can be drawn and inspected, but have no physics."""

import numpy as np

from voxgym.core.arrays import Floats
from voxgym.worlds.cells import CELL_NAMES, MAX_CELL_TYPE


def _solid_heights(name: str) -> list[float]:
    if not name.startswith("SLOPE"):
        return [0, 0, 0, 0] if name == "EMPTY" else [1, 1, 0, 0]
    ramp, solid, rise, *weight = name.split("_")
    length = int(ramp.removeprefix("SLOPE") or 1)
    piece = {"LIGHT": 0, "MID": 1, "HEAVY": length - 1}[weight[0]] if weight else 0
    low = (piece if solid == "UP" else length - 1 - piece) / length
    left, right = (low, low + 1 / length) if rise == "RIGHT" else (low + 1 / length, low)
    return [left, right, 0, 0] if solid == "UP" else [1, 1, right, left]


OUTLINES: Floats = np.array(
    [[(0, 1, 1, 0), _solid_heights(CELL_NAMES[kind])] for kind in range(MAX_CELL_TYPE + 1)], float
)
"""`[types, 2, 4]`: x and y of the corners of each cell type's solid part, clockwise in the unit square."""
