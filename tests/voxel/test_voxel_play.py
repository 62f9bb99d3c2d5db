"""Whole steps through each interface."""

import gymnasium
import jax
import numpy as np
import pytest
from voxel_replay import replay, sample_bodies

import voxgym
from voxgym import CONTRACTILE, FIXED, RIGID, SOFT, EvoWorld, Task

BODIES = sample_bodies(3, (5, 5), seed=0)
ACTIONS = np.random.default_rng(0).uniform(0.6, 1.6, (3, 4, 25)).astype(np.float32)


def test_a_population_in_make_vec_plays_as_each_body_does_alone_and_compiles_once(caplog):
    envs = gymnasium.make_vec("voxgym/Walker-v0", 3, body=BODIES, max_steps=3)
    first = envs.reset(seed=0)[0]
    steps = [envs.step(actions) for actions in ACTIONS.swapaxes(0, 1)]
    assert steps[2][3].all()
    assert np.array_equal(steps[3][0], first)

    mask, actuators = envs.functional.observation_mask()[1], envs.functional.action_mask()[1]
    alone = gymnasium.make("voxgym/Walker-v0", body=BODIES[1])
    alone.reset(seed=0)
    for action, (obs, rewards, *_) in zip(ACTIONS[1], steps[:3], strict=False):
        own_obs, reward, *_ = alone.step(action[actuators])
        np.testing.assert_allclose(obs[1, mask], own_obs, atol=2e-3)
        assert rewards[1] == pytest.approx(reward, abs=1e-5)
        assert not obs[1, ~mask].any()
    for bad, reason in ((np.ones(25), "shape"), (np.full(actuators.sum(), np.nan), "finite")):
        with pytest.raises(ValueError, match=reason):
            alone.step(bad)

    with jax.log_compiles():
        others = gymnasium.make_vec("voxgym/Walker-v0", 3, body=sample_bodies(3, (5, 5), seed=9))
        others.reset(seed=0)
        assert not np.allclose(others.step(ACTIONS[:, 0])[0], steps[0][0])
    assert "Compiling" not in caplog.text


@pytest.fixture(scope="module")
def play():
    """Twenty steps of three bodies, for each of two sets of physical parameters: a nested `vmap`."""
    env, params = voxgym.make("VoxelWorld-v0", body=BODIES, start_at=(12, 1))

    def one(params, actions):
        def step(state, action):
            obs, state, reward, terminated, _, info = env.step(jax.random.key(0), state, action, params)
            return state, {"obs": obs, "reward": reward, "terminated": terminated, "blew_up": info["blew_up"]}

        return jax.lax.scan(step, env.reset(jax.random.key(0), params)[1], actions)[1]

    @jax.jit
    @jax.vmap
    def both(physics, actions):
        return jax.vmap(one, (env.params_axes(params), 0))(params.replace(physics=physics), actions)

    def play(actions=None, **changes):
        changed = params.physics.replace(**{name: np.float32(value) for name, value in changes.items()})
        physics = jax.tree.map(lambda *both: np.stack(both), params.physics, changed)
        usual = np.tile(ACTIONS, (1, 5, 1))
        return jax.device_get(
            both(physics, np.stack([usual, usual if actions is None else actions(usual.copy())]))
        )

    return play


def test_physical_parameters_are_data(play):
    usual = play()
    np.testing.assert_allclose(usual["obs"][0], usual["obs"][1], atol=0.05)
    rising = play(gravity=-110, force=(50, 0))["obs"][1]
    np.testing.assert_allclose(
        rising[:, -1, :2] - rising[:, -2, :2], [[50 * 0.003, 110 * 0.003]] * 3, atol=0.01
    )
    assert (
        play(gravity=1100, force=(300, 0), friction=0)["reward"][1].sum()
        > 1.1 * play(gravity=1100, force=(300, 0))["reward"][1].sum()
    )
    assert abs(play(stiffness=0.1)["obs"][1] - usual["obs"][1]).max() > 0.01


def test_a_world_that_blows_up_ends_with_a_flag_and_disturbs_no_other(play):
    def poison(actions):
        actions[1, 5] = np.nan
        return actions

    usual, poisoned, unstable = play(), play(poison), play(stiffness=1000)
    assert np.argwhere(poisoned["blew_up"]).tolist() == [[1, 1, 5]]
    assert poisoned["terminated"][1, 1, 5]
    assert poisoned["reward"][1, 1, 5] == -3
    np.testing.assert_allclose(poisoned["obs"][1, ::2], usual["obs"][1, ::2], atol=1e-5)
    assert unstable["blew_up"][1].all()
    np.testing.assert_allclose(unstable["obs"][0], usual["obs"][0], atol=1e-5)
    assert np.isfinite([poisoned["obs"], unstable["obs"]]).all()


def test_loose_pieces_fall_separately_and_a_contractile_voxel_has_two_actions():
    world = EvoWorld()
    world.add_from_array("ground", [[FIXED] * 9, [FIXED] * 9], 0, 0)
    world.add_from_array("ledge", [[FIXED] * 3], 3, 2)
    world.add_from_array("crates", [[RIGID, 0, 0, SOFT]], 4, 3)
    world.task = Task(goal="push", target="crates")
    actions = np.tile([1.6, 0.6], (1, 40, 1))
    played = replay("VoxelWorld-v0", [[[CONTRACTILE]]], actions, "float32", world=world, start_at=(0, 2))
    crates = played.points(0, 40, "crates")
    assert [crates[1, :4].min(), crates[1, 4:].min()] == pytest.approx([0.3, 0.2], abs=0.03)
    top_left, top_right, bottom_left, _ = played.points(0, 40).T
    sides = np.linalg.norm([top_right - top_left, bottom_left - top_left], axis=1)
    assert sides == pytest.approx([0.125, 0.075], abs=0.01)
