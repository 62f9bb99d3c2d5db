"""A search step by step, for levels whose obstacles move by themselves."""

from collections import Counter
from operator import itemgetter
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.rules import Dodge
from voxgym.envs.gridworld.solver.search import OutOfEffort
from voxgym.envs.gridworld.state import GridParams, GridState

_BEAM = 64


def dodge(env: GridEnv, state: GridState, params: GridParams, keys: Array, effort: int) -> list[int]:
    """Keeps one surviving plan for each pose, preferring the poses that have been visited least.

    That can miss a plan, so it gives up instead of saying that there is none.
    """
    states = jax.tree.map(lambda leaf: np.broadcast_to(leaf, (_BEAM, *leaf.shape)), state)
    plans: list[list[int]] = [[]]
    visits: Counter[tuple[int, ...]] = Counter()
    for key in keys[: effort // state.padded_cells.size]:
        after, rewards, ended = jax.device_get(_try_every_action(env, key, states, params))
        survivors = {}
        for parent, action in np.ndindex(len(plans), Dodge.num_actions):
            if rewards[parent, action] > 0:
                return [*plans[parent], action]
            if not ended[parent, action]:
                survivors[*after.agent_pos[parent, action].tolist(), int(after.agent_dir[parent, action])] = (
                    parent,
                    action,
                )
        if not survivors:
            break
        poses = sorted(survivors, key=visits.__getitem__)[:_BEAM]
        visits.update(poses)
        plans = [[*plans[parent], action] for parent, action in map(survivors.__getitem__, poses)]
        kept = tuple(np.resize([survivors[pose] for pose in poses], (_BEAM, 2)).T)
        states = jax.tree.map(itemgetter(kept), after)
    raise OutOfEffort


@jax.jit(static_argnums=0)
def _try_every_action(env: GridEnv, key: Array, states: GridState, params: GridParams) -> Any:
    def try_one(state: GridState, action: Array) -> Any:
        return env.step_env(key, state, action, params)[1:4]

    return jax.vmap(jax.vmap(try_one, (None, 0)), (0, None))(states, jnp.arange(Dodge.num_actions))
