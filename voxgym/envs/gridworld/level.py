"""The canvas on which a task draws an episode's level."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from voxgym import grid
from voxgym.core import draws
from voxgym.core.bitset import nth_set_bit
from voxgym.core.kernels import kernel_result, short_scan
from voxgym.core.platforms import Schedule, scheduled, stored
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.cells import AGENT, EMPTY, GREY_WALL, RANDOM, Cell
from voxgym.envs.gridworld.memory import Memory, as_arrays, updated
from voxgym.envs.gridworld.missions import compose
from voxgym.envs.gridworld.state import GridParams, GridState

_MOST_UNROLLED = 4

Mask = ArrayLike
"""A flag for each of `Level.cells`, usually made from `Level.rows` and `Level.cols`."""

Position = Array | tuple[ArrayLike, ArrayLike]


class Level:
    """A level being drawn, starting from the compiled world.

    It is changed in place, as MiniGrid's grid is, but lives only while JAX traces the reset. So each draw
    is a traced value: choose with `jnp.where`, not with `if`.

    Attributes:
        cells: the map, flat and padded with walls, since XLA vectorises a long axis and not two short ones.
        rows: the row of each cell, for making masks.
        cols: the column of each cell.
        agent_pos: `i32[2]`, or `(-1, -1)` until the agent is placed.
        agent_dir: `i32[]`.
        mission: tokens, or a fixed text.
        landmarks: `i32[n, 2]`, positions for the task's rules to watch.
        carrying: the cell in the agent's hand, or None for what the world file gives it.
        memory: the task's own state, which starts as its rules declare it.
    """

    def __init__(self, key: Array, params: GridParams, memory: Memory = None) -> None:
        self.params = params
        self.height, self.width = params.cells.shape
        padding = self._padding(params.cells.size)
        self.rows, self.cols = np.divmod(np.arange(params.cells.size + padding, dtype=np.int32), self.width)
        self._key, self._draws = key, 0
        self.cells: Array = self._colored(
            jnp.pad(jnp.ravel(params.cells), (0, padding), constant_values=GREY_WALL)
        )
        self.agent_pos = jnp.asarray(params.agent_pos)
        self.agent_dir = jnp.where(params.agent_dir == RANDOM, self.rand_int(0, 4), params.agent_dir)
        self.mission: Any = jnp.asarray(params.mission)
        self.landmarks = jnp.asarray(params.landmarks)
        self.carrying: Cell | None = None
        self.memory, self._declared_memory = as_arrays(memory), as_arrays(memory)

    def next_key(self) -> Array:
        """A key that no other draw uses."""
        self._draws += 1
        return draws.nth_key(self._key, self._draws)

    def rand_int(self, low: ArrayLike, high: ArrayLike, shape: tuple[int, ...] = ()) -> Array:
        """Uniform integers from `low` up to, but not including, `high`."""
        return draws.random_int(self.next_key(), low, high, shape)

    def rand_color(self) -> Array:
        """Draws one of the six colours."""
        return grid.random_colour(self.next_key())[0]

    def rand_order(self, n: int) -> Array:
        """A uniform permutation of `range(n)`."""
        return draws.random_ranks(self.next_key(), n)

    def rand_distinct(self, n: int, count: int) -> Array:
        """`count` different integers below `n`, which is at most 32. Cheaper than a whole `rand_order`."""
        left, drawn = jnp.uint32(2**n - 1), []
        for taken in range(count):
            drawn.append(stored(nth_set_bit(left, self.rand_int(0, n - taken), 1 << (n - 1).bit_length())))
            left ^= jnp.uint32(1) << drawn[-1].astype(jnp.uint32)
        return jnp.stack(drawn)

    def rand_pos(self, among: Mask, key: Array | None = None) -> Array:
        """A uniform position in a mask."""
        index = grid.random_index(self.next_key() if key is None else key, jnp.asarray(among))
        return grid.coordinates_from_idx(self.params.cells, index)

    def at(self, position: Position) -> Array:
        """The mask of one cell."""
        return jnp.equal(jnp.arange(self.cells.size, dtype=jnp.int32), position[0] * self.width + position[1])

    def inside(self, top: ArrayLike, left: ArrayLike, bottom: ArrayLike, right: ArrayLike) -> Array:
        """The mask of a rectangle with inclusive bounds."""
        rows, cols = jnp.asarray(self.rows), jnp.asarray(self.cols)
        return (rows >= top) & (rows <= bottom) & (cols >= left) & (cols <= right)

    def outline(self, top: ArrayLike, left: ArrayLike, bottom: ArrayLike, right: ArrayLike) -> Array:
        """The mask of a rectangle's edge."""
        rows, cols = jnp.asarray(self.rows), jnp.asarray(self.cols)
        on_a_line = (rows == top) | (rows == bottom) | (cols == left) | (cols == right)
        return self.inside(top, left, bottom, right) & on_a_line

    @property
    def map(self) -> Array:
        """The cells as `[H, W]`."""
        return self.cells[: self.height * self.width].reshape(self.height, self.width)

    @property
    def free(self) -> Array:
        """The mask of the cells that hold nothing, not even the agent."""
        return jnp.equal(self.cells, EMPTY) & ~self.at(self.agent_pos)

    def fill(self, where: Mask, cell: Cell) -> None:
        """Sets every cell of a mask."""
        self.cells = jnp.where(where, jnp.asarray(cell).astype(self.cells.dtype), self.cells)

    def put(self, position: Position, cell: Cell) -> None:
        """Sets one cell, whatever it held."""
        self.fill(self.at(position), cell)

    def mark(self, where: Mask, bits: ArrayLike) -> None:
        """Adds up to eight marks, as bits, to the things in a mask. They move with their things."""
        if not self.params.has_marks:
            raise ValueError("to mark things, add .with_marks() to the blueprint")
        self.cells = cells.with_marks(self.cells, jnp.where(where, jnp.asarray(bits), 0))

    def put_each(self, positions: Array, things: Cell) -> None:
        """Sets the cells at different positions `[n, 2]`."""

        def put_one(canvas: Array, item: tuple[Array, Array]) -> tuple[Array, None]:
            self.cells = canvas
            self.put(*item)
            return self.cells, None

        # Not a scatter, which XLA cannot compile into a single env's one kernel.
        items = jnp.asarray(positions), jnp.broadcast_to(jnp.asarray(things), len(positions))
        self.cells, _ = lax.scan(put_one, self.cells, items, unroll=4 * _MOST_UNROLLED)

    def place(self, cell: Cell, within: Mask = True) -> Array:
        """Puts `cell` on a uniformly drawn free cell, and returns its position."""
        position = self._free_pos(self.free & within)
        self.put(position, cell)
        return position

    def place_each(self, things: Array | Sequence[Cell], regions: Array | None = None) -> Array:
        """Places cells `[n]` one after another, each in its region `[n, 4]`, and returns `i32[n, 2]`.

        The agent may be among them, and EMPTY is skipped. Unlike `n` calls of `place`, this is a loop.
        """

        def place_one(
            canvas: tuple[Array, Array], item: tuple[Array, Array, Array | None]
        ) -> tuple[tuple[Array, Array], Array]:
            self.cells, self.agent_pos = canvas
            key, thing, region = item
            position = self._free_pos(
                self.free & (True if region is None else self.inside(*region)), key, thing
            )
            is_agent = cells.kind_of(thing) == AGENT
            self.fill(self.at(position) & ~is_agent & (thing != EMPTY), thing)
            return (self.cells, jnp.where(is_agent, position, self.agent_pos)), position

        keys = kernel_result(draws.split(self.next_key(), len(things)).ravel())
        items = keys.reshape(-1, 2), jnp.asarray(things), None if regions is None else jnp.asarray(regions)
        self.agent_pos = jnp.asarray(self.agent_pos, jnp.int32)
        (self.cells, self.agent_pos), positions = short_scan(
            place_one, (self.cells, self.agent_pos), items, unroll_on_cpu=_MOST_UNROLLED
        )
        return positions

    def place_agent(self, within: Mask = True) -> None:
        """Moves the agent to a uniformly drawn empty cell, facing a random way."""
        self.agent_pos = self._free_pos((self.cells == EMPTY) & within)
        self.agent_dir = self.rand_int(0, 4)

    def scatter(self, which: slice = slice(None)) -> None:
        """Places the things to which the world file gives a region."""
        if len(things := self.params.scattered[which]) == 0:
            return
        positions = self.place_each(
            self._colored(jnp.asarray(things)), jnp.asarray(self.params.regions[which])
        )
        if len(self.landmarks):
            placed = jnp.take(positions, self.landmarks[:, 1], axis=0, mode="clip")
            self.landmarks = jnp.where(self.landmarks[:, :1] < 0, placed, self.landmarks)

    def load(self) -> Array:
        """The cell in the agent's hand. Unless `carrying` is set, each call draws its random colours."""
        if self.carrying is None:
            return self._colored(jnp.ravel(self.params.carrying))[0]
        return jnp.asarray(self.carrying, self.cells.dtype)

    def to_state(self, margin: int) -> GridState:
        """The first state of an episode in this level, with `margin` cells of wall around the map."""
        if isinstance(self.mission, str):
            self.mission = compose(self.mission, length=len(self.params.mission))
        if self.mission.shape != self.params.mission.shape:
            raise ValueError(
                f"the layout's mission has {len(self.mission)} tokens, not {len(self.params.mission)}; "
                "give `shell` a mission as long as the longest, and `compose` that length"
            )
        declared = self._declared_memory
        return GridState(
            step_count=jnp.zeros((), jnp.int32),
            padded_cells=_walled(self.map, margin),
            agent_pos=jnp.asarray(self.agent_pos, jnp.int32),
            agent_dir=jnp.asarray(self.agent_dir, jnp.int32),
            carrying=self.load(),
            mission=self.mission,
            landmarks=jnp.asarray(self.landmarks, jnp.int32).reshape(-1, 2),
            margin=margin,
            memory=as_arrays(self.memory) if declared is None else updated(declared, self.memory),
            has_marks=self.params.has_marks,
        )

    @staticmethod
    def _padding(size: int) -> int:
        return -size % draws.BLOCK

    def _free_pos(self, among: Mask, key: Array | None = None, thing: Cell = AGENT) -> Array:
        """Where to place `thing`, among free cells."""
        return self.rand_pos(among, key)

    def _colored(self, things: Array) -> Array:
        """Draws every random colour, inside boxes too."""
        if not self.params.has_random_colors:
            return things
        for shift in range(0, things.dtype.itemsize * 8, cells.CELL_BITS):
            drawn = grid.random_colour(self.next_key(), len(things)).astype(things.dtype)
            change = cells.cell(0, drawn ^ RANDOM) << shift
            things = jnp.where(cells.color_of(things >> shift) == RANDOM, things ^ change, things)
        return things


def _walled(drawn: Array, margin: int) -> Array:
    def pad(schedule: Schedule) -> Array:
        if schedule is Schedule.ACCELERATOR:
            return lax.pad(drawn, np.array(GREY_WALL, drawn.dtype), [(margin, margin, 0)] * 2)
        # A fill and a copy. XLA's own padding tests every cell, and takes twenty times as long.
        walls = lax.optimization_barrier(jnp.full(np.add(drawn.shape, 2 * margin), GREY_WALL, drawn.dtype))
        return stored(lax.dynamic_update_slice(walls, stored(drawn), (margin, margin)))

    return scheduled(pad)
