"""Evolves bodies for Walker-v0, as Evolution Gym's genetic algorithm does, with a fixed gait for PPO."""

import random

import gymnasium
import numpy as np

import voxgym.adapters.evogym.envs  # noqa: F401  It registers the ids.
from voxgym.adapters.evogym import (
    draw,
    get_full_connectivity,
    get_uniform,
    has_actuator,
    hashable,
    is_connected,
    sample_robot,
)

POPULATION, SURVIVORS, BODIES = 8, 4, 40


def fitness(body, steps):
    env = gymnasium.make("Walker-v0", body=body, connections=get_full_connectivity(body))
    env.reset()
    columns = env.unwrapped.get_actuator_indices("robot") % body.shape[1]
    total = 0.0
    for step in range(steps):
        _, reward, terminated, truncated, _ = env.step(1.1 + 0.5 * np.sin(step / 4 + columns))
        total += reward
        if terminated or truncated:
            env.reset()
    env.close()
    return total


def mutant(parent):
    while True:
        child = np.array([[draw(get_uniform(5)) if draw([9, 1]) else kind for kind in row] for row in parent])
        if is_connected(child) and has_actuator(child):
            return child


def main(steps=BODIES * 500):
    random.seed(3)
    scores, bodies = {}, {}
    while len(scores) < BODIES:
        parents = sorted(scores, key=scores.get, reverse=True)[:SURVIVORS]
        for _ in range(min(POPULATION - len(parents), BODIES - len(scores))):
            body = mutant(bodies[random.choice(parents)]) if parents else sample_robot((5, 5))[0]
            if (name := hashable(body)) not in scores:
                bodies[name], scores[name] = body, fitness(body, steps // BODIES)
    return {"bodies": list(bodies.values()), "scores": list(scores.values())}


if __name__ == "__main__":
    history = main()
    print(f"The best body walks {max(history['scores']):.3f}:")
    print(history["bodies"][np.argmax(history["scores"])])
