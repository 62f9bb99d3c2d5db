"""Gradients through the physics agree with finite differences."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import voxgym
from voxgym import FIXED, SOFT, EvoWorld
from voxgym.softbody import Physics

BODY = [[3, 1], [4, 3]]


def soft_floor():
    """More voxels than are tried pair by pair, so that contacts come from the list of neighbours."""
    world = EvoWorld()
    world.add_from_array("floor", [[SOFT] * 50, [FIXED] * 50], 0, 0)
    return {"world": world, "start_at": (3, 2), "physics": Physics(force=(300, -3000))}


@pytest.mark.parametrize(
    ("task", "keywords"),
    [("Walker-v0", dict), pytest.param("VoxelWorld-v0", soft_floor, marks=pytest.mark.slow)],
)
def test_gradients_agree_with_finite_differences(task, keywords):
    with jax.enable_x64():
        env, params = voxgym.make(task, body=BODY, dtype="float64", **keywords())
        key = jax.random.key(0)

        def outcome(inputs):
            own = params.replace(physics=params.physics.replace(friction=inputs[0]))

            def step(state, action):
                return env.step_env(key, state, action, own)[1], None

            state = jax.lax.scan(step, env.reset(key, own)[1], inputs[1:].reshape(4, 3))[0]
            return state.motion.positions[:, 0].sum()

        inputs = jnp.asarray(np.random.default_rng(0).uniform(0.9, 1.5, 13))
        value_and_grad = jax.jit(jax.value_and_grad(outcome))
        differences = [
            (value_and_grad(inputs + nudge)[0] - value_and_grad(inputs - nudge)[0]) / 2e-7
            for nudge in 1e-7 * np.eye(13)
        ]
        gradient = np.array(value_and_grad(inputs)[1])
        differences = np.array(differences)
    assert abs(gradient).min() > 1e-6
    np.testing.assert_allclose(gradient, differences, rtol=1e-3, atol=1e-7)
