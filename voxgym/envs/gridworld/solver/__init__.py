"""Decides whether a level can be finished, and how. The engine itself plays every move that is tried."""

from typing import Literal, NamedTuple

import jax
import numpy as np
from jax import Array

from voxgym.core.settings import own_settings
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.export import Snapshot
from voxgym.envs.gridworld.rules import Dodge
from voxgym.envs.gridworld.state import GridParams, GridState

DEFAULT_EFFORT = 10_000_000
MOST_PLANNED_STEPS = 4096
"""As many keys as a plan among wandering obstacles can use."""


class Solution(NamedTuple):
    """`actions` win within the time limit if `status` is "solved". They need not be the fewest."""

    status: Literal["solved", "unsolvable", "gave up"]
    actions: tuple[int, ...] = ()


@own_settings()
def solve(
    env: GridEnv,
    state: GridState,
    params: GridParams | None = None,
    *,
    keys: Array | None = None,
    effort: int = DEFAULT_EFFORT,
) -> Solution:
    """Looks for actions that win from `state`. "unsolvable" is a proof, and "gave up" says nothing.

    Args:
        env: the task.
        state: one world, not a batch.
        params: those that `state` is played with.
        keys: the key of each step to come. Only wandering obstacles need them, since a plan dodges the
            moves that these keys give.
        effort: roughly the number of cells to look at before giving up. The default takes some seconds.
    """
    # These load SciPy, which would double the time that making an env takes.
    from voxgym.envs.gridworld.solver.dodging import dodge
    from voxgym.envs.gridworld.solver.reachability import is_out_of_reach
    from voxgym.envs.gridworld.solver.search import OutOfEffort, Search

    params, level = env.params_or_default(params), Snapshot.of(state)
    rules, steps_left = (
        env.rules_for(state, params),
        int(np.asarray(env.step_limit(state, params) - state.step_count)),
    )
    if is_out_of_reach(level, rules):
        return Solution("unsolvable")
    state, params = jax.device_put((state, params))
    try:
        if not isinstance(rules, Dodge):
            actions = Search(env.program, state, params, steps_left, effort).run()
        elif keys is None:
            raise ValueError(
                "this level has wandering obstacles: pass keys=, with the key of each step to come"
            )
        else:
            actions = dodge(env.program, state, params, keys[:steps_left], effort)
    except OutOfEffort:
        return Solution("gave up")
    if actions is None:
        # A user's own rules may give a win where the search does not look.
        return Solution("unsolvable" if rules.is_built_in else "gave up")
    return Solution("solved", tuple(actions))
