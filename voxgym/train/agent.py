"""The actor and the critic, for discrete or continuous actions, with or without memory."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from voxgym.envs import spaces
from voxgym.envs.base import Observation
from voxgym.train.features import Features
from voxgym.train.mission_encoder import Grounding, MissionEncoder, first_looks

_FIRST_LOG_STD = -0.5


class _Head(eqx.Module):
    hidden: eqx.nn.Linear
    output: eqx.nn.Linear

    def __init__(self, width: int, outputs: int, key: Array) -> None:
        self.hidden = eqx.nn.Linear(width, width, dtype=jnp.float32, key=key)
        self.output = eqx.nn.Linear(width, outputs, dtype=jnp.float32, key=key)

    def __call__(self, thought: Array) -> Array:
        return self.output(jax.nn.relu(self.hidden(thought)))


class Agent(eqx.Module):
    """One world's policy and value. It is a `voxgym.rollout.Policy`."""

    features: Features
    torso: eqx.nn.Linear
    context: Array  # f32[hidden, n], the torso's weights for `Features.context` and the encoded mission
    encoder: MissionEncoder | None
    grounding: Grounding | None
    memory: eqx.nn.GRUCell | None
    actor: _Head
    critic: _Head
    log_std: Array | None
    actions: spaces.Discrete | spaces.Box = eqx.field(static=True)

    def __init__(
        self,
        features: Features,
        obs: Observation,
        actions: spaces.Discrete | spaces.Box,
        hidden: int,
        recurrent: bool,
    ) -> None:
        """Gives the shapes. `initial_agent` or a checkpoint gives the values."""
        key = jax.random.key(0)
        outputs = actions.n if isinstance(actions, spaces.Discrete) else actions.shape[0]
        self.features, self.actions = features, actions
        self.encoder = MissionEncoder(len(obs["mission"])) if features.encodes_mission else None
        self.grounding = Grounding(features.cell_width) if features.grounds_mission else None
        view, context = self._inputs(obs)
        self.torso = eqx.nn.Linear(len(view), hidden, dtype=jnp.float32, key=key)
        self.context = jnp.zeros((hidden, len(context)), jnp.float32)
        self.memory = eqx.nn.GRUCell(hidden, hidden, dtype=jnp.float32, key=key) if recurrent else None
        self.actor, self.critic = (_Head(hidden, size, key) for size in (outputs, 1))
        self.log_std = None if isinstance(actions, spaces.Discrete) else jnp.zeros(outputs, jnp.float32)

    def first_memory(self) -> Array:
        return jnp.zeros(self.memory.hidden_size if self.memory else 0, jnp.float32)

    def perceive(self, obs: Observation) -> Array:
        view, context = self._inputs(obs)
        return jax.nn.relu(self.torso(view) + self.context @ context)

    def _inputs(self, obs: Observation) -> tuple[Array, Array]:
        """What `torso` and `context` read."""
        view, context = self.features(obs), self.features.context(obs)
        if self.encoder is None:
            return view, context
        mission = obs["mission"][: self.features.words_read]
        summary, attention = self.encoder(mission)
        if self.grounding is not None:
            view = self.grounding(view.reshape(-1, self.features.cell_width), mission, attention).ravel()
        return view, jnp.concatenate([context, summary])

    def recall(self, percept: Array, memory: Array) -> tuple[Array, Array]:
        """What the heads read, and the new memory."""
        if self.memory is None:
            return percept, memory
        memory = self.memory(percept, memory)
        return percept + memory, memory

    def value(self, thought: Array) -> Array:
        return self.critic(thought)[0]

    def sample(self, key: Array, thought: Array) -> Array:
        """An action as it is learned: an index, or numbers that `to_env` maps from -1..1."""
        output = self.actor(thought)
        if self.log_std is None:
            return jax.random.categorical(key, output).astype(jnp.int32)
        return output + jnp.exp(self.log_std) * jax.random.normal(key, output.shape, output.dtype)

    def assess(self, thought: Array, action: Array) -> tuple[Array, Array, Array]:
        """The action's log-probability, the policy's entropy, and its spread. Constants are left out.

        Among discrete actions, the spread is their mean log-probability. As a bonus it acts as entropy
        does near uniform, but it never lets an action die out, such as walking where walking is risky.
        """
        output = self.actor(thought)
        if self.log_std is None:
            log_probs = jax.nn.log_softmax(output)
            chosen = jnp.where(jnp.arange(len(output)) == action, log_probs, 0).sum()
            return chosen, -(jnp.exp(log_probs) * log_probs).sum(), log_probs.mean()
        deviation = (action - output) * jnp.exp(-self.log_std)
        return -(0.5 * deviation**2 + self.log_std).sum(), self.log_std.sum(), self.log_std.sum()

    def to_env(self, action: Array) -> Array:
        if isinstance(self.actions, spaces.Discrete):
            return action
        low, high = self.actions.low, self.actions.high
        return (low + (high - low) * (jnp.clip(action, -1, 1) + 1) / 2).astype(self.actions.dtype)

    def act(self, key: Array, obs: Observation, memory: Array) -> tuple[Array, Array]:
        """Samples, as in training. Always taking the likeliest action can walk a gridworld in circles."""
        thought, memory = self.recall(self.perceive(obs), memory)
        return self.to_env(self.sample(key, thought)), memory

    def act_greedily(self, obs: Observation, memory: Array) -> tuple[Array, Array]:
        """Takes the likeliest action."""
        thought, memory = self.recall(self.perceive(obs), memory)
        output = self.actor(thought)
        return self.to_env(jnp.argmax(output).astype(jnp.int32) if self.log_std is None else output), memory


def initial_agent(shapes: Agent, features: Features, rng: np.random.Generator) -> Agent:
    """Orthogonal weights and zero biases, drawn by NumPy, since JAX would take a second to compile it."""

    def draw(path: Any, leaf: Any) -> Any:
        name = jax.tree_util.keystr(path)
        if name == ".grounding.looks":
            return first_looks(leaf.shape, rng)
        if leaf.ndim < 2 or leaf.size == 0 or name == ".grounding.lexicon":
            return np.full(leaf.shape, _FIRST_LOG_STD if name == ".log_std" else 0, np.float32)
        left, _, right = np.linalg.svd(rng.standard_normal(leaf.shape), full_matrices=False)
        gains = {".actor.output.weight": 0.01, ".critic.output.weight": 0.0}
        gain = gains.get(name, 1 if "memory" in name else 2**0.5)
        return (gain * left @ right).astype(np.float32)

    agent: Agent = eqx.tree_at(lambda agent: agent.features, jax.tree.map_with_path(draw, shapes), features)
    return agent
