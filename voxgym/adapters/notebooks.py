"""Pictures of worlds and states for Jupyter. They are drawn on the host, and compile nothing."""

from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from voxgym.core.display import picture
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.env import FRAME_TILE_SIZE
from voxgym.envs.gridworld.kinds import NO_KINDS, Kinds
from voxgym.envs.gridworld.state import GridState
from voxgym.envs.gridworld.tiles import NO_AGENT, tile_table
from voxgym.envs.voxel.state import VoxelState
from voxgym.worlds import DIRECTIONS, EvoWorld
from voxgym.worlds.entity import WALL

Picture = NDArray[np.uint8]

_USUAL_SIDE = 512


@picture.register
def _of_world(world: EvoWorld) -> Picture:
    """It need not be playable yet. What is left to chance is grey, or faces east."""
    if not world.is_gridworld:
        from voxgym.render.voxel import draw_world  # Pillow would slow every `import voxgym`.

        return draw_world(world)
    things = np.full((world.grid_height, world.grid_width), cells.EMPTY)
    agents = np.full_like(things, NO_AGENT)
    for obj in world.objects.values():
        entity, places = obj.entity or WALL, tuple(obj.positions.T[::-1])
        if entity.kind == "agent":
            agents[places] = DIRECTIONS.index(entity.direction) if entity.direction in DIRECTIONS else 0
        if ground := entity.on if entity.kind == "agent" else entity:
            look = cells.look_of(cells.encode_entity(ground))
            things[places] = cells.cell(cells.kind_of(look), min(cells.color_of(look), cells.GREY))
    return _tiled(things[::-1], agents[::-1], NO_KINDS)


@picture.register
def _of_grid_state(state: GridState) -> Picture | None:
    if (one := _first(state)) is None:
        return None
    agents = np.full(one.cells.shape, NO_AGENT)
    agents[tuple(one.agent_pos)] = one.agent_dir
    return _tiled(cells.look_of(one.cells), agents, one.kinds)


@picture.register
def _of_voxel_state(state: VoxelState) -> Picture | None:
    """The voxels and the terrain are in the params, so a state can show only its point masses."""
    from voxgym.render.voxel import draw_points

    return None if (one := _first(state)) is None else draw_points(one.motion)


def _first(state: Any) -> Any:
    """The state, or the first of a batch, on the host. None if it has no values, as when it is traced."""
    has_values = all(
        isinstance(leaf, np.ndarray | np.generic | jax.Array) and not isinstance(leaf, jax.core.Tracer)
        for leaf in jax.tree.leaves(state)
    )
    if not has_values or state.step_count is None or not state.step_count.size:
        return None
    return jax.tree.map(lambda leaf: np.asarray(leaf)[(0,) * state.step_count.ndim], state)


def _tiled(looks: NDArray[Any], agents: NDArray[Any], kinds: Kinds) -> Picture:
    size = int(np.clip(_USUAL_SIDE // max(looks.shape), 1, FRAME_TILE_SIZE))
    tiles: Picture = tile_table(size, kinds)[0, agents, looks]
    return tiles.swapaxes(1, 2).reshape(len(looks) * size, -1, 3)
