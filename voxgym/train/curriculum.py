"""Robust PLR and ACCEL around PPO, for one agent on one device.

In each update every copy repeats one level. The first copies replay levels of the buffer, and PPO learns
from those alone. The others only score new levels, which ACCEL mostly makes by mutating those of the buffer.
All play in one batch, so every update is the same program, whatever the seed has drawn. Each device holds the
whole buffer.
"""

from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym import levels
from voxgym.core import checks, draws
from voxgym.envs.autoreset import select
from voxgym.envs.base import AnyEnvironment
from voxgym.envs.gridworld.env import GridEnv
from voxgym.levels import LevelBuffer
from voxgym.parallel import COPIES
from voxgym.train import ppo

SNAPSHOTS = 8
TOP = 32
_NUM_ENVS, _LONGEST_HORIZON, _FEWEST_UPDATES = 64, 1024, 250
_MUTANTS_FOR_FEATURES, _EDITS_FOR_FEATURES = 256, 32


class Snapshot(NamedTuple):
    """The levels of highest score after some update, best first."""

    update: Array  # i32[], or 0 if none has been taken
    levels: Any
    scores: Array  # minus infinity beyond the buffer's size
    best_returns: Array

    @classmethod
    def of(cls, buffer: LevelBuffer) -> Snapshot:
        top = levels.pick((buffer.levels, buffer.scores, buffer.best_returns), buffer.ranking()[:TOP])
        return cls(buffer.clock, *top)


class Curriculum(NamedTuple):
    """What a curriculum keeps between updates."""

    buffer: LevelBuffer
    snapshots: Snapshot  # with a first axis, in no order


def defaults(env: AnyEnvironment, params: Any, steps: int) -> dict[str, Any]:
    """What a curriculum changes in a task's settings. Each update starts new episodes, and must hold one."""
    horizon = min(int(params.max_steps_in_episode), _LONGEST_HORIZON)
    settings = {
        "num_envs": _NUM_ENVS,
        "horizon": horizon,
        "steps": max(steps, _FEWEST_UPDATES * _NUM_ENVS * horizon),
    }
    # Where reward is dense, MaxMC would favour whichever levels pay most.
    return settings if isinstance(env, GridEnv) else settings | {"level_score": "value_loss", "edits": 2}


def check(config: ppo.Config, env: AnyEnvironment, params: Any) -> None:
    """Refuses a task or settings that the config's curriculum cannot work with. It compiles nothing."""
    if config.curriculum == "none":
        return
    if config.num_envs < 2 * config.minibatches:
        raise ValueError(
            f"a curriculum needs at least {2 * config.minibatches} copies, two for each minibatch"
        )
    if env.params_of_copy(params, cast(Array, np.int32(0))) is not params:
        raise ValueError(
            "a curriculum moves levels between copies, so they cannot have their own bodies or worlds"
        )
    if config.curriculum == "accel":
        with checks.located(f"accel mutates the levels of {env.name}, which plr does not need to"):
            env.check_mutable(params)


@jax.jit(static_argnums=0)
def first_curricula(capacity: int, likes: Any) -> Curriculum:
    """An empty buffer for each of a batch of levels, which gives the shapes."""

    def first(like: Any) -> Curriculum:
        buffer = LevelBuffer.empty(like, capacity)
        return Curriculum(buffer, levels.stack([Snapshot.of(buffer)] * SNAPSHOTS))

    return jax.vmap(first)(likes)


@jax.jit(static_argnums=0)
def with_mutants(env: AnyEnvironment, params: Any, sample: Any) -> Any:
    """A sample of levels and some mutants of them, which may hold things that no new level does."""
    parents = levels.pick(sample, slice(_MUTANTS_FOR_FEATURES))
    keys = draws.split(draws.key_or_default(None), len(parents.step_count))
    mutants = jax.vmap(env.mutate_level, (0, 0, None, None))(keys, parents, params, _EDITS_FOR_FEATURES)
    return jax.tree.map(lambda *both: jnp.concatenate(both), sample, mutants)


def update(
    config: ppo.Config, env: AnyEnvironment, params: Any, learner: ppo.Learner
) -> tuple[ppo.Learner, ppo.Metrics]:
    """One iteration, as `ppo.update` is. The metrics are those of the replayed levels."""
    buffer, snapshots = learner.curriculum
    copies = len(learner.worlds.number)
    replayed = config.replay_envs * copies // config.num_envs

    def restart(world: ppo.Worlds, replays: Array) -> ppo.Worlds:
        key, level_key, reset_key = draws.split(world.key, 3)
        level = _next_level(config, env, params, buffer, level_key, replays)
        obs, state = env.reset_to_level(reset_key, level, params)
        memory, nothing = learner.agent.first_memory(), jnp.float32(0)
        return world._replace(key=key, obs=obs, state=state, memory=memory, running_return=nothing)

    first = jax.vmap(restart)(learner.worlds, jnp.asarray(np.arange(copies) < replayed))
    worlds, trajectory, advantages = ppo.collect(config, env, params, learner.agent, first, first.state)

    scored = first.state, *_scores(config, buffer, first.state, trajectory, advantages)
    buffer = buffer.add(*lax.all_gather(scored, COPIES, tiled=True), config.temperature, config.staleness)

    trajectory, advantages = jax.tree.map(lambda leaf: leaf[:, :replayed], (trajectory, advantages))
    learner = learner._replace(worlds=levels.pick(worlds, slice(replayed)))
    learner, metrics = ppo.learn(config, learner, trajectory, advantages, first.memory[:replayed])
    return learner._replace(worlds=worlds, curriculum=Curriculum(buffer, _kept(snapshots, buffer))), metrics


def _next_level(
    config: ppo.Config, env: AnyEnvironment, params: Any, buffer: LevelBuffer, key: Array, replays: Array
) -> Any:
    new_key, old_key, edit_key, coin_key = draws.split(key, 4)
    new = env.sample_level(new_key, params)
    old = levels.pick(buffer.sample(old_key, 1, config.temperature, config.staleness), 0)
    candidate = new
    if config.curriculum == "accel":
        mutates = jax.random.uniform(coin_key) < config.mutation_share
        candidate = select(new, env.mutate_level(edit_key, old, params, config.edits), mutates)
    return select(new, select(candidate, old, replays), buffer.size > 0)


def _scores(
    config: ppo.Config, buffer: LevelBuffer, played: Any, trajectory: ppo.Trajectory, advantages: Array
) -> tuple[Array, Array]:
    """Each copy's score, and its level's best return. A first episode that is cut short counts as whole."""
    ended = trajectory.ended.at[-1].max(~trajectory.ended.any(axis=0))
    best = jnp.maximum(buffer.best_return_of(played), levels.best_return(trajectory.reward, ended))
    if config.level_score == "max_mc":
        return levels.max_monte_carlo(trajectory.value, ended, best), best
    return levels.positive_value_loss(advantages, ended), best


def _kept(snapshots: Snapshot, buffer: LevelBuffer) -> Snapshot:
    """Keeps snapshots spread over the run however long it grows, by doubling their spacing as needed."""
    spacing = 1 << 32 - lax.clz((buffer.clock - 1) // SNAPSHOTS)
    is_spare = (snapshots.update == 0) | (snapshots.update % spacing != 0)
    slot = jnp.where(buffer.clock % spacing == 0, is_spare.argmax(), SNAPSHOTS)
    kept: Snapshot = jax.tree.map(
        lambda old, new: old.at[slot].set(new, mode="drop"), snapshots, Snapshot.of(buffer)
    )
    return kept
