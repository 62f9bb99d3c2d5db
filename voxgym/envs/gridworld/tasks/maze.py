import jax.numpy as jnp
from jax import Array, lax

from voxgym.core import draws
from voxgym.envs import keywords
from voxgym.envs.gridworld.cells import (
    EMPTY,
    GREEN_GOAL,
)
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.state import GridParams
from voxgym.envs.gridworld.tasks.obstacle_course import ObstacleCourse
from voxgym.grid import random_index


class Maze(ObstacleCourse):
    """Find the way from the left edge of a maze of walls or lava to the goal at its right edge."""

    def blueprint(self) -> GridParams:
        keywords.integer(self, "size", 5, 101, odd=True)
        return super().blueprint()

    def layout(self, level: Level) -> None:
        last = self.size - 2
        interior = level.inside(1, 1, last, last)
        path = _grow_tree(level, interior)
        level.fill(interior, jnp.where(path, EMPTY, self.obstacle))
        level.agent_pos = level.rand_pos(path & (level.cols == 1))
        level.place(GREEN_GOAL, within=level.cols == last)


def _grow_tree(level: Level, interior: Array) -> Array:
    """Clears one uniformly drawn cell after another, among those beside exactly one cleared cell.

    MiniGrid also draws, and discards, cells beside several. Leaving those draws out changes no odds.
    """
    key, places = level.next_key(), jnp.arange(len(interior), dtype=jnp.int32)

    # Each cell counts its cleared neighbours. Borders and cleared cells are pushed past any such count.
    cleared, border = 16, 8

    def clear(counts: Array, place: Array) -> Array:
        distance = abs(places - place)
        beside = (distance == 1) | (distance == level.width)
        return counts + jnp.where(distance == 0, cleared, beside.astype(jnp.uint8))

    def grow(number: Array, counts: Array) -> Array:
        return clear(counts, random_index(draws.nth_key(draws.split(key)[0], number), counts == 1))

    first = clear(jnp.where(interior, 0, border).astype(jnp.uint8), random_index(level.next_key(), interior))
    _, counts = lax.while_loop(
        lambda carry: (carry[1] == 1).reshape(-1, draws.BLOCK).any(axis=1).any(),
        lambda carry: (carry[0] + 1, grow(*carry)),
        (jnp.int32(0), first),
    )
    return jnp.asarray(counts) >= cleared
