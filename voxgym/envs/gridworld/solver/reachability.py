"""A quick proof that a level cannot be won, from an agent with more powers than the real one."""

from collections.abc import Iterable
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
from voxgym.worlds import COLORS


def is_out_of_reach(level: Snapshot, state: GridState, rules: Rules) -> bool:
    """Whether the goal is out of reach even for an agent that walks through objects and keeps every key."""
    # Nothing is known of what a user's own rules need.
    return rules.is_built_in and _lacks_its_aim(level, state, rules, _region(level))


def obstacle(level: Snapshot, state: GridState, rules: Rules) -> str | None:
    """What puts the goal out of reach, as a phrase, if anything does."""
    if not is_out_of_reach(level, state, rules):
        return None
    if _lacks_its_aim(level, state, rules, np.ones(level.cells.shape, bool)):
        return "there is no goal square or other target"
    if _lacks_its_aim(level, state, rules, _region(level, given_keys=range(len(COLORS)))):
        return "walls or lava cut the agent off from its goal"
    region = _region(level)
    doors = level.cells[ndimage.binary_dilation(region) & ~region]
    colors = np.unique(cells.color_of(doors[cells.kind_of(doors) == cells.LOCKED_DOOR]))
    names = " or ".join(COLORS[color] for color in colors)
    return f"a locked door bars the way, and no {names} key is within reach"


def _lacks_its_aim(level: Snapshot, state: GridState, rules: Rules, region: NDArray[np.bool_]) -> bool:
    """Whether the goal needs something that an agent confined to `region` cannot get at."""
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
    return not cells.is_target(_things(level, within)).any()


def lacks_a_thing(progress: Progress, things: NDArray[Any], load: int) -> bool:
    """Whether a clause that remains names none of these cells, nor the load."""
    marks = np.bitwise_or.reduce(cells.marks_of(np.append(things, things.dtype.type(load))))
    needed = progress.unfinished | (progress.unfinished & progress.put) << MAX_CLAUSES
    # A thing that has gone can still be gone to, until the next `drop`.
    return bool(needed & ~marks & ~(progress.go_to * progress.ghosts.any()))


def _things(level: Snapshot, within: NDArray[np.bool_]) -> NDArray[Any]:
    """What lies `within` or in the agent's hand, and all that it contains."""
    outer = np.append(level.cells[within], np.array([level.carrying]))
    return np.concatenate([outer >> cells.CELL_BITS * depth for depth in range(level.cells.dtype.itemsize)])


def _region(level: Snapshot, given_keys: Iterable[int] = ()) -> NDArray[np.bool_]:
    kinds, colors = cells.kind_of(level.cells), cells.color_of(level.cells)
    keys = sorted(given_keys)
    while True:
        barred = np.isin(kinds, (cells.WALL, cells.LAVA)) | (kinds == cells.LOCKED_DOOR) & ~np.isin(
            colors, keys
        )
        barred[level.agent_pos] = False
        areas, _ = ndimage.label(~barred)
        region: NDArray[np.bool_] = areas == areas[level.agent_pos]
        things = _things(level, region)
        found = sorted({*keys, *cells.color_of(things[cells.kind_of(things) == cells.KEY]).tolist()})
        if found == keys:
            return region
        keys = found
