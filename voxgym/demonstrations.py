"""Records episodes of the solver or of a policy. Gymnasium's `reset(seed=...)` starts each one again."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from voxgym.adapters.seeding import first_key, next_key, upcoming_keys
from voxgym.core import checks, draws, jax_internals
from voxgym.core.settings import own_settings
from voxgym.envs.base import MAX_ENVS, AnyEnvironment
from voxgym.envs.gridworld.actions import Actions
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.solver import MOST_PLANNED_STEPS, solve
from voxgym.envs.gridworld.solver.approaching import approaches
from voxgym.evaluation import batch_size, has_won
from voxgym.rollout import Policy

_MOST_BYTES = 2**30  # of the observations of one batch
_MOST_UNSOLVED_IN_A_ROW = 16
_MOST_LOST_IN_A_ROW = 1000
_LAST_ACTIONS = (Actions.done, Actions.forward, Actions.pickup, Actions.toggle)
_POLICY_KEY = 2**29  # Far from the subkeys that a task would take.


class Steps(NamedTuple):
    """Arrays with a row for each observation. In the row of an episode's last one, the rest is zero."""

    observations: Any
    actions: NDArray[Any]
    rewards: NDArray[Any]
    terminations: NDArray[np.bool_]
    truncations: NDArray[np.bool_]


class Episodes(NamedTuple):
    seeds: NDArray[np.int64]
    lengths: NDArray[np.int64]  # in actions; each episode has one row more
    won: NDArray[np.bool_]
    steps: Steps  # one episode after another

    def only(self, kept: NDArray[np.bool_]) -> Episodes:
        rows = np.repeat(kept, self.lengths + 1)
        return Episodes(
            self.seeds[kept], self.lengths[kept], self.won[kept], jax.tree.map(itemgetter(rows), self.steps)
        )


def record(
    env: AnyEnvironment,
    params: Any,
    count: int,
    seed: int = 0,
    policy: Policy | None = None,
    wins_only: bool = False,
) -> Iterator[Episodes]:
    """Batches of `count` episodes in all, with the seeds from `seed` on.

    Without a policy the solver plays. A seed that it cannot win is passed over, as is one that the policy
    loses if `wins_only`.

    Raises:
        ValueError: if so many seeds in a row are passed over that the rest would be too.
    """
    checks.integer(count, "the number of episodes", 1, MAX_ENVS)
    checks.integer(seed, "seed", 0, 2**62)
    if policy is None and not isinstance(env, GridEnv):
        raise ValueError(f"the solver plays only gridworlds, so {env.name} needs a trained policy")
    env.check_num_envs(1)
    params = env.params_of_copy(params, np.int32(0))  # type: ignore[arg-type]
    space: Any = env.observation_space(params)
    row_bytes = math.prod(getattr(space, "spaces", {"image": space})["image"].shape)
    size = batch_size(count, max(1, _MOST_BYTES // (row_bytes * params.max_steps_in_episode)))
    player, lost = _Player(env, params, size), 0
    while count:
        start = player.start(np.arange(seed, seed := seed + size))
        played = _solved(player, start, count) if policy is None else _played_by(policy, player, start)
        kept = played.won | (policy is not None and not wins_only)
        if (lost := 0 if kept.any() else lost + size) >= (
            _MOST_LOST_IN_A_ROW if policy else _MOST_UNSOLVED_IN_A_ROW
        ):
            raise _hopeless(env, lost)
        if (episodes := played.only(kept & (np.cumsum(kept) <= count))).seeds.size:
            count -= len(episodes.seeds)
            yield episodes


def _hopeless(env: AnyEnvironment, lost: int) -> ValueError:
    return ValueError(f"{env.name}: {lost} levels in a row were not won, so there is nothing to demonstrate")


class _Worlds(NamedTuple):
    chain: Any
    state: Any
    total: Any


class _Start(NamedTuple):
    seeds: NDArray[np.int64]
    worlds: _Worlds


class _Player:
    """Steps a batch from the host, with the keys that a Gymnasium env takes."""

    def __init__(self, env: AnyEnvironment, params: Any, size: int) -> None:
        self.env, self.params = env, jax.device_put(params)
        space = env.action_space(params)
        chains = jax.ShapeDtypeStruct((size, 2), np.uint32)
        actions = jax.ShapeDtypeStruct((size, *space.shape), space.dtype)
        # A gridworld's resets and steps take less time than optimising their programs would.
        options = jax_internals.options_for_a_quick_compile() if isinstance(env, GridEnv) else None
        begin = _for_each_world(partial(_begin, env.program)).lower(chains, self.params)
        with ThreadPoolExecutor() as pool:  # One program compiles while the others are traced.
            compiled = pool.submit(begin.compile, options)
            observe = _for_each_world(env.program.get_obs)
            self._observe = observe.lower(begin.out_info.state, self.params).compile()
            turn = jax.jit(jax.vmap(partial(_turn, env.program), (0, 0, None)))
            self._turn = turn.lower(begin.out_info, actions, self.params).compile(options)
            self._begin = compiled.result()

    def start(self, seeds: NDArray[np.int64]) -> _Start:
        chains = np.stack([first_key(np.random.default_rng(seed)) for seed in seeds.tolist()])
        worlds = self._begin(chains, self.params)
        self.env.check_start(worlds.state)
        return _Start(seeds, worlds)

    def play(self, start: _Start, choose: Callable[[int, Any, Any], Any], limits: Any) -> Episodes:
        """Plays each world until its episode ends, or it has taken `limits` actions, which may be none.

        `choose` takes the number of the step, the chains of keys and the observations.
        """
        worlds, size = start.worlds, len(start.seeds)
        is_playing, has_row, won = np.ones(size, bool), np.ones(size, bool), np.zeros(size, bool)
        owners: list[NDArray[np.intp]] = []
        rows: list[Steps] = []
        while has_row.any():
            is_playing &= len(rows) < limits
            obs = self._observe(worlds.state, self.params)
            actions = choose(len(rows), worlds.chain, obs)
            worlds, results = self._turn(worlds, actions, self.params)
            owners.append(own := np.flatnonzero(has_row))
            obs, *outcome, wins = jax.device_get((obs, actions, *results))
            outcome = [column[own] for column in outcome]
            for column in outcome:
                column[~is_playing[own]] = 0
            rows.append(row := Steps(jax.tree.map(itemgetter(own), obs), *outcome))
            has_row, ends = is_playing.copy(), own[row.terminations | row.truncations]
            won[ends], is_playing[ends] = wins[ends], False
        order = np.argsort(owner := np.concatenate(owners), kind="stable")
        steps = jax.tree.map(lambda *parts: np.concatenate(parts)[order], *rows)
        return Episodes(start.seeds, np.bincount(owner) - 1, won, steps)

    def follow(self, start: _Start, plans: list[list[int]]) -> Episodes:
        limits = np.array(list(map(len, plans)))
        actions = np.zeros((len(plans), limits.max() + 1), np.int32)
        actions[np.arange(actions.shape[1]) < limits[:, None]] = np.concatenate(plans)
        return self.play(start, lambda step, *_: actions[:, step], limits)


def _solved(player: _Player, start: _Start, wanted: int) -> Episodes:
    """Most levels of many tasks take a walk and one action. The full search gets those that do not."""
    env: Any = player.env
    states = jax.device_get(start.worlds.state)
    walks = approaches(states)
    plans: list[list[int]] = [[] for _ in walks]
    won = np.zeros(len(walks), bool)
    for last in (action for action in _LAST_ACTIONS if action < env.num_actions):
        for index in np.flatnonzero(~won).tolist():
            plans[index] = [] if (walk := walks[index]) is None else [*walk, last]
        if (won := (played := player.follow(start, plans)).won).all():
            return played

    unsolved = 0
    for index in range(len(plans)):
        if not won[index]:
            keys = upcoming_keys(np.asarray(start.worlds.chain)[index], MOST_PLANNED_STEPS)
            solution = solve(env, jax.tree.map(itemgetter(index), states), player.params, keys=keys)
            plans[index] = list(solution.actions)
        wanted, unsolved = (wanted - 1, 0) if plans[index] else (wanted, unsolved + 1)
        if unsolved == _MOST_UNSOLVED_IN_A_ROW:
            raise _hopeless(env, unsolved)
        if not wanted:
            break
    return player.follow(start, plans)


def _played_by(policy: Policy, player: _Player, start: _Start) -> Episodes:
    size = len(start.seeds)
    memory = jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, (size, *leaf.shape)), policy.first_memory())

    def choose(step: int, chains: Array, obs: Any) -> Array:
        nonlocal memory
        actions: Array
        actions, memory = _act(policy, chains, obs, memory)
        return actions

    return player.play(start, choose, np.inf)


@jax.jit
@partial(jax.vmap, in_axes=(None, 0, 0, 0))
@own_settings()
def _act(policy: Policy, chain: Array, obs: Any, memory: Any) -> tuple[Array, Any]:
    return policy.act(draws.subkey(chain, _POLICY_KEY), obs, memory)


def _for_each_world(function: Callable[[Any, Any], Any]) -> Any:
    """`vmap`, with shared params. A CPU takes the worlds in turn, which compiles in half the time."""
    if jax.default_backend() != "cpu":
        return jax.jit(jax.vmap(function, (0, None)))
    return jax.jit(lambda batch, params: lax.map(lambda one: function(one, params), batch))


@own_settings()
def _begin(env: AnyEnvironment, chain: Array, params: Any) -> _Worlds:
    chain, key = next_key(chain)
    return _Worlds(chain, env.sample_level(key, params), jnp.float32(0))


@own_settings()
def _turn(env: AnyEnvironment, now: _Worlds, action: Array, params: Any) -> tuple[_Worlds, tuple[Array, ...]]:
    chain, key = next_key(now.chain)
    _, state, reward, terminated, _ = env.step_env(key, now.state, action, params)
    total = now.total + reward.astype(jnp.float32)
    won = has_won(env, key, now.state, action, params, total)
    return _Worlds(chain, state, total), (reward, terminated, env.is_truncated(state, params), won)
