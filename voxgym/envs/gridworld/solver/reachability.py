"""A quick proof that a level cannot be won, from an agent with more powers than the real one."""

from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.babyai.clauses import MAX_CLAUSES
from voxgym.envs.gridworld.babyai.verifier import Progress, has_instruction
from voxgym.envs.gridworld.export import Snapshot
from voxgym.envs.gridworld.rules import Rules
from voxgym.envs.gridworld.state import GridState


def is_out_of_reach(level: Snapshot, state: GridState, rules: Rules) -> bool:
    """Whether the goal is out of reach even for an agent that walks through objects and keeps every key."""
    if not rules.is_built_in:
        return False  # Nothing is known of what a user's own rules need.
    width = level.cells.dtype.itemsize
    layers = [level.cells >> cells.CELL_BITS * depth for depth in range(width)]
    carried = np.array([level.carrying >> cells.CELL_BITS * depth for depth in range(width)])
    region = _region(level, layers, carried)
    touched = ndimage.binary_dilation(region)

    if has_instruction(state):
        return lacks_a_thing(
            jax.device_get(state.memory), np.asarray(state.cells)[touched], int(state.carrying)
        )
    if rules.goal in ("match", "open_in_order"):
        needed = level.landmarks[:1] if rules.goal == "match" else level.landmarks[:2]
        return not all(
            touched[place] or cells.kind_of(level.cells[place]) == cells.OPEN_DOOR for place in needed
        )
    within = touched if rules.goal.startswith("go_to") else region
    return not any(
        cells.is_target(things).any() for things in (carried, *(layer[within] for layer in layers))
    )


def lacks_a_thing(progress: Progress, things: NDArray[Any], load: int) -> bool:
    """Whether a clause that remains names none of these cells, nor the load."""
    marks = np.bitwise_or.reduce(cells.marks_of(np.append(things, things.dtype.type(load))))
    needed = progress.unfinished | (progress.unfinished & progress.put) << MAX_CLAUSES
    # A thing that has gone can still be gone to, until the next `drop`.
    return bool(needed & ~marks & ~(progress.go_to * progress.ghosts.any()))


def _region(level: Snapshot, layers: list[NDArray[Any]], carried: NDArray[Any]) -> NDArray[np.bool_]:
    kinds, colors = cells.kind_of(level.cells), cells.color_of(level.cells)
    keys: list[int] = []
    while True:
        barred = np.isin(kinds, (cells.WALL, cells.LAVA)) | (kinds == cells.LOCKED_DOOR) & ~np.isin(
            colors, keys
        )
        barred[level.agent_pos] = False
        areas, _ = ndimage.label(~barred)
        region: NDArray[np.bool_] = areas == areas[level.agent_pos]
        things = np.concatenate([carried, *(layer[region] for layer in layers)])
        found = np.unique(cells.color_of(things[cells.kind_of(things) == cells.KEY])).tolist()
        if found == keys:
            return region
        keys = found
