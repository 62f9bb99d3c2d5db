"""The shortest walks from one pose to all others. A pose is `4 * flat cell index + direction`."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from voxgym.envs.gridworld.actions import Actions


class Walks:
    """Walks over `open_cells`, `bool[H, W]`, whose outermost cells must be closed."""

    def __init__(self, open_cells: NDArray[np.bool_], start: int) -> None:
        width, poses = open_cells.shape[1], np.arange(4 * open_cells.size, dtype=np.int32)
        self.start = start
        self.ahead = np.clip(
            (poses >> 2) + np.array([1, width, -1, -width])[poses & 3], 0, open_cells.size - 1
        )
        forward = np.where(open_cells.ravel()[self.ahead], self.ahead << 2 | poses & 3, poses)
        turns = [poses & ~3 | poses + spin & 3 for spin in (-1, 1)]
        self._next = np.stack([*turns, forward], axis=1, dtype=np.int32)  # In the order of `Actions`.
        starts = np.arange(0, self._next.size + 1, 3, dtype=np.int32)
        graph = csr_array((np.ones(self._next.size), self._next.ravel(), starts), shape=(len(poses),) * 2)
        (self.steps,), (self._previous,) = dijkstra(graph, indices=[start], return_predecessors=True)

    def actions_to(self, pose: int) -> list[int]:
        actions = []
        while pose != self.start:
            previous = int(self._previous[pose])
            actions.append(int(Actions(self._next[previous].tolist().index(pose))))
            pose = previous
        return actions[::-1]
