"""Plays a drawing on the real engine, one request at a time."""

import secrets
import threading
from typing import Any

import jax
import numpy as np
from jax import Array

from voxgym import registry
from voxgym.adapters.seeding import first_key
from voxgym.core import checks
from voxgym.core.draws import split
from voxgym.core.tracing import typed_jit
from voxgym.designer import scenes
from voxgym.designer.drawings import GRIDWORLD, VOXEL
from voxgym.designer.usage import ENV_IDS
from voxgym.envs.base import AnyEnvironment
from voxgym.envs.voxel.gait import Wave
from voxgym.envs.voxel.robots import robot_of
from voxgym.rollout import Policy
from voxgym.worlds import EvoWorld

_FAILURES = {"blew_up": "the simulation blew up", "self_collision": "the robot folded into itself"}


class Run:
    """Episodes of one world, played by a checkpoint if there is one, and else by keys or a gait.

    Attributes:
        id: tells this run from one that another page, or an earlier server, started.
    """

    def __init__(self, world: EvoWorld, checkpoint: str | None) -> None:
        self.id = secrets.token_hex(8)
        self._env, params = registry.make(ENV_IDS[GRIDWORLD if world.is_gridworld else VOXEL], world=world)
        self._limit = int(params.max_steps_in_episode)
        self._policy = _player(world, checkpoint, self._env, params)
        self._params = jax.device_put(params)
        self._chain: Any = first_key(np.random.default_rng())
        self._outcome: str | None = None
        self._lock = threading.Lock()
        # Compiled now, so that the first key is answered as fast as the rest.
        self.reset()
        self.step(None if self._policy else 0)

    def reset(self) -> dict[str, Any]:
        """Starts a new episode, and returns its first frame."""
        with self._lock:
            self._chain, key, _ = _next_keys(self._chain)
            self._obs, self._state = self._env.reset(key, self._params)
            self._memory = self._policy.first_memory() if self._policy else None
            self._return, self._outcome = 0.0, None
            return self._frame()

    def step(self, action: Any) -> dict[str, Any]:
        """Plays a key's action, or the policy's for None, and returns the frame. An ended episode stays."""
        with self._lock:
            if self._outcome is None:
                self._advance(action)
            return self._frame()

    def _advance(self, action: Any) -> None:
        self._chain, step_key, action_key = _next_keys(self._chain)
        if self._policy:
            action, self._memory = _act(self._policy, action_key, self._obs, self._memory)
        else:
            action = np.int32(checks.integer(action, "action", 0, self._env.num_actions - 1))
        self._obs, self._state, reward, terminated, info = self._env.step_env(
            step_key, self._state, action, self._params
        )
        self._return += float(reward)
        if terminated:
            failures = (words for flag, words in _FAILURES.items() if info.get(flag))
            self._outcome = next(failures, "won" if float(reward) > 0 else "lost")
        elif int(self._state.step_count) >= self._limit:
            self._outcome = "out of time"

    def _frame(self) -> dict[str, Any]:
        return {
            "run": self.id,
            "step": int(self._state.step_count),
            "limit": self._limit,
            "return": float(np.nan_to_num(self._return)),
            "outcome": self._outcome,
            "milliseconds": 1000 / self._env.render_fps,
            "actions": self._env.num_actions,
            "scene": scenes.scene(self._env, self._state, self._params),
        }


def _player(world: EvoWorld, checkpoint: str | None, env: AnyEnvironment, params: Any) -> Policy | None:
    if checkpoint is None:
        robot = None if world.is_gridworld else robot_of(world)
        return None if robot is None else Wave.along(robot)
    # Imported here, since it needs the train extra.
    from voxgym.train.checkpoints import load_policy

    return load_policy(checkpoint, env, params)


@typed_jit()
def _next_keys(chain: Array) -> tuple[Array, Array, Array]:
    chain, step_key, action_key = split(chain, 3)
    return chain, step_key, action_key


@typed_jit()
def _act(policy: Policy, key: Array, obs: Any, memory: Any) -> tuple[Array, Any]:
    return policy.act(key, obs, memory)
