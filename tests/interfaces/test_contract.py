"""What every id promises."""

import copy
import pickle
import subprocess
import sys

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import voxgym
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.solver import solve
from voxgym.registry import REGISTRY

every_id = pytest.mark.parametrize("env_id", voxgym.ids())


def make(env_id, **keywords):
    # Given the spec, Gymnasium does not warn that an id has a later version.
    return gymnasium.make(gymnasium.registry[f"voxgym/{env_id}"], **keywords)


def types(tree):
    leaves, structure = jax.tree.flatten(tree)
    return structure, [(leaf.shape, leaf.dtype, leaf.weak_type) for leaf in leaves]


@every_id
def test_reset_and_step_agree_on_types_in_a_batched_scan(env_id):
    env, params = voxgym.make(env_id)
    actions = env.action_space(params)

    def rollout(keys):
        def step(state, _):
            obs, state, *rest = jax.vmap(env.step, (0, 0, None, None))(keys, state, action, params)
            return state, (obs, *rest)

        action = jnp.zeros(actions.shape, actions.dtype)
        first = jax.vmap(env.reset, (0, None))(keys, params)
        state, outputs = jax.lax.scan(step, first[1], length=2)
        return first, state, jax.tree.map(lambda leaf: leaf[0], outputs)

    first, state, (obs, reward, terminated, truncated, info) = jax.eval_shape(
        rollout, np.zeros((3, 2), np.uint32)
    )
    assert types(first) == types((obs, state)) == types((info["final_observation"], state))
    assert types((reward, terminated, truncated))[1] == [((3,), kind, False) for kind in ("f4", bool, bool)]


@every_id
@pytest.mark.filterwarnings("ignore:.*(Box observation space m..imum value is|symmetric and normalized)")
def test_it_is_a_well_behaved_gymnasium_env(env_id):
    env = make(env_id).unwrapped
    check_env(env, skip_render_check=True, skip_close_check=True)
    env.action_space.seed(0)
    env.reset(seed=0)
    for step in range(20):
        clones = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))] if step == 10 else []
        action = env.action_space.sample()
        obs, _, terminated, truncated, _ = results = env.step(action)
        assert obs in env.observation_space
        assert all(data_equivalence(clone.step(action), results, exact=True) for clone in clones)
        if terminated or truncated:
            assert env.reset()[0] in env.observation_space


def test_render_modes_pass_the_checker():
    check_env(make("MiniGrid-Empty-5x5-v0", render_mode="rgb_array").unwrapped)


@pytest.mark.parametrize(
    "env_id",
    {entry.task: name for name, entry in REGISTRY.items() if issubclass(entry.task, GridEnv)}.values(),
)
def test_a_batch_equals_its_worlds_played_alone(env_id):
    envs, alone = (
        gymnasium.make_vec(f"voxgym/{env_id}", 67, max_episode_steps=9),
        make(env_id, max_episode_steps=9),
    )
    envs.action_space.seed(0)
    envs.reset(seed=0)
    alone.reset(seed=10)
    alone = gymnasium.wrappers.Autoreset(alone)
    for _ in range(40):
        actions = envs.action_space.sample()
        (obs, *rest, _), (own_obs, *own_rest, _) = envs.step(actions), alone.step(actions[10])
        assert obs in envs.observation_space
        np.testing.assert_equal(
            ({k: v[10] for k, v in obs.items()}, [v[10] for v in rest]), (own_obs, own_rest)
        )


def test_importing_and_making_touch_no_device():
    script = """
import sys, gymnasium, voxgym
from jax._src.xla_bridge import backends_are_initialized
for env_id in voxgym.ids():
    gymnasium.make(f"voxgym/{env_id}"), gymnasium.make_vec(f"voxgym/{env_id}", 2)
slow = {"gymnax", "minigrid", "pygame", "flax", "PIL", "click"}
print(backends_are_initialized(), slow & set(sys.modules))"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
        == "False set()\n"
    )


@pytest.mark.parametrize(
    "typo", ["MiniGrid-Doorkey-8x8-v0", "MiniGrid-DoorKey-8x8", "MiniGrid-DorKey-8x8-v0"]
)
def test_an_unknown_id_suggests_close_ones(typo):
    with pytest.raises(ValueError, match="did you mean MiniGrid-DoorKey-8x8-v0"):
        voxgym.make(typo)


@pytest.mark.parametrize("name", ["MiniGrid-Empty-5x5-v0", "Walker-v0"])
@pytest.mark.parametrize(
    ("key", "cause"),
    [
        (lambda: jax.random.split(jax.random.key(0), 4), r"batch of shape \(4,\).*jax.vmap"),
        (lambda: np.zeros((2, 2), np.uint32), r"batch of shape \(2,\).*jax.vmap"),
        (lambda: 0, r"such as jax.random.key\(0\), not 0"),
        (lambda: None, "not None"),
        (lambda: np.zeros(2), r"not float64\[2\]"),
    ],
)
def test_anything_but_one_key_is_refused(name, key, cause):
    env, _ = voxgym.make(name)
    for call in (env.reset, lambda key: env.step(key, None, 0), lambda key: env.step_env(key, None, 0)):
        with pytest.raises(ValueError, match=cause):
            call(key())


def test_a_pure_step_takes_one_action():
    env, _ = voxgym.make("MiniGrid-Empty-5x5-v0")
    key = np.zeros(2, np.uint32)
    state = jax.eval_shape(env.reset, key)[1]
    assert jax.eval_shape(env.step, key, state, np.array([2]))[1].agent_dir.shape == ()
    with pytest.raises(ValueError, match=r"shape \(\), not \(4,\)"):
        jax.eval_shape(env.step, key, state, np.arange(4))


@pytest.mark.parametrize("name", ["MiniGrid-DoorKey-5x5-v0", "GridWorld-v0", "BidirectionalWalker-v0"])
def test_the_callers_jax_settings_do_not_matter(name):
    env, params = voxgym.make(name)
    space = env.action_space(params)

    def play(key):
        return env.get_obs(env.step(key, env.reset(key)[1], space.sample(key))[1])

    with jax.default_prng_impl("rbg"), jax.numpy_dtype_promotion("strict"):
        keys = jax.random.split(jax.random.key(0), 3)
        assert len(jax.tree.leaves(jax.eval_shape(jax.vmap(play), keys))[0]) == 3


def test_the_callers_jax_settings_do_not_matter_under_gymnasium():
    with jax.default_prng_impl("rbg"), jax.numpy_dtype_promotion("strict"):
        env = make("MiniGrid-Empty-5x5-v0", size=23, render_mode="rgb_array", tile_size=2)
        env.reset(seed=0)
        assert (env.step(1)[0]["direction"], env.render().shape) == (1, (46, 46, 3))
        functional, state = env.unwrapped.functional, env.unwrapped.state
        assert functional.render_frame(state).shape == (46, 46, 3)
        assert solve(functional, state).status == "solved"


@pytest.mark.parametrize("name", ["GridWorld-v0", pytest.param("Walker-v0", marks=pytest.mark.slow)])
def test_playing_and_drawing_one_env_start_no_backend_of_jax(name):
    script = f"""
import gymnasium
from jax._src.xla_bridge import backends_are_initialized
env = gymnasium.make("voxgym:voxgym/{name}", render_mode="rgb_array").unwrapped
env.reset(), env.step(env.action_space.sample()), env.render()
if hasattr(env, "grid"):
    env.max_steps, env.get_frame(), env.gen_obs_grid(), env.to_world()
print(backends_are_initialized())"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"
