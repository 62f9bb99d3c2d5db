"""Walking over ground that is part of the level, so that it can be drawn and edited on the device."""

from dataclasses import field
from typing import Any, cast

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from voxgym.core import draws
from voxgym.core.tracing import pytree
from voxgym.envs import keywords
from voxgym.envs.voxel.compiler import compile_voxel_world
from voxgym.envs.voxel.env import VoxelEnv
from voxgym.envs.voxel.export import scenery_of
from voxgym.envs.voxel.observations import ORIENTATION, SHAPE, VELOCITY, floor
from voxgym.envs.voxel.robots import place_robots, robot_of
from voxgym.envs.voxel.state import VoxelParams, VoxelState
from voxgym.softbody import Scene
from voxgym.softbody.build.compiler import size_of
from voxgym.softbody.columns import column_codes
from voxgym.worlds import FIXED, EvoWorld
from voxgym.worlds.playable import WorldLike, open_world

GAP, LOWEST, START, HIGHEST = 1, 4, 6, 10
"""Heights in voxels: of the bottom of a gap, and the range of the rest of the ground."""

_WIDEST_GAP = 3
_RUN_UP = 2  # level columns ahead of the robot


@pytree
class GroundState(VoxelState):
    """An episode of `StepsAndGaps`."""

    heights: Array  # i32[length], the voxels in each column of the ground


@pytree
class GroundParams(VoxelParams):
    """The compiled `StepsAndGaps`."""

    # The first contacts are worked out on the host, so the columns about the robot's start never change.
    fixed_columns: int = field(metadata={"static": True})

    def scene_in(self, state: VoxelState) -> Scene:
        scene, codes = super().scene_in(state), column_codes(cast(GroundState, state).heights, HIGHEST)
        owners, bounds = scene.terrain.owners[: len(codes)], scene.terrain.bounds
        bounds = None if bounds is None else bounds[:, : len(codes)]
        return scene.replace(terrain=scene.terrain._replace(codes=codes, owners=owners, bounds=bounds))


class StepsAndGaps(VoxelEnv):
    """Walk over steps and gaps that are drawn anew for each episode.

    Args:
        length: the columns of the ground.
        max_edits: a new level is flat ground after a random number of edits, up to this many.
    """

    length: int = 64
    max_edits: int = 8

    spawn, step_limit = (2, START), 250
    observation = (VELOCITY, ORIENTATION, SHAPE, floor(5))

    def arrangements(self) -> list[EvoWorld]:
        return [_ground(_flat(self.length))]

    def compile_world(self) -> GroundParams:
        body = self.default_body if self.body is None else self.body
        fixed = self.spawn[0] + size_of(place_robots(body, self.connections, self.spawn, [])).cols + _RUN_UP
        heights = _flat(keywords.integer(self, "length", fixed + 1))
        keywords.integer(self, "max_edits", 0)
        heights[fixed:] = HIGHEST  # so that the tables cover every cell that a level can fill
        params = compile_voxel_world(
            [_ground(heights)],
            body,
            self.connections,
            self.spawn,
            max_steps=self.step_limit if self.max_steps is None else self.max_steps,
            dtype=self.dtype,
            physics=self.physics,
        )
        return GroundParams(**vars(params), fixed_columns=fixed)

    def start(self, key: Array, params: VoxelParams) -> VoxelState:
        start_key, count_key, edits_key = draws.split(key, 3)
        count = draws.random_int(count_key, 0, self.max_edits + 1)

        def edit(number: Array, heights: Array) -> Array:
            return jnp.where(
                number < count, _edited(draws.subkey(edits_key, number), heights, params), heights
            )

        heights = lax.fori_loop(0, self.max_edits, edit, jnp.asarray(_flat(self.length)))
        return GroundState(**vars(super().start(start_key, params)), heights=heights)

    def edit_level(self, key: Array, level: VoxelState, params: VoxelParams) -> VoxelState:
        """Raises or lowers the ground from some column on, digs a gap, or levels a stretch."""
        return level.replace(heights=_edited(key, cast(GroundState, level).heights, params))

    def to_world(self, state: VoxelState, params: VoxelParams | None = None) -> EvoWorld:
        world = super().to_world(state, params)
        world.remove_object("ground")
        world.add_object(_ground(np.asarray(cast(GroundState, state).heights)).objects["ground"])
        return world

    def level_from_world(
        self, world: WorldLike, params: VoxelParams | None = None, key: Array | None = None
    ) -> VoxelState:
        """The level that has the world's ground. The task's own robot plays it."""
        world, fixed = open_world(world), cast(GroundParams, self.params_or_default(params)).fixed_columns
        heights, robot = np.zeros(self.length, np.int32), robot_of(world)
        for obj in world.objects.values():
            if obj is not robot:
                heights += np.bincount(obj.positions[:, 0], minlength=self.length)[: self.length]
        starts_alike = np.array_equal(heights[:fixed], _flat(fixed))
        if not starts_alike or heights.max() > HIGHEST or scenery_of(world) != scenery_of(_ground(heights)):
            raise ValueError(
                f"{self.name} needs one object of up to {self.length} solid, fixed columns, at most "
                f"{HIGHEST} high, whose first heights are {_flat(fixed).tolist()}; use VoxelWorld-v0"
            )
        return self.sample_level(draws.key_or_default(key), params).replace(heights=jnp.asarray(heights))


def _flat(length: int) -> NDArray[np.int32]:
    """The wall at the back gives every level's ground one bounding box, and so the same first contacts."""
    return np.array([HIGHEST] + [START] * (length - 1), np.int32)


def _ground(heights: NDArray[Any]) -> EvoWorld:
    world = EvoWorld()
    world.add_from_array("ground", FIXED * (np.arange(HIGHEST)[::-1, None] < heights[None]), 0, 0)
    return world


def _edited(key: Array, heights: Array, params: VoxelParams) -> Array:
    kind_key, place_key, width_key = draws.split(key, 3)
    first = draws.random_int(place_key, cast(GroundParams, params).fixed_columns, len(heights))
    columns, is_solid = jnp.arange(len(heights), dtype=jnp.int32), heights > GAP
    onwards = columns >= first
    stretch = onwards & (columns < first + draws.random_int(width_key, 1, _WIDEST_GAP + 1))
    last_solid = jnp.where(is_solid & ~onwards, columns, 0).max()
    options = [
        *(
            jnp.where(onwards & is_solid, jnp.clip(heights + rise, LOWEST, HIGHEST), heights)
            for rise in (1, -1)
        ),
        jnp.where(stretch, GAP, heights),
        jnp.where(stretch, heights[last_solid], heights),
    ]
    return lax.select_n(draws.random_int(kind_key, 0, len(options)), *options)
