"""Runs copies of a task for a Python loop, where a call into JAX can cost more than the step itself."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import get_abstract_mesh
from numpy.typing import NDArray

from voxgym.adapters.copies import Copy, Episode, Request, Results
from voxgym.adapters.packing import PackedTree, Shapes
from voxgym.adapters.programs import Program, mesh_for, programs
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
        with jax.set_mesh(None):
            layout, reset, step = programs(
                copy, action, Shapes.of(params), count, mesh_for(copy.env, count or 1)
            )
            zeros = [jnp.zeros_like(like, device=layout.split) for like in layout.episodes.apart]
        self._layout = layout
        # The row is params, request, episodes, output. Calls read the first three and write the last two.
        request_at, episodes_at, output_at = accumulate(packing.size for packing in layout.inputs)
        row = np.zeros(output_at + max(reset.output.size, step.output.size), np.uint8)
        self._params = PackedTree(layout.params, row)
        self._request = PackedTree(layout.request, row[request_at:])
        self._episodes = PackedTree(layout.episodes, row[episodes_at:])
        self._params.write(params, layout.shared)
        self._request.apart = [np.zeros(like.shape, like.dtype) for like in layout.request.apart]
        self._episodes.apart = zeros
        self.request: Request = self._request.read()
        self.reset: Callable[[], Observation] = self._caller(reset, row[:output_at], row[episodes_at:])
        self.step: Callable[[], Results] = self._caller(step, row[:output_at], row[episodes_at:])

    @property
    def is_lost(self) -> bool:
        """Whether an interrupted call has used up the episodes, without returning new ones."""
        return any(leaf.is_deleted() for leaf in self._episodes.apart)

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
        return Runner, self._arguments, jax.device_get(self.episodes)

    def __setstate__(self, episodes: Episode) -> None:
        self.episodes = episodes

    def _caller(
        self, program: Program, read: NDArray[np.uint8], rest: NDArray[np.uint8]
    ) -> Callable[[], Any]:
        call, params, request, episodes = program.call, self._params, self._request, self._episodes
        output = PackedTree(program.output, rest[self._layout.episodes.size :])
        written = rest[: self._layout.episodes.size + program.output.size]

        def run() -> Any:
            if not get_abstract_mesh().empty:
                with jax.set_mesh(None):  # The caller's mesh has other devices than ours.
                    return run()
            if program.takes_row_alone:
                written[:] = call(read)
            else:
                written[:], episodes.apart, shown = call(read, params.apart, request.apart, episodes.apart)
                output.apart = list(map(np.asarray, shown))
            return output.read()

        return run
