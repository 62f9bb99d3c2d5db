"""Pads one body as a population is padded, so that one compiled program plays every body of its size."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from voxgym.envs.base import AnyEnvironment
from voxgym.envs.voxel.env import VoxelEnv
from voxgym.envs.voxel.state import VoxelParams, VoxelState
from voxgym.softbody.build.compiler import with_rigid_rounds


class Padding(NamedTuple):
    """Padded params, and the way back to the body's own shapes, on the host. Arrays may have a batch axis."""

    params: VoxelParams
    num_actions: int  # the body's own, which come first
    observed: NDArray[np.intp] | None  # where the body's own entries lie, unless the observation is a picture

    @classmethod
    def of(cls, env: AnyEnvironment, params: Any, *, on_cpu: bool) -> Self | None:
        """None for many bodies or worlds, and for a user's own task, whose rules might read the padding."""
        if not (isinstance(env, VoxelEnv) and env.is_built_in) or np.ndim(params.scene.body.num_points):
            return None
        if on_cpu:  # An accelerator would spend more time on idle rounds than on compiling for each count.
            params = params.replace(
                scene=with_rigid_rounds(params.scene, params.scene.layout.most_rigid_rounds)
            )
        robot = params.scene.layout.spans[0]
        # A contractile voxel has two actions.
        plan = params.plan._replace(num_points=len(robot.points), num_actions=2 * len(robot.voxels))
        padded = params.replace(plan=plan)
        observed = np.flatnonzero(env.observation_mask(padded)) if env.pixels is None else None
        return cls(padded, params.plan.num_actions, observed)

    def own_observation(self, obs: NDArray[Any]) -> NDArray[Any]:
        return obs if self.observed is None else obs.take(self.observed, axis=-1)

    def own_state(self, state: VoxelState) -> VoxelState:
        return state.replace(action=np.asarray(state.action)[..., : self.num_actions])

    def padded_state(self, state: VoxelState) -> VoxelState:
        action = np.asarray(state.action)
        if action.shape[-1:] != (self.num_actions,):
            raise ValueError(
                f"an action of shape {action.shape} cannot replace one with {self.num_actions} entries"
            )
        rest = np.ones((*action.shape[:-1], self.params.plan.num_actions - self.num_actions), action.dtype)
        return state.replace(action=np.concatenate([action, rest], axis=-1))
