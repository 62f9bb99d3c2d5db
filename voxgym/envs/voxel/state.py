"""A voxel task's parameters and state, and the view of them that tasks read."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from jax import Array

from voxgym.core.tracing import pytree
from voxgym.envs.base import Params, State
from voxgym.softbody import Motion, Physics, Scene
from voxgym.softbody.sensors import Reading


class Plan(NamedTuple):
    """What a program is compiled for, besides the scene's layout."""

    num_points: int  # in an observation
    num_actions: int
    target: str | None  # the object that the task is about
    goal: str | None  # the stock reward of a user's world


@pytree
class VoxelParams(Params):
    physics: Physics
    scene: Scene
    plan: Plan = field(metadata={"static": True})

    @property
    def population(self) -> int | None:
        """The number of bodies, if `scene.body` has an axis for them."""
        shape = self.scene.body.num_points.shape
        return shape[0] if shape else None


@pytree
class VoxelState(State):
    motion: Motion
    action: Array  # f[actions], the last one, which pictures show
    memory: Any  # the task's own, or None


@dataclass(frozen=True, eq=False)
class Moment:
    """The sensors of one state."""

    params: VoxelParams
    state: VoxelState

    @cached_property
    def robot(self) -> Reading:
        return Reading.of_robot(self.params.scene, self.state.motion)

    @cached_property
    def target(self) -> Reading:
        if self.params.plan.target is None:
            raise ValueError("the task names no target object")
        return Reading.of_object(self.params.scene, self.state.motion, self.params.plan.target)
