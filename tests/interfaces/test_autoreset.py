"""The functional `step` resets finished worlds, and no batch can change a world's result."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import Mesh, PartitionSpec

import voxgym
from voxgym.core.platforms import Schedule, use_schedule
from voxgym.envs.autoreset import restart_where

ENV, PARAMS = voxgym.make(
    "MiniGrid-Dynamic-Obstacles-Random-5x5-v0", max_steps=6, n_obstacles=1, agent_view_size=3
)
STEPS = 14


def assert_same(got, expected):
    jax.tree.map(lambda a, b: np.testing.assert_array_equal(a, b, strict=True), got, expected)


def by_hand(key, state, action, params):
    """`step`, from `step_env`, `reset` and a select."""
    last_obs, state, reward, terminated, _ = ENV.step_env(key, state, action, params)
    truncated = ENV.is_truncated(state, params)
    obs, state = jax.tree.map(
        lambda new, old: jnp.where(terminated | truncated, new, old),
        ENV.reset(key, params),
        (last_obs, state),
    )
    info = {"final_observation": last_obs, "terminated": terminated, "truncated": truncated}
    return obs, state, reward, terminated, truncated, info


def play(step, key, params=PARAMS):
    def advance(state, key):
        results = step(key, state, ENV.action_space().sample(key), params)
        return results[1], results

    return jax.lax.scan(advance, ENV.reset(key, params)[1], jax.random.split(key, STEPS))[1]


def ours(key, params=PARAMS):
    return play(ENV.step, key, params)


@pytest.fixture(scope="module")
def keys():
    return jax.random.split(jax.random.key(0), 300)


@pytest.fixture(scope="module")
def expected(keys):
    results = jax.device_get(jax.jit(jax.vmap(lambda key: play(by_hand, key)))(keys))
    assert results[3].any()
    assert results[4].any()
    return results


def test_a_batch_of_many_chunks(keys, expected):
    assert_same(jax.jit(jax.vmap(ours))(keys), expected)


def test_a_batch_on_the_accelerators_schedule(keys, expected):
    with use_schedule(Schedule.ACCELERATOR):
        assert_same(jax.jit(jax.vmap(ours))(keys), expected)


@pytest.mark.parametrize("loops", [False, True])
def test_an_accelerator_restarts_any_state_alone_and_under_nested_vmaps(loops):
    def start(seed, scale):
        seed = jax.lax.while_loop(lambda n: n > 9, lambda n: n // 2, seed) if loops else seed
        return {"value": seed * scale, "flags": jnp.ones(3, bool)}

    def restart(seed, scale):
        old = {"value": -seed, "flags": jnp.zeros(3, bool)}
        return restart_where(seed % 3 > 0, old, start, seed, scale, chunk_share=1 / 64)

    seeds, scales = np.arange(100, dtype=np.int32), np.int32([2, 5])
    fresh = np.array([seed >> max(0, (seed // 10).bit_length()) if loops else seed for seed in range(100)])
    expected = np.where(seeds % 3 > 0, fresh * scales[:, None], -seeds)
    with use_schedule(Schedule.ACCELERATOR):
        batch = jax.jit(jax.vmap(jax.vmap(restart, (0, None)), (None, 0)))(seeds, scales)
        alone = [jax.jit(restart)(seeds[index], scales[1])["value"] for index in (39, 40)]
    np.testing.assert_array_equal(batch["value"], expected)
    np.testing.assert_array_equal(batch["flags"].all(axis=2), np.tile(seeds % 3 > 0, (2, 1)))
    np.testing.assert_array_equal(alone, expected[1, 39:41])


def test_one_world_with_no_vmap(keys, expected):
    assert_same(jax.jit(ours)(keys[7]), jax.tree.map(lambda leaf: leaf[7], expected))


def test_rewards_are_the_same_bits_alone_and_in_a_batch():
    env, params = voxgym.make("MiniGrid-Empty-5x5-v0", agent_start_pos=(2, 3), max_steps=977)
    state = env.reset(key := jax.random.key(0), params)[1]

    def reward(step_count, params=params):
        return env.step_env(key, state.replace(step_count=step_count), 2, params)[2]

    steps = np.arange(977, dtype=np.int32)
    alone = np.array([reward(step) for step in steps])
    assert_same(jax.jit(jax.vmap(reward))(steps), alone)
    assert_same(jax.jit(jax.vmap(reward, (0, None)))(steps, params), alone)
    np.testing.assert_allclose(alone, 1 - 0.9 * (steps + 1) / 977, rtol=2e-7)


def test_three_nested_vmaps(keys, expected):
    results = jax.jit(jax.vmap(jax.vmap(jax.vmap(ours))))(keys.reshape(2, 3, 50))
    assert_same(jax.tree.map(lambda leaf: leaf.reshape(300, *leaf.shape[3:]), results), expected)


@pytest.mark.parametrize("params_are_outermost", [True, False])
def test_params_batched_on_one_of_two_axes(keys, expected, params_are_outermost):
    def with_start(key, direction):
        return ours(key, PARAMS.replace(agent_dir=direction))

    inner, outer = ((0, None), (None, 0)) if params_are_outermost else ((None, 0), (0, None))
    results = jax.jit(jax.vmap(jax.vmap(with_start, inner), outer))(keys, np.int32([2, PARAMS.agent_dir]))
    results = jax.tree.map(lambda leaf: np.moveaxis(leaf, int(not params_are_outermost), 0), results)
    assert_same(jax.tree.map(lambda leaf: leaf[1], results), expected)
    assert (results[0]["direction"][0][results[3][0]] == 2).all()


def test_a_batch_sharded_over_devices(keys, expected):
    mesh, spec = Mesh(jax.devices(), "copies"), PartitionSpec("copies")
    sharded = jax.shard_map(jax.vmap(ours), mesh=mesh, in_specs=spec, out_specs=spec, check_vma=False)
    assert_same(jax.jit(sharded)(keys), expected)


def test_keys_of_another_generator_are_accepted():
    states = jax.vmap(ENV.reset)(jax.random.split(jax.random.key(0, impl="rbg"), 64))[1]
    assert set(states.agent_dir.tolist()) == {0, 1, 2, 3}


def test_64_bit_mode_changes_nothing():
    env, _ = voxgym.make("MiniGrid-KeyCorridorS3R3-v0", max_steps=2)
    keys = np.arange(16, dtype=np.uint32).reshape(8, 2)

    def two_steps(key):
        return env.step(key, env.step(key, env.reset(key)[1], 1)[1], 2)

    expected = jax.jit(jax.vmap(two_steps))(keys)
    with jax.enable_x64():
        assert_same(jax.jit(jax.vmap(two_steps))(keys), expected)


def test_the_spaces_hold_their_samples_and_the_observations():
    space, key = ENV.observation_space(PARAMS), jax.random.key(0)
    obs = ENV.reset(key)[0]
    assert space.contains(obs) & space.contains(space.sample(key))
    assert not space.contains(obs | {"direction": 4})
    assert not space.contains(obs | {"image": obs["image"][1:]})
