"""What the agent sees, as cells and as MiniGrid's images."""

import jax.numpy as jnp
from jax import Array

from voxgym import grid
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.state import GridState
from voxgym.grid.fusion import stored


def view(state: GridState, size: int, see_through_walls: bool) -> Array:
    """The cells ahead of the agent as `u8[x, y]`: UNSEEN where hidden, and its load in its own place."""
    pose = state.agent_pos, state.agent_dir
    window = grid.crop(state.padded_cells, *pose, size // 2, cells.GREY_WALL, margin=state.margin)
    window = stored(window.T.astype(jnp.uint8))
    # The agent never stands on anything opaque, so its load can take its place before visibility is found.
    window = window.at[size // 2, -1].set(state.carrying.astype(jnp.uint8))
    if see_through_walls:
        return window
    return window * grid.process_vis(~cells.is_opaque(window).T).T


def encode(cell_bytes: Array) -> Array:
    """MiniGrid's three channels for each cell."""
    return jnp.asarray(cells.CHANNELS).at[cell_bytes].get(mode="promise_in_bounds")
