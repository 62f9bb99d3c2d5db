import copy
import re
from functools import partial
from pathlib import Path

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


class Reference(gymnax.environments.environment.Environment):
    """gymnax's own `step` and helpers, over the adapter's transitions."""

    def __init__(self, env):
        self.reset_env, self.step_env, self.get_obs = env.reset_env, env.step_env, env.get_obs
        self.is_terminated = env.is_terminated


COMPARED = ("is_terminal", "is_terminated", "is_truncated", "discount", "get_obs")
TESTED_HERE = {
    *COMPARED,
    *("reset", "reset_env", "step", "step_env", "observe", "name", "num_actions", "default_params"),
    *("action_space", "observation_space", "state_space"),
}


def test_every_public_name_is_tested_or_listed_with_what_to_use():
    names = {name for name in dir(gymnax.environments.environment.Environment) if not name.startswith("_")}
    page = (Path(__file__).parents[2] / "docs/gymnax.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (.*) \| \S.* \|$", page.split("| Absent |")[1], re.MULTILINE)
    absent = set(re.findall(r"`(\w+)`", " ".join(rows)))
    env, params = adapter.make(ID)
    assert {name for name in names if hasattr(env, name)} == names - absent == TESTED_HERE
    assert (env.name, env.default_params is params) == (ID, True)


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "discounts"), [(100, [1, 1, 1, 1, 0]), (3, [1] * 5)])
def test_steps_and_helpers_equal_those_of_gymnaxs_base_class(limit, discounts):
    env, params = adapter.make(ID, max_steps=limit)
    reference, key = Reference(env), jax.random.key(0)
    np.testing.assert_equal(
        *(jax.device_get(jax.tree.leaves(one.reset(key, params))) for one in (env, reference))
    )
    state, seen = env.reset(key, params)[1], []
    for action in TO_THE_GOAL:
        obs, after, _, terminated, info = env.step_env(key, state, action, params)
        assert (after.time, env.is_terminal(after, params)) == (state.time + 1, terminated)
        assert info["discount"] == reference.discount(after, params)
        for name in COMPARED:
            np.testing.assert_array_equal(*(getattr(one, name)(after, params) for one in (env, reference)))
        for one in (env, reference):
            np.testing.assert_array_equal(one.observe(key, after, action, params), obs)
        ours, theirs = (one.step(key, state, action, params) for one in (env, reference))
        jax.tree.map(np.testing.assert_array_equal, ours, theirs)
        state, seen = ours[1], [*seen, ours[-1]["discount"]]
    assert seen == discounts
    assert env.is_truncated(state.replace(time=limit), params)


def test_the_adapter_and_the_plain_env_take_each_others_states():
    env, params = adapter.make(ID)
    key = jax.random.key(0)
    state, plain = env.reset(key, params)[1], env.sample_level(key, params)
    for level in (state, plain):
        jax.tree.map(np.testing.assert_array_equal, env.reset_to_level(key, level, params)[1], state)
        for one in (env, env.functional):
            results = (
                jax.eval_shape(one.step, key, level, 0)[1],
                jax.eval_shape(partial(one.step, level=state), key, level, 0)[1],
                jax.eval_shape(one.mutate_level, key, level),
                jax.eval_shape(one.restart_where, np.True_, key, level, params),
            )
            assert set(map(jax.tree.structure, results)) == {jax.tree.structure(level)}
    for action in TO_THE_GOAL:
        state = env.functional.step_env(key, state, action, params)[1]
    assert env.is_terminal(state, params)
    with pytest.raises(ValueError, match="does not record its ending"):
        env.is_terminal(plain, params)


@pytest.mark.parametrize(
    "task",
    [ID, *(pytest.param(name, marks=pytest.mark.slow) for name in ("BabyAI-GoToObjS4-v0", "Walker-v0"))],
)
def test_a_state_is_in_its_space_and_is_written_by_flax_and_drawn(task, tmp_path):
    from flax import serialization
    from matplotlib import pyplot

    env, params = adapter.make(task)
    blank, state = (env.reset(jax.random.key(seed), params)[1] for seed in (0, 1))
    state = state.replace(time=state.time + 3)
    space = env.state_space(params)
    assert space.contains(state)
    assert len(jax.tree.leaves(space.sample(jax.random.key(0)))) > len(jax.tree.leaves(state))

    for tree, target in ((state, blank), (params, jax.tree.map(np.zeros_like, params))):
        restored = serialization.from_bytes(target, serialization.to_bytes(tree))
        jax.tree.map(np.testing.assert_array_equal, restored, tree)
    voxgym.save_episode(tmp_path / "episode.json", env.functional, state, params)
    assert voxgym.load_episode(tmp_path / "episode.json", env.functional, params).state.time == 3

    figure, axes = env.render(state, params)
    np.testing.assert_array_equal(axes.images[0].get_array(), env.render_frame(state, params))
    pyplot.close(figure)
