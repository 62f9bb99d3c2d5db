"""Runs copies of a task for a Python loop, where a call into JAX can cost more than the step itself."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from voxgym.adapters.copies import Copy, Episode, Request, Results
from voxgym.adapters.packing import PackedTree, Shapes
from voxgym.adapters.programs import Program, programs
from voxgym.envs.base import Observation
from voxgym.envs.spaces import Box, Discrete


class Runner:
    """Holds the episodes of `count` copies, or of one with no batch axis if `count` is None.

    The arrays that `reset` and `step` return are valid until the next call.

    Attributes:
        request: the arrays into which to write the next call's actions, or the copies that it restarts.
    """

    def __init__(self, copy: Copy, actions: Discrete | Box, params: Any, count: int | None) -> None:
        self._arguments = copy, actions, params, count
        action = jax.ShapeDtypeStruct(actions.shape, actions.dtype)
        layout, reset, step = programs(copy, action, Shapes.of(params), count)
        self._layout = layout
        # The row is params, request, episodes, output. Calls read the first three and write the last two.
        starts = np.cumsum([0, layout.params.size, layout.request.size, layout.episodes.size])
        row = np.zeros(starts[3] + max(reset.output.size, step.output.size), np.uint8)
        self._params = PackedTree(layout.params, row)
        self._request = PackedTree(layout.request, row[starts[1] :])
        self._episodes = PackedTree(layout.episodes, row[starts[2] :])
        self._params.write(params, layout.shared)
        self._request.apart = [np.zeros(like.shape, like.dtype) for like in layout.request.apart]
        self._episodes.apart = [jnp.zeros_like(like, device=layout.split) for like in layout.episodes.apart]
        self.request: Request = self._request.read()
        self.reset: Callable[[], Observation] = self._caller(reset, row[: starts[3]], row[starts[2] :])
        self.step: Callable[[], Results] = self._caller(step, row[: starts[3]], row[starts[2] :])

    @property
    def episodes(self) -> Episode:
        """Small arrays are views, which can be written to. Large ones last until the next call."""
        episodes: Episode = self._episodes.read()
        return episodes

    @episodes.setter
    def episodes(self, episodes: Episode) -> None:
        self._episodes.write(episodes, self._layout.split)

    def with_params(self, params: Any) -> "Runner":
        """The same episodes, going on in another world."""
        copy, actions, _, count = self._arguments
        runner = Runner(copy, actions, params, count)
        runner.episodes = self.episodes
        return runner

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled programs cannot be pickled, and views would come back as copies."""
        return Runner, self._arguments, jax.tree.map(np.array, self.episodes)

    def __setstate__(self, episodes: Episode) -> None:
        self.episodes = episodes

    def _caller(
        self, program: Program, read: NDArray[np.uint8], rest: NDArray[np.uint8]
    ) -> Callable[[], Any]:
        call, params, request, episodes = program.call, self._params, self._request, self._episodes
        output = PackedTree(program.output, rest[self._layout.episodes.size :])
        written = rest[: self._layout.episodes.size + program.output.size]

        def call_with_row_alone() -> Any:
            written[:] = call(read)
            return output.read()

        def call_with_all() -> Any:
            row, episodes.apart, shown = call(read, params.apart, request.apart, episodes.apart)
            written[:] = row
            output.apart = list(map(np.asarray, shown))
            return output.read()

        return call_with_row_alone if program.is_one_kernel else call_with_all
