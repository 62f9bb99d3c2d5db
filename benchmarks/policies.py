"""The actions that every library plays, drawn off the clock."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks.records import Workload

MINIGRID_NUMBERS = (0, 1, 2, 3, 4, 5)
_WAIT = 5  # toggling an empty cell


class Policy:
    """Uniform actions, or a script that wins each episode, with the copies at scattered points of it.

    Args:
        space: a discrete or a box space, Gymnasium's or voxgym's.
        reset_steps: 1 for a library that spends a step on each reset.
        numbers: the library's number for each of MiniGrid's actions.
    """

    def __init__(
        self, space: Any, workload: Workload, reset_steps: int = 0, numbers: Sequence[int] = MINIGRID_NUMBERS
    ) -> None:
        self._space, self._batch, self._rng = space, workload.batch, np.random.default_rng(0)
        script = [*workload.script, *[_WAIT] * reset_steps] if workload.script else []
        self._script, self._wait = np.array([numbers[action] for action in script], np.int32), numbers[_WAIT]
        self._clocks = -self._rng.integers(max(1, len(script)), size=self._batch)

    def draw(self, steps: int) -> np.ndarray:
        """The next actions, `[steps, batch, ...]`."""
        space, shape = self._space, (steps, self._batch)
        if len(self._script):
            clocks, self._clocks = self._clocks + np.arange(steps)[:, None], self._clocks + steps
            return np.where(clocks < 0, self._wait, self._script[clocks % len(self._script)])
        if hasattr(space, "n"):
            return self._rng.integers(space.n, size=shape, dtype=np.int32)
        return self._rng.uniform(space.low, space.high, (*shape, *space.shape)).astype(space.dtype)

    def check(self, rewards: Any) -> None:
        """Raises unless, in these consecutive steps, each copy won once for each round of the script."""
        if len(self._script):
            wins = (np.asarray(rewards) > 0).sum(axis=0)
            if len(rewards) < len(self._script) or wins.min() < len(rewards) // len(self._script):
                raise RuntimeError("the script did not win every episode; it needs a task with one layout")
