"""Terrain that is made on the device, from the height of each column of one fixed object.

A column is a word with a bit for each row, so each bit of a cell's code is one such word, read at its row.
"""

import numpy as np

from voxgym.core.arrays import AnyArray, namespace, total
from voxgym.softbody.constants import BOTTOM, LEFT, RIGHT, TOP
from voxgym.softbody.terrain import MARGIN, NODE_SHIFT, SURFACE_SHIFT, TYPE_SHIFT, WINDOW
from voxgym.worlds import FIXED


def column_codes(heights: AnyArray, highest: int) -> AnyArray:
    """The `Terrain.codes` of ground with these heights, in a table that has room for `highest`, up to 24."""
    xp = namespace(heights)
    filled = xp.pad(((1 << heights.astype(np.int32)) - 1) << MARGIN, MARGIN)
    sides = {
        TOP: filled & ~(filled >> 1),
        RIGHT: filled & ~xp.roll(filled, -1),
        BOTTOM: filled & ~(filled << 1),
        LEFT: filled & ~xp.roll(filled, 1),
    }
    surface = sides[TOP] | sides[RIGHT] | sides[BOTTOM] | sides[LEFT]
    beside = filled | xp.roll(filled, 1)
    near = [xp.roll(surface, 2 - across) << 2 for across in range(WINDOW)]
    weighted = [
        (filled, FIXED << TYPE_SHIFT),
        (beside | beside << 1, 1 << NODE_SHIFT),
        *((words, 1 << SURFACE_SHIFT + side) for side, words in sides.items()),
        *((near[bit % WINDOW] >> bit // WINDOW, 1 << bit) for bit in range(WINDOW**2)),
    ]
    rows = np.arange(highest + 2 * MARGIN, dtype=np.int32)[:, None]
    return total([(words[None] >> rows & 1) * weight for words, weight in weighted]).ravel()
