"""Whether a world can be won from the starts that it draws."""

from collections import Counter

import jax
import numpy as np

from voxgym.core.draws import split
from voxgym.envs.gridworld.cells import RANDOM
from voxgym.envs.gridworld.export import Snapshot
from voxgym.envs.gridworld.solver import DEFAULT_EFFORT, MOST_PLANNED_STEPS, solve
from voxgym.envs.gridworld.tasks.grid_world import GridWorld
from voxgym.worlds import EvoWorld

SAMPLED_STARTS = 16


def solvability(world: EvoWorld, effort: int = DEFAULT_EFFORT) -> tuple[str, str]:
    """The worst of the solver's statuses over the world's starts, and a phrase that says what was found."""
    from voxgym.envs.gridworld.solver.reachability import obstacle  # It loads SciPy.

    env = GridWorld(world=world)
    params = env.default_params
    is_random = bool(params.scattered.size or params.has_random_colors or np.any(params.agent_dir == RANDOM))
    statuses: Counter[str] = Counter()
    cause = None
    for seed in range(SAMPLED_STARTS if is_random else 1):
        keys = split(jax.random.key(seed), MOST_PLANNED_STEPS)
        state = env.reset(keys[0], params)[1]
        solution = solve(env, state, params, keys=keys, effort=effort)
        if solution.status == "unsolvable":
            cause = cause or obstacle(Snapshot.of(state), state, env.rules_for(state, params))
        statuses[solution.status] += 1
        if solution.status == "gave up":
            break

    starts = f"of {statuses.total()} sampled starts"
    if statuses["unsolvable"]:
        where = f" from {statuses['unsolvable']} {starts}" if is_random else ""
        cause = cause or f"no actions win within {params.max_steps_in_episode} steps"
        return "unsolvable", f"unsolvable{where}: {cause}"
    if statuses["gave up"]:
        return "gave up", "but the solver gave up, so it may be unsolvable"
    return (
        "solved",
        f"solvable from all {statuses.total()} sampled starts"
        if is_random
        else f"solvable in {len(solution.actions)} step{'s' * (len(solution.actions) != 1)}",
    )
