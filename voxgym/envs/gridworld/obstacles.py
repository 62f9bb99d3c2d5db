"""Obstacles that wander at random."""

from functools import reduce

import jax
import jax.numpy as jnp
from jax import Array, lax

from voxgym import grid
from voxgym.core import draws
from voxgym.core.bitset import nth_set_bit
from voxgym.core.kernels import kernel_result
from voxgym.core.platforms import stored
from voxgym.envs.gridworld.cells import EMPTY
from voxgym.envs.gridworld.state import GridState

_STAY = 4
_MOST_UNROLLED = 8


def wander(key: Array, state: GridState) -> GridState:
    """Moves each landmark in turn to a uniformly drawn free cell among its eight neighbours, if it has one.

    The turns are taken on a nine-bit mask of each one's surroundings, and the map is written at the end.
    """
    if len(state.landmarks) == 0:
        return state

    def surroundings(corner: Array) -> Array:
        return lax.dynamic_slice(state.padded_cells, corner, (3, 3), allow_negative_indices=False)

    around, starts = stored((jax.vmap(surroundings)(state.landmarks + (state.margin - 1)), state.landmarks))
    around, starts = kernel_result((around, starts))  # Or XLA copies the map, to read it after it is written.
    rows, cols = starts.T
    key = stored(key)

    def bit_of(row: Array, col: Array) -> Array:
        """Where a cell is in each obstacle's mask, or 0."""
        down, right = (row - rows + 1).astype(jnp.uint32), (col - cols + 1).astype(jnp.uint32)
        return jnp.left_shift(((down < 3) & (right < 3)).astype(jnp.uint32), 3 * down + right)

    def take_turn(free: Array, number: Array) -> tuple[Array, Array]:
        options, row, col = free[number], rows[number], cols[number]
        rank = draws.random_int(draws.nth_key(key, number), 0, lax.population_count(options))
        choice = stored(jnp.where(options == 0, _STAY, nth_set_bit(options, rank, bits=16)))
        return stored(free ^ bit_of(row, col) ^ bit_of(*_moved(row, col, choice))), choice

    empty = ((around[:, bit // 3, bit % 3] == EMPTY).astype(jnp.uint32) << bit for bit in range(9))
    free = stored(reduce(jnp.bitwise_or, empty) & ~bit_of(*state.agent_pos))
    _, choices = lax.scan(take_turn, free, jnp.arange(len(starts)), unroll=_MOST_UNROLLED)
    ends = grid.position_of(*_moved(rows, cols, choices))
    return state.with_cell(starts, EMPTY).with_cell(ends, around[:, 1, 1]).replace(landmarks=ends)


def _moved(row: Array, col: Array, choice: Array) -> tuple[Array, Array]:
    return row + lax.div(choice, jnp.int32(3)) - 1, col + lax.rem(choice, jnp.int32(3)) - 1
