"""MiniGrid's test that the agent can walk up to every object and door without moving anything.

A board is a flag for each cell. Up to 32 columns it is `u32[H]`, with a bit for each, and else `bool[H, W]`.
"""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from voxgym.core.batching import with_batch_axis, with_batch_rule
from voxgym.core.kernels import short_scan
from voxgym.core.platforms import stored

_WIDEST_PACKED_ROW = 32
_ROUNDS_BETWEEN_TESTS = 4


def all_reachable(floor: NDArray[np.bool_], start: Array, objects: Array, doors: Array) -> Array:
    """Whether every object and door is beside a cell that the agent can reach. Any door lets it through.

    Args:
        floor: `bool[H, W]`, false on walls and all round the edge.
        start: `i32[2]`.
        objects: `i32[n, 2]`. Rows off the map are skipped.
        doors: likewise.
    """
    # The extra row keeps apart the maps of a batch, which are flooded as one tall map.
    floor = np.pad(floor, [(0, 1), (0, 0)])
    is_packed = floor.shape[1] <= _WIDEST_PACKED_ROW

    def board(positions: Array) -> Array:
        in_row = positions[:, :1] == np.arange(len(floor), dtype=np.int32)[None]
        if is_packed:
            return jnp.where(in_row, 1 << positions[:, 1:].astype(jnp.uint32), 0).sum(axis=0)
        return (in_row[..., None] & (positions[:, 1:] == np.arange(floor.shape[1])[None])[:, None]).any(
            axis=0
        )

    ground = (floor << np.arange(floor.shape[1])).sum(axis=1).astype(np.uint32) if is_packed else floor
    blocked, doorways = board(objects), board(doors)
    reached = with_batch_rule(_flood, _flood_batch)(
        (board(start[None]), stored(ground & ~blocked | doorways))
    )
    return ~((blocked | doorways) & ~_widened(reached)).any()


def _flood(boards: tuple[Array, Array]) -> Array:
    start, clear = boards

    def spread(reached: Array, _: Array) -> tuple[Array, None]:
        reached = _widened(reached) & clear
        for way in (1, -1):
            passable = clear
            for reach in (1, 2, 4):
                reached |= passable & _shifted(reached, way * reach)
                passable &= _shifted(passable, way * reach)
        return reached, None

    def spread_some(loop: tuple[Array, Array]) -> tuple[Array, Array]:
        reached = short_scan(spread, loop[0], jnp.arange(_ROUNDS_BETWEEN_TESTS))[0]
        return reached, (reached != loop[0]).any()

    return lax.while_loop(lambda loop: loop[1], spread_some, (start, jnp.bool_(True)))[0]


def _flood_batch(size: int, batched: Any, boards: tuple[Array, Array]) -> Array:
    start, clear = with_batch_axis(size, batched, boards)
    tall = (-1, *start.shape[2:])
    return _flood((start.reshape(tall), clear.reshape(tall))).reshape(start.shape)


def _widened(board: Array) -> Array:
    """The cells of the board and their four neighbours."""
    padded = jnp.pad(board, [(1, 1)] + [(0, 0)] * (board.ndim - 1))
    return board | padded[2:] | padded[:-2] | _shifted(board, 1) | _shifted(board, -1)


def _shifted(board: Array, columns: int) -> Array:
    if board.ndim == 1:
        return board << columns if columns > 0 else board >> -columns
    return lax.pad(board, False, [(0, 0, 0), (columns, -columns, 0)])
