"""Clones the solver from a Minari data set. It needs the `minari` and `train` extras.

voxgym demos BabyAI-GoToRedBall-v0 --episodes 5000
python examples/behaviour_cloning.py
"""

import equinox as eqx
import jax
import minari
import numpy as np
import optax

import voxgym
from voxgym.evaluation import score

BATCH, UPDATES = 256, 1500

dataset = minari.load_dataset("voxgym/BabyAI-GoToRedBall/solver-v0")
episodes = list(dataset.iterate_episodes())
images = np.concatenate([episode.observations["image"][:-1] for episode in episodes])
actions = np.concatenate([episode.actions for episode in episodes])


class Clone(eqx.Module):
    """With `first_memory` and `act`, it is a policy that voxgym can play."""

    embed: eqx.nn.Linear
    hidden: eqx.nn.Linear
    output: eqx.nn.Linear

    def __init__(self, key):
        keys = jax.random.split(key, 3)
        self.embed = eqx.nn.Linear(3 * 11, 8, key=keys[0])
        self.hidden = eqx.nn.Linear(7 * 7 * 8, 64, key=keys[1])
        self.output = eqx.nn.Linear(64, 7, key=keys[2])

    def __call__(self, image):
        cells = jax.nn.one_hot(image, 11).reshape(7 * 7, -1)
        features = jax.nn.relu(jax.vmap(self.embed)(cells)).ravel()
        return self.output(jax.nn.relu(self.hidden(features)))

    def first_memory(self):
        return None

    def act(self, key, obs, memory):
        return jax.random.categorical(key, self(obs["image"])), memory


@jax.jit
def update(clone, state, images, actions):
    def loss(clone):
        return optax.softmax_cross_entropy_with_integer_labels(jax.vmap(clone)(images), actions).mean()

    changes, state = optimizer.update(jax.grad(loss)(clone), state)
    return optax.apply_updates(clone, changes), state


clone, optimizer = Clone(jax.random.key(0)), optax.adam(3e-3)
state = optimizer.init(clone)
for chosen in np.random.default_rng(0).integers(len(actions), size=(UPDATES, BATCH)):
    clone, state = update(clone, state, images[chosen], actions[chosen])

scores = score(*voxgym.make("BabyAI-GoToRedBall-v0"), clone)
print(f"success rate: {scores.won.mean():.3f}\nmean return: {scores.returns.mean():.3f}")
