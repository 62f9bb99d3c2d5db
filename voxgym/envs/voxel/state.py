"""A voxel task's parameters and state, and the view of them that tasks read."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from jax import Array

from voxgym.core.tracing import pytree
from voxgym.envs.state import Params, State
from voxgym.softbody import Motion, Physics, Scene
from voxgym.softbody.sensors import Reading


class Plan(NamedTuple):
    """What a program is compiled for, besides the scene's layout."""

    num_points: int  # in an observation
    num_actions: int
    goal: str | None  # the stock reward of a user's world


@pytree
class VoxelParams(Params):
    """A compiled voxel world: its physical constants, and the scene of each body."""

    physics: Physics
    scene: Scene
    plan: Plan = field(metadata={"static": True})

    @property
    def population(self) -> int | None:
        """The number of bodies, if `scene.body` has an axis for them."""
        shape = self.scene.body.num_points.shape
        return shape[0] if shape else None

    def scene_of(self, arrangement: Any) -> Scene:
        """The scene of an episode that is played in some arrangement, with one body."""
        if self.population is not None:
            raise ValueError(
                "these params hold a population: take one body with env.params_of_copy(params, index), "
                "or vmap over them with in_axes=env.params_axes(params)"
            )
        return self.scene

    def scene_in(self, state: VoxelState) -> Scene:
        """The scene of the episode that `state` belongs to."""
        return self.scene_of(state.motion.arrangement)


@pytree
class VoxelState(State):
    """One episode of a voxel task at one moment."""

    motion: Motion
    action: Array  # f[actions], the last one, which pictures show
    memory: Any  # the task's own, or None


@dataclass(frozen=True, eq=False)
class Moment:
    """The sensors of one state."""

    params: VoxelParams
    state: VoxelState

    @cached_property
    def scene(self) -> Scene:
        """The compiled scene that this episode is played in."""
        return self.params.scene_in(self.state)

    @cached_property
    def robot(self) -> Reading:
        """The sensor readings of the robot."""
        return Reading.of_robot(self.scene, self.state.motion)

    @cached_property
    def target(self) -> Reading:
        """The sensor readings of the object that the task is about."""
        return Reading.of_target(self.scene, self.state.motion)
