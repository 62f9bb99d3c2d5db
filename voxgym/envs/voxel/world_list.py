"""Voxel worlds of different sizes and parts, padded to one shape so that they run in one program."""

import zlib
from collections.abc import Sequence
from dataclasses import field
from typing import Any, NamedTuple, cast

import jax
import numpy as np
from jax import Array
from numpy.typing import NDArray

from voxgym.core.arrays import take
from voxgym.core.tracing import pytree
from voxgym.envs.voxel.compiler import checked_physics, padded_sizes
from voxgym.envs.voxel.state import Plan, VoxelParams, VoxelState
from voxgym.envs.world_choice import WorldChoice, equal_odds
from voxgym.softbody import Physics, Scene
from voxgym.softbody.build.world_list import Room, World, compile_world_list


@pytree
class VoxelWorldList(VoxelParams, WorldChoice):
    """Compiled worlds. World `i` is the scene's arrangement `i`, with entry `i` of its `body`."""

    checksums: NDArray[np.uint32]  # [N], of what each world holds
    room: Room = field(metadata={"static": True})
    per_copy: bool = field(metadata={"static": True})  # whether copy `i` of a batch plays world `i`

    @property
    def population(self) -> None:
        return None

    def scene_of(self, arrangement: Any) -> Scene:
        return self.scene.replace(body=jax.tree.map(lambda leaf: take(leaf, arrangement), self.scene.body))

    def has_replaced(self, state: VoxelState) -> Array:
        """Whether an episode began in a world that is no longer at its place in the list."""
        began_in = cast(VoxelWorldListState, state).checksum
        replaced: Array = take(self.checksums, state.motion.arrangement) != began_in
        return replaced


@pytree
class VoxelWorldListState(VoxelState):
    checksum: Array  # u32[], of the world in which the episode began

    @property
    def world_index(self) -> Array:
        """`i32[]`, the world being played."""
        index: Array = self.motion.arrangement
        return index


class Member(NamedTuple):
    world: World
    goal: str
    max_steps: int


def stack(
    members: Sequence[Member],
    dtype: np.dtype[Any],
    physics: Physics,
    *,
    per_copy: bool,
    like: VoxelWorldList | None,
) -> VoxelWorldList:
    """With `like`, takes that list's shapes, and refuses worlds that do not fit in them."""
    goals = {member.goal for member in members} | ({str(like.plan.goal)} if like else set())
    if len(goals) > 1:
        raise ValueError(f"the worlds must share task.goal, which sets the observation, not {sorted(goals)}")
    scene, room = compile_world_list([member.world for member in members], dtype, like.room if like else None)
    counts = np.array([scene.body.num_points, scene.body.num_actions])
    if like is not None:
        plan = like.plan
    else:
        sizes = counts[:, 0].tolist() if (counts == counts[:, :1]).all() else padded_sizes(scene)
        plan = Plan(sizes[0], sizes[1], goals.pop())
    if (counts.max(axis=1) > (plan.num_points, plan.num_actions)).any():
        raise ValueError(
            f"the robots have up to {counts[0].max()} points and {counts[1].max()} actions, and there is "
            f"room for {plan.num_points} and {plan.num_actions}"
        )
    checksums = np.array([_checksum(member.world) for member in members], np.uint32)
    return VoxelWorldList(
        max_steps_in_episode=max(member.max_steps for member in members),
        physics=checked_physics(physics, dtype),
        scene=scene,
        plan=plan,
        checksums=np.pad(checksums, (0, room.worlds - len(members)), "edge"),
        room=room,
        per_copy=per_copy,
        **equal_odds([member.max_steps for member in members], room.worlds),
    )


def _checksum(world: World) -> int:
    shapes = [(int(shape.x), int(shape.y), *shape.form) for shape in (world.robot, *world.others)]
    return zlib.crc32(repr((world.target, shapes[0], sorted(shapes[1:]))).encode())
