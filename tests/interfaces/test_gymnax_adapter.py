import copy

import jax
import numpy as np
import pytest

import voxgym

gymnax = pytest.importorskip("gymnax")
adapter = pytest.importorskip("voxgym.adapters.gymnax")
wrappers = pytest.importorskip("gymnax.wrappers")

ID = "MiniGrid-Empty-5x5-v0"
TO_THE_GOAL = np.array([2, 2, 1, 2, 2])


def play(env, params):
    keys = jax.random.split(jax.random.key(0), 4)

    def step(state, action):
        obs, state, *rest = jax.vmap(env.step, (0, 0, None, None))(keys, state, action, params)
        return state, (obs, *rest)

    return jax.lax.scan(step, jax.vmap(env.reset, (0, None))(keys, params)[1], TO_THE_GOAL)[1]


@pytest.mark.parametrize("make", [lambda: voxgym.make(ID, image_only=True), lambda: adapter.make(ID)])
def test_gymnaxs_wrappers_run(make):
    env, params = make()
    obs, _, terminated, _, info = play(wrappers.LogWrapper(wrappers.FlattenObservationWrapper(env)), params)
    assert obs.shape == info["final_observation"].shape == (5, 4, 147)
    assert terminated[:, 0].tolist() == [False] * 4 + [True]
    assert info["returned_episode_returns"][-1].tolist() == pytest.approx([1 - 0.9 * 5 / 100] * 4)


def test_the_spaces_are_gymnaxs():
    env, params = adapter.make(ID)
    assert wrappers.FlattenObservationWrapper(env).observation_space(params).shape == (147,)
    assert wrappers.StickyActionWrapper(env, 0.1).action_space(params).n == env.num_actions == 7
    env, params = adapter.make(ID, image_only=False)
    assert env.observation_space(params).contains(env.reset(jax.random.key(0), params)[0])


def test_the_five_value_form_through_gymnaxs_registry():
    adapter.register(prefix="five-")  # Registering again replaces this.
    adapter.register(five_values=True, prefix="five-")
    env, params = gymnax.make(f"five-{ID}", max_steps=3)
    _, _, done, info = play(copy.deepcopy(env), params)
    assert done[:, 0].tolist() == info["truncated"][:, 0].tolist() == [False, False, True, False, False]
    assert params.replace(max_steps_in_episode=9).max_steps_in_episode == 9
