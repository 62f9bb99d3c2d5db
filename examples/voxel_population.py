"""Scores 64 random bodies, under three gravities, with one open-loop gait and one compiled program."""

import jax
import jax.numpy as jnp
import numpy as np

import voxgym

rng = np.random.default_rng(0)
bodies = [voxgym.sample_robot((5, 5), rng=rng)[0] for _ in range(64)]
env, params = voxgym.make("Walker-v0", body=bodies)


def distance(params, gravity):
    params, key = params.replace(physics=params.physics.replace(gravity=gravity)), jax.random.key(0)

    def step(state, time):
        action = 1.1 + 0.5 * jnp.sin(0.3 * time + jnp.arange(env.num_actions))
        _, state, reward, _, _ = env.step_env(key, state, action, params)
        return state, reward

    return jax.lax.scan(step, env.reset(key, params)[1], jnp.arange(100))[1].sum()


each_body = jax.vmap(distance, (env.params_axes(params), None))
gravities = jnp.array([55.0, 110.0, 220.0])
for gravity, scores in zip(
    gravities, jax.jit(jax.vmap(each_body, (None, 0)))(params, gravities), strict=True
):
    print(f"gravity {gravity:.0f}: body {scores.argmax()} goes furthest, {scores.max():.2f}")
