"""The canvas for a user's own task. It mends the usual slips, which built-in tasks need not pay for."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.core import draws
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.cells import AGENT, EMPTY, GOAL, TARGET, UNSEEN, Cell
from voxgym.envs.gridworld.level import Level, Mask
from voxgym.grid.placement import NOWHERE


class CheckedLevel(Level):
    """Notes a placement that finds no free cell in the last of `cells`, which lies off the map.

    A layout that places things inside a loop of JAX's must carry `cells`, and so carries the note too.
    """

    _has_placed_agent = False

    @staticmethod
    def _padding(size: int) -> int:
        return draws.BLOCK - size % draws.BLOCK

    def fill(self, where: Mask, cell: Cell) -> None:
        super().fill(self._on_map(where), cell)

    def rand_pos(self, among: Mask, key: Array | None = None) -> Array:
        return super().rand_pos(self._on_map(among), key)

    def place_agent(self, within: Mask = True) -> None:
        self._has_placed_agent = True
        super().place_agent(within)

    def finish(self, *, goals_are_targets: bool) -> None:
        """Completes the layout. If a placement failed, the agent ends up `NOWHERE`."""
        if not self._has_placed_agent and len(self.params.scattered):
            self._place_forgotten_agent()
        if goals_are_targets:
            self._target_goals()
        position = jnp.asarray(self.agent_pos, jnp.int32)
        is_off_map = (position >= np.array([self.height, self.width], np.int32)).any()
        failed = is_off_map | (cells.kind_of(self.cells[-1]) == UNSEEN)
        self.agent_pos = jnp.where(failed, np.int32(NOWHERE), position)

    def _on_map(self, mask: Mask) -> Array:
        return jnp.logical_and(mask, self.rows < self.height)

    def _free_pos(self, among: Mask, key: Array | None = None, thing: Cell = AGENT) -> Array:
        fails = (thing != EMPTY) & ~jnp.any(among)
        self.cells = jnp.where(fails & (self.rows >= self.height), UNSEEN, self.cells)
        return self.rand_pos(among, key)

    def _place_forgotten_agent(self) -> None:
        position = jnp.asarray(self.agent_pos)
        region = jnp.asarray(self.params.regions)[jnp.argmax(cells.kind_of(self.params.scattered) == AGENT)]
        drawn = self._free_pos(
            (self.cells == EMPTY) & self.inside(*region), thing=jnp.where(position[0] < 0, AGENT, EMPTY)
        )
        self.agent_pos = jnp.where(position[0] < 0, drawn, position)

    def _target_goals(self) -> None:
        """As in a world file, goal squares are the targets where nothing else is."""
        depth = self.cells.dtype.itemsize - self.params.has_marks
        has_none = ~cells.holds_target(self.cells, self.params.has_marks).any()
        for shift in range(0, depth * cells.CELL_BITS, cells.CELL_BITS):
            marked = self.cells | self.cells.dtype.type(TARGET << shift)
            self.cells = jnp.where(
                has_none & (cells.kind_of(self.cells >> shift) == GOAL), marked, self.cells
            )
