"""What a Gymnasium env accepts takes effect, and the rest is refused."""

import copy

import gymnasium
import jax.numpy as jnp
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence

import voxgym
from voxgym.envs.gridworld.tasks.empty import Empty
from voxgym.registry import REGISTRY

FETCH, WALKER = "voxgym/MiniGrid-Fetch-5x5-N2-v0", "voxgym/Walker-v0"


def make(task, count, **keywords):
    if count is None:
        return gymnasium.make(task, **keywords)
    limit = {"max_episode_steps": 12} if task == FETCH else {}  # as other tests compile it
    return gymnasium.make_vec(task, count, **limit | keywords)


single_and_batch = pytest.mark.parametrize("count", [None, 5])


@pytest.mark.parametrize("count", [None, 1])
@pytest.mark.parametrize(
    ("keywords", "limit"),
    [
        ({}, 500),
        ({"max_episode_steps": 600}, 600),
        ({"max_episode_steps": 7}, 7),
        ({"max_steps": 600}, 600),
        ({"max_episode_steps": -1}, None),
        ({"max_episode_steps": -1, "max_steps": 9}, 9),
    ],
)
def test_a_robots_episode_ends_where_its_spec_says(keywords, limit, count):
    env = make(WALKER, count, **keywords)
    assert env.spec.max_episode_steps == limit
    env.reset(seed=0)
    still = np.ones(env.action_space.shape, np.float32)
    assert next((step for step in range(1, 620) if np.any(env.step(still)[3])), None) == limit


def test_specs_state_the_limit_and_make_the_same_env():
    assert [gymnasium.spec(f"voxgym/{name}").max_episode_steps for name in ("Walker-v0", "Thrower-v0")] == [
        500,
        300,
    ]
    assert gymnasium.spec(FETCH).max_episode_steps is gymnasium.make(FETCH).spec.max_episode_steps is None
    assert gymnasium.make_vec(FETCH, 2, max_episode_steps=-1).spec.max_episode_steps is None
    assert gymnasium.make_vec(FETCH, 2, max_episode_steps=12).spec.max_episode_steps == 12

    world = voxgym.EvoWorld()
    world.add_from_array("robot", [[voxgym.H_ACT]], 0, 0)
    world.task = voxgym.Task(max_steps=800)
    edited = copy.deepcopy(gymnasium.spec(WALKER))
    edited.max_episode_steps = 800
    for env in (
        gymnasium.make("voxgym/VoxelWorld-v0", world=world),
        gymnasium.make("voxgym/VoxelWorld-v0", max_episode_steps=800),
        gymnasium.make(edited),
        gymnasium.make(gymnasium.make(WALKER, max_episode_steps=800).spec),
        gymnasium.make_vec(gymnasium.make_vec(WALKER, 2, max_episode_steps=800).spec),
        gymnasium.make_vec(WALKER, 2, "sync", max_episode_steps=800).envs[1],
        gymnasium.make_vec(WALKER, 2, "sync", max_steps=800).envs[1],
    ):
        assert (env.spec.max_episode_steps, env.unwrapped.params.max_steps_in_episode) == (800, 800)


def test_a_limit_takes_effect_by_any_route_or_is_refused(monkeypatch):
    spec, make = gymnasium.spec(WALKER), gymnasium.make
    own = EnvSpec("Long-v0", spec.entry_point, max_episode_steps=600, kwargs=spec.kwargs)
    monkeypatch.setitem(gymnasium.registry, "Long-v0", own)
    monkeypatch.setattr(gymnasium, "make", lambda *arguments, **keywords: make(*arguments, **keywords))
    for env in (
        make("Long-v0"),
        gymnasium.make(WALKER, max_episode_steps=600),
        gymnasium.make(WALKER, max_steps=600),
    ):
        assert (env.spec.max_episode_steps, env.unwrapped.params.max_steps_in_episode) == (600, 600)
    with pytest.raises(ValueError, match="max_steps=550 would end each episode before max_episode_steps=600"):
        make(WALKER, max_steps=550, max_episode_steps=600)

    worlds = [voxgym.EvoWorld(), voxgym.EvoWorld()]
    for world, limit in zip(worlds, (5, 20), strict=True):
        world.task = voxgym.Task(max_steps=limit)
    again = make(make("voxgym/VoxelWorld-v0", world=worlds, start_at=(0, 0)).spec)
    assert again.unwrapped.params.step_limits.tolist() == [5, 20]


@single_and_batch
def test_drawing_attributes_take_effect(count):
    env = make(FETCH, count).unwrapped
    obs = env.reset(seed=0)[0]
    env.render_mode, env.tile_size, env.agent_pov = "rgb_array", 4, True
    twin = make(FETCH, None, render_mode="rgb_array", tile_size=4, agent_pov=True)
    twin.reset(seed=0)
    np.testing.assert_array_equal(env.render()[0] if count else env.render(), twin.render())
    np.testing.assert_equal(env.reset(seed=0)[0], obs)
    for name, value in (("render_mode", "gl"), ("tile_size", 0), ("agent_pov", "yes")):
        with pytest.raises(ValueError, match=f"{name} must"):
            setattr(env, name, value)


@single_and_batch
@pytest.mark.parametrize(
    ("task", "name"),
    [
        *((FETCH, name) for name in ("_reward", "max_steps", "size", "step_count", "functional")),
        (WALKER, "body"),
    ],
)
def test_what_is_compiled_in_cannot_be_set(task, name, count):
    env = make(task, count).unwrapped
    with pytest.raises(AttributeError, match=name):
        setattr(env, name, 2)
    env.note = "a user's own"
    assert env.note == "a user's own"


@single_and_batch
def test_an_unknown_reset_option_is_refused(count):
    with pytest.raises(ValueError, match="no option 'world_index'"):
        make("voxgym/GridWorld-v0", count).reset(options={"world_index": 3})


def test_stable_baselines_settings_take_effect_or_raise():
    pytest.importorskip("stable_baselines3")
    from voxgym.adapters.sb3 import SB3VecEnv

    envs = SB3VecEnv("MiniGrid-Empty-5x5-v0", 2)
    with pytest.raises(AttributeError, match="max_steps"):
        envs.set_attr("max_steps", 2)
    envs.set_options({"world_index": 3})
    with pytest.raises(ValueError, match="no option 'world_index'"):
        envs.reset()
    envs.reset()
    envs.set_attr("render_mode", "rgb_array")
    envs.set_attr("tile_size", 4)
    assert envs.render().shape == (40, 20, 3)


@single_and_batch
def test_levels_follow_np_random(count):
    def levels(env, steps):
        first = []
        for _ in range(4):
            first.append(env.reset()[0]["image"].tolist())
            for _ in range(steps):
                env.step(env.action_space.sample())
        return first

    env, other = make(FETCH, count), make(FETCH, count)
    env.reset(seed=0)
    untouched = levels(env, 0)
    saved = env.np_random.bit_generator.state
    first = levels(env, 0)
    assert first[0] != first[1]
    for restored in (env, other):
        restored.np_random.bit_generator.state = saved
        assert levels(restored, 2) == first
    env.np_random, other.np_random = np.random.default_rng(1), np.random.default_rng(1)
    assert levels(env, 0) == levels(other, 1) != first
    env.reset(seed=0)
    assert levels(env, 0) == untouched


@single_and_batch
def test_reading_np_random_leaves_the_levels_alone(count):
    def levels(read):
        env = make(FETCH, count)
        env.reset(seed=0)
        for _ in range(4):
            read(env)
            env.step(np.zeros(count or (), int))
            env = copy.deepcopy(env)
            yield env.reset()[0]["image"].tolist()

    untouched = list(levels(lambda env: None))
    assert list(levels(lambda env: (str(env.np_random), env.np_random.random()))) == untouched


@single_and_batch
def test_a_copy_of_np_random_repeats_the_levels(count):
    env = make(FETCH, count)
    env.reset(seed=0)
    saved = copy.deepcopy(env.np_random)
    first = [env.reset()[0]["image"].tolist() for _ in range(3)]
    env.np_random = saved
    assert [env.reset()[0]["image"].tolist() for _ in range(3)] == first
    assert env.np_random is saved


@pytest.mark.parametrize(("task", "count"), [(FETCH, None), (FETCH, 5), (WALKER, None), (WALKER, 1)])
def test_axes_of_length_one_in_an_action_do_not_matter(task, count):
    env = make(task, count).unwrapped
    action = np.asarray(env.action_space.sample())
    results = [env.reset(seed=0) and env.step(shaped) for shaped in (action, action[None], action[..., None])]
    assert all(data_equivalence(result, results[0], exact=True) for result in results)
    with pytest.raises(ValueError, match="shape"):
        env.step(np.stack([action, action]))


@pytest.fixture
def nested():
    class Nested(Empty):
        def advance(self, key, state, action, params):
            state, reward, terminated, _ = super().advance(key, state, action, params)
            agent = {"position": state.agent_pos, "more": {"direction": state.agent_dir}}
            return state, reward, terminated, {"agent": agent, "pair": (state.step_count, jnp.float32(0.5))}

    voxgym.register("Nested-v0", Nested, size=5, max_steps=2)
    yield "voxgym/Nested-v0"
    del REGISTRY["Nested-v0"], gymnasium.registry["voxgym/Nested-v0"]


def test_info_may_be_nested(nested):
    expected = {"agent": {"position": np.int32([1, 2]), "more": {"direction": 0}}, "pair": (1, 0.5)}
    env = gymnasium.make(nested)
    env.reset(seed=0)
    assert data_equivalence(env.step(2)[4], expected, exact=True)

    ours = gymnasium.make_vec(nested, 2, autoreset_mode="SameStep")
    theirs = gymnasium.make_vec(nested, 2, "sync", {"autoreset_mode": "SameStep"})
    ours.reset(seed=0), theirs.reset(seed=0)
    for actions in ([2, 1], [0, 2]):
        assert data_equivalence(ours.step(actions), theirs.step(actions), exact=True)


def test_stable_baselines_gets_nested_info(nested):
    pytest.importorskip("stable_baselines3")
    from voxgym.adapters.sb3 import SB3VecEnv

    envs = SB3VecEnv(nested, 2)
    envs.reset()
    for directions in ([3, 1], [2, 2]):
        assert [info["agent"]["more"]["direction"] for info in envs.step(np.array([0, 1]))[3]] == directions
