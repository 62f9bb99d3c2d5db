"""A gridworld under Gymnasium, with the attributes that MiniGrid's wrappers and users read."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from voxgym.adapters.forks import on_host
from voxgym.adapters.gymnasium_env import SingleEnv
from voxgym.adapters.seeding import upcoming_keys
from voxgym.envs.gridworld import cells, observations
from voxgym.envs.gridworld.actions import Actions
from voxgym.envs.gridworld.env import FRAME_TILE_SIZE, GridEnv
from voxgym.envs.gridworld.export import Snapshot
from voxgym.envs.gridworld.kinds import NO_KINDS, Kind, Kinds
from voxgym.envs.gridworld.missions import decode_mission
from voxgym.envs.gridworld.solver import DEFAULT_EFFORT, MOST_PLANNED_STEPS, Solution, solve
from voxgym.extras import needs_extra
from voxgym.worlds import EvoWorld, fields

_DIRECTION_VECTORS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


class GridView:
    """A copy of some cells, read as MiniGrid's `Grid` is. `get` and `grid` need MiniGrid installed."""

    def __init__(self, by_x_and_y: NDArray[Any], kinds: Kinds = NO_KINDS) -> None:
        self._cells, self._kinds = np.array(by_x_and_y), kinds
        self.width, self.height = self._cells.shape

    def encode(self, vis_mask: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
        shown = self._cells if vis_mask is None else np.where(vis_mask, self._cells, cells.UNSEEN)
        return self._kinds.channels[shown.astype(np.uint8)]

    def get(self, x: int, y: int) -> Any:
        inside = 0 <= x < self.width and 0 <= y < self.height
        return _minigrid_object(int(self._cells[x, y]) if inside else cells.GREY_WALL, self._kinds)

    @property
    def grid(self) -> list[Any]:
        return [_minigrid_object(code, self._kinds) for code in self._cells.T.ravel().tolist()]


class GridworldEnv(SingleEnv):
    """As in MiniGrid, positions here are `(x, y)`."""

    _functional: GridEnv
    actions = Actions

    @property
    def functional(self) -> GridEnv:
        return self._functional

    @property
    def width(self) -> int:
        return int(self.params.cells.shape[-1])

    @property
    def height(self) -> int:
        return int(self.params.cells.shape[-2])

    @property
    def agent_view_size(self) -> int:
        return self.functional.agent_view_size

    @property
    def see_through_walls(self) -> bool:
        return bool(self.params.see_through_walls)

    @property
    def highlight(self) -> bool:
        return self._drawn.highlight

    @property
    def tile_size(self) -> int:
        return self._drawn.tile_size or FRAME_TILE_SIZE

    @property
    def agent_pov(self) -> bool:
        return self._drawn.agent_pov

    @property
    def max_steps(self) -> int:
        if not self._has_episodes():
            return int(self.params.max_steps_in_episode)
        return int(self._ask(self.functional.step_limit))

    @property
    def step_count(self) -> int:
        return int(self._now.state.step_count)

    @property
    def steps_remaining(self) -> int:
        return self.max_steps - self.step_count

    @property
    def mission(self) -> str:
        return decode_mission(self._now.state.mission)

    @property
    def agent_pos(self) -> tuple[int, int]:
        row, col = self._now.state.agent_pos.tolist()
        return col, row

    @agent_pos.setter
    def agent_pos(self, position: tuple[int, int]) -> None:
        x, y = position
        self._now.state.agent_pos[:] = (
            fields.integer(y, "y", 0, self.height - 1),
            fields.integer(x, "x", 0, self.width - 1),
        )

    @property
    def agent_dir(self) -> int:
        return int(self._now.state.agent_dir)

    @agent_dir.setter
    def agent_dir(self, direction: int) -> None:
        self._now.state.agent_dir[...] = fields.integer(direction, "agent_dir", 0, 3)

    @property
    def dir_vec(self) -> NDArray[np.int64]:
        return np.array(_DIRECTION_VECTORS[self.agent_dir])

    @property
    def front_pos(self) -> NDArray[np.int64]:
        return np.add(self.agent_pos, self.dir_vec)

    @property
    def carrying(self) -> Any:
        return _minigrid_object(Snapshot.of(self._now.state).carrying, self._now.state.kinds)

    @property
    def grid(self) -> GridView:
        return GridView(Snapshot.of(self._now.state).cells.T, self._now.state.kinds)

    def gen_obs(self) -> Any:
        return self._convert(self._ask(self.functional.get_obs))

    def gen_obs_grid(self, agent_view_size: int | None = None) -> tuple[GridView, NDArray[np.bool_]]:
        seen = self._ask(self.functional.view, agent_view_size)
        return GridView(np.maximum(seen, cells.EMPTY), self._now.state.kinds), seen != cells.UNSEEN

    def get_pov_render(
        self, tile_size: int, highlight: bool = True, *, agent_view_size: int | None = None
    ) -> NDArray[np.uint8]:
        seen = self._ask(self.functional.view, agent_view_size)
        return np.asarray(on_host(observations.draw_view, seen, tile_size, highlight, self._now.state.kinds))

    def get_frame(
        self, highlight: bool = True, tile_size: int = FRAME_TILE_SIZE, agent_pov: bool = False
    ) -> NDArray[np.uint8]:
        if agent_pov:
            return self.get_pov_render(tile_size, highlight)
        seen = self._ask(self.functional.view)
        return np.asarray(on_host(observations.draw_map, self.state, seen, tile_size, highlight))

    def to_world(self) -> EvoWorld:
        """The level as it stands, as a world."""
        return on_host(self.functional.to_world, self.state, self.params)

    def solve(self, effort: int = DEFAULT_EFFORT) -> Solution:
        """Looks for actions that win from here, if they are this env's next ones."""
        keys = on_host(upcoming_keys, self._now.chain.copy(), MOST_PLANNED_STEPS)
        return on_host(partial(solve, keys=keys, effort=effort), self.functional, self.state, self.params)

    @property
    def _drawn(self) -> GridEnv:
        return cast(GridEnv, self._renderer.env)

    def _ask(self, method: Callable[..., Any], *arguments: Any) -> Any:
        return on_host(method, self.state, self.params, *arguments)


class _NewObject(NamedTuple):
    """A thing of one of the task's own kinds, read as MiniGrid's `WorldObj` is."""

    type: str
    color: str
    channels: tuple[int, ...]
    kind: Kind
    contains: None = None

    def encode(self) -> tuple[int, ...]:
        return self.channels

    def can_overlap(self) -> bool:
        return self.kind.walkable

    def can_pickup(self) -> bool:
        return self.kind.carriable

    def see_behind(self) -> bool:
        return not self.kind.opaque


def _minigrid_object(code: int, kinds: Kinds) -> Any:
    if new := kinds.find(code):
        channels = tuple(kinds.channels[code & 0xFF].tolist())
        return _NewObject(new.name, new.color, channels, new)
    if cells.kind_of(code) in (cells.UNSEEN, cells.EMPTY):
        return None
    with needs_extra("minigrid"):
        from minigrid.core.world_object import WorldObj

    thing: Any = WorldObj.decode(*cells.CHANNELS[code & 0xFF].tolist())
    thing.contains = _minigrid_object(code >> cells.CELL_BITS, kinds)
    return thing
