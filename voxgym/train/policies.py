"""Turns what a checkpoint holds into a policy for some environment."""

from collections.abc import Mapping
from dataclasses import field
from typing import TYPE_CHECKING, Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.core import checks
from voxgym.core.tracing import pytree
from voxgym.envs.base import AnyEnvironment, Observation
from voxgym.envs.voxel.env import VoxelEnv
from voxgym.envs.voxel.gait import Wave
from voxgym.rollout import Policy
from voxgym.train.agent import Agent
from voxgym.train.compatibility import check_fit, meaning_of

if TYPE_CHECKING:
    from voxgym.train.checkpoints import Checkpoint


@pytree
class Adapted:
    """An agent that acts greedily, or plays a task whose missions are padded to another length."""

    agent: Agent
    is_greedy: bool = field(metadata={"static": True})
    mission_length: int = field(metadata={"static": True})  # in training; 0 if it saw no mission

    def first_memory(self) -> Any:
        return self.agent.first_memory()

    def act(self, key: Array, obs: Observation, memory: Any) -> tuple[Array, Any]:
        if length := self.mission_length:
            obs = obs | {"mission": jnp.pad(obs["mission"], (0, length))[:length]}
        return self.agent.act_greedily(obs, memory) if self.is_greedy else self.agent.act(key, obs, memory)


def agents_by_seed(
    checkpoint: Checkpoint, seed: int | None, settings: Mapping[str, Any]
) -> tuple[Checkpoint, dict[int, int]]:
    """The best part of a sweep that has these settings, and the index there of each seed, or of one."""
    if checkpoint.run["command"] == "evolve":
        return checkpoint, {checkpoint.run["seed"]: 0}
    part = checkpoint.member(seed, settings)[0]
    return part, {own: index for index, own in enumerate(part.run["seeds"]) if seed in (None, own)}


def policy_for(checkpoint: Checkpoint, index: int, env: AnyEnvironment, params: Any, greedy: bool) -> Policy:
    """One of a run's agents, or an evolution's best gait. Raises `ValueError` if it does not fit `env`."""
    if checkpoint.run["command"] == "evolve":
        return _gait_for(checkpoint, env)
    length = check_fit(checkpoint.run, env, params).mission_length
    if length != meaning_of(env, params).mission_length:
        as_trained = params.replace(mission=np.zeros(checks.integer(length, "mission_length", 1, 2**20)))
        return Adapted(checkpoint.agent(index, env, as_trained), greedy, length)
    agent = checkpoint.agent(index, env, params)
    return Adapted(agent, True, length) if greedy else agent


def _gait_for(checkpoint: Checkpoint, env: AnyEnvironment) -> Wave:
    """A gait senses nothing, so it fits any voxel task with that robot."""
    if not isinstance(env, VoxelEnv):
        raise ValueError(f"it holds a robot's gait, and {env.name} is not a voxel task")
    phases = checkpoint.array("gait/phases", None)
    if len(phases) != env.num_actions:
        raise ValueError(
            f"its gait is for the robot.json beside it, with {len(phases)} actions, not {env.num_actions}"
        )
    return Wave(phases, checkpoint.array("gait/period"))
