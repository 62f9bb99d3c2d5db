"""Runs `ppo.update` for several seeds, on every device, as one program."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from voxgym import parallel
from voxgym.adapters.seeding import first_key, next_key
from voxgym.envs import keywords, spaces
from voxgym.envs.base import AnyEnvironment
from voxgym.train import ppo
from voxgym.train.agent import Agent, initial_agent
from voxgym.train.features import Features, fit_features, sample_size
from voxgym.train.identity import COMPILED, fingerprint
from voxgym.train.traces import traced_once

_PER_WORLD = PartitionSpec(None, parallel.COPIES)
_SHARDING: Any = ppo.Learner(parallel.SHARED, parallel.SHARED, _PER_WORLD)  # type: ignore[arg-type]
# With fewer worlds than this in a device's part of a minibatch, exchanging gradients takes most of the time.
_FEWEST_WORLDS = 4


def default_config(env: AnyEnvironment, params: Any, **changes: Any) -> ppo.Config:
    """Settings that learn without tuning. A gridworld with a longer time limit trains for longer."""
    if isinstance(env.action_space(params), spaces.Discrete):
        settings: dict[str, Any] = {"steps": int(np.clip(12 * params.max_steps_in_episode**2, 1e6, 2e7))}
    else:
        settings = {
            "steps": 1_000_000,
            "num_envs": 128,
            "epochs": 8,
            "learning_rate": 1e-3,
            "spread_weight": 0,
        }
    config = ppo.Config(**settings | changes)
    keywords.flags(config, "recurrent")
    for name in ("steps", "hidden", "num_envs", "horizon", "epochs", "minibatches"):
        keywords.integer(config, name, 1, 2**40 if name == "steps" else 2**20)
    if config.num_envs % config.minibatches:
        raise ValueError(f"the {config.num_envs} worlds must divide into {config.minibatches} minibatches")
    return config


def agent_shapes(env: AnyEnvironment, params: Any, features: Features, hidden: int, recurrent: bool) -> Agent:
    def build(features: Features) -> Agent:
        obs = env.observation_space(params).sample(jax.random.key(0))
        return Agent(features, obs, env.action_space(params), hidden, recurrent)

    shapes: Agent = eqx.filter_eval_shape(build, features)
    return shapes


class Trainer:
    """Trains one agent for each seed. With `traces`, a folder, a later process need not trace it again.

    Long missions get a sequence encoder, unless `may_encode` is false.

    Attributes:
        learner: all that training changes, with a leading axis of seeds. Assign one to resume from it.
    """

    def __init__(
        self,
        env: AnyEnvironment,
        params: Any,
        config: ppo.Config,
        seeds: Sequence[int],
        traces: Path | None = None,
        may_encode: bool = True,
    ) -> None:
        env.check_num_envs(config.num_envs)
        groups = config.num_envs // config.minibatches
        self._mesh = parallel.mesh_dividing(
            groups // _FEWEST_WORLDS if groups % _FEWEST_WORLDS == 0 else groups
        )
        self._params = jax.device_put(params, NamedSharding(self._mesh, parallel.SHARED))
        for_seeds = jax.vmap(partial(ppo.update, config, env.program), (None, 0), axis_name=ppo.SEEDS)
        sharded = parallel.on_mesh(
            for_seeds, self._mesh, (parallel.SHARED, _SHARDING), (_SHARDING, parallel.SHARED)
        )
        self.learner = _first_learner(env, params, config, seeds, may_encode)
        # Keywords say all about a built-in task, but nothing tells when the code of a user's own has changed.
        if traces is not None and COMPILED not in (marks := fingerprint(env, params)):
            sharded = self._traced_once(sharded, repr((env.name, type(env), marks, config)), traces)
        shardings = jax.tree.map(partial(NamedSharding, self._mesh), (_SHARDING, parallel.SHARED))
        self._update = jax.jit(sharded, donate_argnums=1, out_shardings=shardings)

    def _traced_once(self, update: Callable[..., Any], purpose: str, folder: Path) -> Callable[..., Any]:
        """Only arrays can be stored with a trace, so the pytrees are taken apart around it."""
        arguments, structure = jax.tree.flatten((self._params, self._learner))
        results = jax.tree.structure((self._learner, ppo.Metrics._make(ppo.Metrics._fields)))

        def on_leaves(*leaves: Any) -> list[Any]:
            return jax.tree.leaves(update(*jax.tree.unflatten(structure, leaves)))

        flat = traced_once(on_leaves, arguments, purpose, folder)
        return lambda *trees: jax.tree.unflatten(results, flat(*jax.tree.leaves(trees)))

    @property
    def learner(self) -> ppo.Learner:
        learner: ppo.Learner = parallel.to_host(self._learner)
        return learner

    @learner.setter
    def learner(self, learner: ppo.Learner) -> None:
        self._learner = ppo.Learner(
            *(
                jax.device_put(part, NamedSharding(self._mesh, spec))
                for part, spec in zip(learner, _SHARDING, strict=True)
            )
        )

    def update(self) -> ppo.Metrics:
        """Runs one iteration, and returns its metrics with an entry for each seed."""
        self._learner, metrics = self._update(self._params, self._learner)
        return ppo.Metrics(*parallel.to_host(metrics))


def _first_learner(
    env: AnyEnvironment, params: Any, config: ppo.Config, seeds: Sequence[int], may_encode: bool
) -> ppo.Learner:
    def begin(key: Any, number: Any) -> Any:
        chain, key = next_key(key)
        return chain, *env.reset(key, env.params_of_copy(params, number))

    generators = [np.random.default_rng(seed) for seed in seeds]
    # One call starts the worlds that train, and a fixed sample that shows what the task's levels can hold.
    sampled = sample_size(params)
    keys = np.concatenate([first_key(rng, config.num_envs) for rng in generators])
    all_keys = np.concatenate([keys, first_key(np.random.default_rng(0), sampled)])
    all_numbers = np.arange(len(all_keys), dtype=np.int32) % config.num_envs
    started = all_numbers, *jax.device_get(jax.jit(jax.vmap(begin))(all_keys, all_numbers))
    numbers, chains, obs, states = jax.tree.map(lambda leaf: leaf[: len(keys)], started)
    env.check_start(started[3])
    sampled_obs, sampled_states = jax.tree.map(lambda leaf: leaf[len(keys) :], started[2:])
    features = fit_features(env, params, sampled_obs, sampled_states, may_encode)
    memories = np.zeros((len(keys), config.hidden * config.recurrent), np.float32)
    returns: Any = *np.zeros((2, len(keys)), np.float32), np.zeros(len(keys), bool)
    worlds = ppo.Worlds(numbers, chains, obs, states, memories, *returns)  # type: ignore[arg-type]
    worlds = jax.tree.map(lambda leaf: leaf.reshape(len(seeds), config.num_envs, *leaf.shape[1:]), worlds)

    shapes = agent_shapes(env, params, features, config.hidden, config.recurrent)
    agents = jax.tree.map(
        lambda *leaves: np.stack(leaves), *(initial_agent(shapes, features, rng) for rng in generators)
    )
    optimizer_shapes = jax.eval_shape(jax.vmap(config.optimizer().init), agents)
    return ppo.Learner(
        agents, jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), optimizer_shapes), worlds
    )
