"""The shortest walk to a target in each world of a batch, which is most of the plan for many levels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.actions import Actions
from voxgym.envs.gridworld.babyai.clauses import MAX_CLAUSES
from voxgym.envs.gridworld.rules import SIDES
from voxgym.envs.gridworld.state import GridState

_MOVES = np.array([Actions.left, Actions.right, Actions.forward], np.int32)


def approaches(states: GridState) -> list[list[int] | None]:
    """For each world, the fewest turns and steps after which the agent faces a target, or None.

    A target is also a thing that an instruction names. `states` is a batch on the host.
    """
    # With the worlds along the last axis, NumPy works on long rows. The walls added stop `roll` wrapping.
    things = np.pad(np.asarray(states.cells), ((0, 0), (1, 1), (1, 1)), constant_values=cells.GREY_WALL)
    things = np.ascontiguousarray(things.reshape(len(things), -1).T)
    width, worlds = states.cells.shape[-1] + 2, np.arange(things.shape[1])
    strides = SIDES @ (width, 1)
    wanted = cells.is_target(things)
    if states.has_marks:
        wanted |= cells.marks_of(things) % 2**MAX_CLAUSES != 0
    is_open = cells.is_walkable(things) & (cells.kind_of(things) != cells.LAVA)
    facing, place = np.asarray(states.agent_dir), (np.asarray(states.agent_pos) + 1) @ (width, 1)

    def ahead(flags: NDArray[Any]) -> NDArray[Any]:
        """For each direction and cell, that direction's flag in the cell ahead."""
        return np.stack([np.roll(own, -stride, 0) for own, stride in zip(flags, strides, strict=True)])

    # A breadth-first search back from the targets, over `[direction, cell, world]`.
    reached = ahead(np.broadcast_to(wanted, (4, *wanted.shape)))
    distance = np.zeros(reached.shape, np.int32)
    while not reached[facing, place, worlds].all():
        distance += ~reached
        wider = reached | np.roll(reached, 1, 0) | np.roll(reached, -1, 0) | ahead(reached & is_open)
        if np.array_equal(wider, reached):
            break
        reached = wider

    lengths = np.where(reached[facing, place, worlds], distance[facing, place, worlds], -1)
    walks = np.zeros((len(worlds), max(lengths.max(), 0)), np.int32)
    for step in range(walks.shape[1]):
        further = place + strides[facing]
        facings = np.stack([(facing - 1) % 4, (facing + 1) % 4, facing])
        places = np.stack([place, place, np.where(is_open[further, worlds], further, place)])
        # Among equals, a step goes before a turn.
        best = 2 - np.argmin(distance[facings, places, worlds][::-1], axis=0)
        walks[:, step], facing, place = _MOVES[best], facings[best, worlds], places[best, worlds]
    return [
        walk[:length] if length >= 0 else None for walk, length in zip(walks.tolist(), lengths, strict=True)
    ]
