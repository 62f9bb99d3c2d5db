"""The springs at each slot, in tables that waste little on padding."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

_USUAL_COUNTS = (3, 5)  # at a block's corner, and along its side


class Group(NamedTuple):
    """Slots with about as many springs each."""

    slots: NDArray[np.int32]
    springs: NDArray[np.int32]  # [most, slots]
    far_ends: NDArray[np.int32]  # [most, slots]; the padding leads to the slot itself


class Incidence(NamedTuple):
    groups: list[Group]
    ranks: NDArray[np.int32]  # [slots], where each stands when the groups are joined

    @classmethod
    def of(cls, spring_ends: NDArray[np.int32], num_slots: int) -> Self:
        at_slot: list[list[tuple[int, int]]] = [[] for _ in range(num_slots)]
        for spring, (first, second) in enumerate(spring_ends.T.tolist()):
            at_slot[first].append((spring, second))
            at_slot[second].append((spring, first))
        counts = np.array([len(own) for own in at_slot])
        rooms = np.select([counts <= usual for usual in _USUAL_COUNTS], _USUAL_COUNTS, counts.max())
        if rooms.mean() > 0.8 * counts.max():  # too little is saved to pay for the reordering
            rooms[:] = counts.max()
        groups = []
        for room in np.unique(rooms):
            slots = np.flatnonzero(rooms == room).astype(np.int32)
            padded = [at_slot[slot] + [(0, slot)] * (room - counts[slot]) for slot in slots]
            groups.append(Group(slots, *np.array(padded, np.int32).T))
        return cls(groups, np.argsort(np.argsort(rooms, kind="stable")).astype(np.int32))
