"""The arrays of a gridworld. Positions are `(row, col)`, with row 0 on top."""

from dataclasses import field
from typing import Any, Self

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from voxgym.core.tracing import MAY_BE_EMPTY, pytree
from voxgym.envs.base import Params, State


@pytree
class GridParams(Params):
    """A compiled world file: what each episode starts from."""

    cells: NDArray[np.unsignedinteger[Any]]  # [H, W], the things that start where they are drawn
    agent_pos: NDArray[np.int32]  # [2], or (-1, -1) if the agent has a region
    agent_dir: NDArray[np.int32]  # [], or cells.RANDOM
    carrying: NDArray[np.unsignedinteger[Any]]  # [], a cell
    scattered: NDArray[np.unsignedinteger[Any]] = field(metadata=MAY_BE_EMPTY)  # [n], things with a region
    regions: NDArray[np.int32] = field(metadata=MAY_BE_EMPTY)  # [n, 4], inclusive (top, left, bottom, right)
    mission: NDArray[np.uint8]  # [L], tokens
    landmarks: NDArray[np.int32] = field(metadata=MAY_BE_EMPTY)  # [k, 2], or (-1, i) for scattered[i]
    see_through_walls: bool = field(metadata={"static": True})
    has_random_colors: bool = field(metadata={"static": True})

    def with_full_boxes(self) -> Self:
        """The same world with wider cells, so that a layout can put something in a box."""
        names = ("cells", "carrying", "scattered")
        dtype = np.promote_types(self.cells.dtype, np.uint16)
        return self.replace(**{name: getattr(self, name).astype(dtype) for name in names})


@pytree
class GridState(State):
    """A gridworld episode at one moment."""

    padded_cells: Array  # [H + 2 margin, W + 2 margin], walled all round so that a view is one slice
    agent_pos: Array  # i32[2]
    agent_dir: Array  # i32[]
    carrying: Array  # [], a cell, EMPTY for nothing
    mission: Array  # u8[L], tokens
    landmarks: Array = field(metadata=MAY_BE_EMPTY)  # i32[n, 2], positions that the task's rules watch
    margin: int = field(metadata={"static": True})

    @property
    def cells(self) -> Array:
        """The map, `[..., H, W]`."""
        return self.padded_cells[..., self.margin : -self.margin, self.margin : -self.margin]

    def cell_at(self, positions: Array) -> Array:
        """The cells at `i32[..., 2]`, which may lie in the margin."""
        return self._at(positions).get(mode="promise_in_bounds", wrap_negative_indices=False)  # type: ignore[no-any-return]

    def with_cell(self, positions: Array, cells: Array | int) -> Self:
        """The state with `cells` written at distinct positions."""
        cells = jnp.asarray(cells, self.padded_cells.dtype)
        if positions.ndim > 1:
            # One at a time, since XLA cannot compile a step with a scatter in it as one kernel.
            each = positions, jnp.broadcast_to(cells, positions.shape[:-1])
            return lax.scan(lambda state, one: (state.with_cell(*one), None), self, each, unroll=8)[0]
        written = self._at(positions).set(
            cells, mode="promise_in_bounds", unique_indices=True, wrap_negative_indices=False
        )
        return self.replace(padded_cells=written)

    def _at(self, positions: Array) -> Any:
        return jnp.asarray(self.padded_cells).at[
            positions[..., 0] + self.margin, positions[..., 1] + self.margin
        ]
