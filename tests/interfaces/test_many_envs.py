"""Envs made one after another share their compiled programs, and those of closed envs are freed."""

import gc
import pickle

import gymnasium
import jax
import numpy as np
import pytest
from compilations import compilations

import voxgym
from voxgym.adapters.programs import programs
from voxgym.envs.functions import shared_functions

EMPTY, WALKER = "MiniGrid-Empty-5x5-v0", "voxgym/Walker-v0"
KEY = np.zeros(2, np.uint32)


def body(*rows):
    return np.array([list(map(int, row)) for row in rows])


BODIES = [
    body("33333", "30103", "44244", "10001", "30003"),
    body("00000", "00000", "03400", "01200", "00000"),
    body("00006", "00001", "00033", "00004", "00002"),
]


def test_one_program_plays_every_body_of_a_size_in_its_own_shapes():
    with compilations() as names:
        for index, own in enumerate(BODIES):
            connections = voxgym.get_full_connectivity(own) if index else None
            env = gymnasium.make(WALKER, body=own, connections=connections)
            env.reset(seed=0)
            obs = env.step(env.action_space.sample())[0]
            functional, params = voxgym.make(WALKER, body=own)
            assert obs.shape == env.observation_space.shape == functional.observation_space().shape
            expected = jax.eval_shape(functional.reset, KEY, params)[1]
            assert jax.tree.map(np.shape, env.unwrapped.state) == jax.tree.map(np.shape, expected)
            assert env.unwrapped.params.plan == params.plan
            if index == 0:
                names.clear()
    assert names == []


def test_a_padded_body_plays_as_the_pure_functions_do():
    env = gymnasium.make(WALKER, body=BODIES[2]).unwrapped
    functional, actions = env.functional, np.random.default_rng(0).uniform(0.6, 1.6, (3, 5)).astype("f4")
    env.reset(seed=0)
    env.step(actions[0])
    state = env.state
    np.testing.assert_array_equal(state.action, actions[0])
    obs, reward, *_ = env.step(actions[1])
    own_obs, _, own_reward, *_ = functional.step_env(KEY, state, actions[1])
    np.testing.assert_allclose(obs, own_obs, atol=1e-4)
    assert reward == pytest.approx(float(own_reward), abs=1e-6)

    env.state = state
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(env)).step(actions[1])[0], obs)
    with pytest.raises(ValueError, match="cannot replace"):
        env.state = state.replace(action=np.ones(6))


def executables():
    """Those alive on the default client and on the adapters'."""
    gc.collect()
    env = gymnasium.make(f"voxgym/{EMPTY}").unwrapped
    env.reset()
    clients = {device.client for device in (*env._runner._programs.form.shared.device_set, jax.devices()[0])}
    return sum(len(client.live_executables()) for client in clients), env


@pytest.mark.parametrize("interface", ["gymnasium", "functional"])
def test_programs_are_kept_while_in_use_and_then_freed(interface, monkeypatch):
    def start(size):
        if interface == "functional":
            env = voxgym.make(EMPTY, size=size)[0]
            env.reset(KEY)
        else:
            env = gymnasium.make(f"voxgym/{EMPTY}", size=size)
            env.reset()
        return env

    for cache in (programs, shared_functions):
        monkeypatch.setattr(cache, "size", 0)
    before, _kept = executables()
    first, second = start(21), start(22)
    assert executables()[0] > before
    with compilations() as names:
        start(21)
    assert names == []
    if interface == "gymnasium":
        first.close(), second.close()
    else:
        del first, second
    assert executables()[0] <= before


def test_a_closed_env_can_go_on():
    env = gymnasium.make(f"voxgym/{EMPTY}").unwrapped
    env.reset(seed=0)
    env.step(2)
    env.close()
    env.step(2)
    assert env.agent_pos == (3, 1)
