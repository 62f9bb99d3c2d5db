import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import voxgym  # noqa: F401

FETCH, OBSTACLES = "voxgym/MiniGrid-Fetch-5x5-N2-v0", "voxgym/MiniGrid-Dynamic-Obstacles-5x5-v0"


def assert_same(got, expected):
    assert data_equivalence(got, expected, exact=True), (got, expected)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("env_id", [FETCH, OBSTACLES, "voxgym/GridWorld-v0"])
def test_the_vector_env_equals_sync_vector_env(env_id, mode):
    ours = gymnasium.make_vec(env_id, 5, autoreset_mode=mode, max_episode_steps=12)
    theirs = gymnasium.make_vec(env_id, 5, "sync", {"autoreset_mode": mode}, max_episode_steps=12)
    assert ours.metadata["autoreset_mode"] is mode
    for space in ("action_space", "observation_space", "single_action_space", "single_observation_space"):
        assert getattr(ours, space) == getattr(theirs, space)

    assert_same(ours.reset(seed=3), theirs.reset(seed=3))
    ours.action_space.seed(0)
    episodes = 0
    for step in range(80):
        actions = ours.action_space.sample()
        assert_same(results := ours.step(actions), theirs.step(actions))
        ended = results[2] | results[3]
        episodes += ended.sum()
        if mode == AutoresetMode.DISABLED and ended.any():
            assert_same(
                ours.reset(options={"reset_mask": ended}), theirs.reset(options={"reset_mask": ended})
            )
        if step == 40:
            assert_same(
                ours.reset(seed=[1, None, 2**63, None, 1]), theirs.reset(seed=[1, None, 2**63, None, 1])
            )
    assert episodes > 20


def test_statistics_survive_a_masked_reset():
    envs = RecordEpisodeStatistics(
        gymnasium.make_vec(FETCH, 5, autoreset_mode="disabled", max_episode_steps=12)
    )
    envs.reset(seed=0)
    envs.step(np.zeros(5, int))
    envs.reset(options={"reset_mask": np.arange(5) == 0})
    assert envs.episode_lengths.tolist() == [0, 1, 1, 1, 1]
    for _ in range(11):
        envs.step(np.zeros(5, int))
    with pytest.raises(gymnasium.error.ResetNeeded, match=r"\[1, 2, 3, 4\]"):
        envs.step(np.zeros(5, int))


def test_a_vector_env_is_copied_with_its_episodes():
    envs = gymnasium.make_vec(OBSTACLES, 5, max_episode_steps=12)
    envs.reset(seed=0)
    clones = [copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))]
    results = envs.step([1] * 5)
    for clone in clones:
        assert_same(clone.step([1] * 5), results)


def test_seeds_repeat_and_keep_their_high_bits():
    env = gymnasium.wrappers.FlattenObservation(gymnasium.make(FETCH))

    def levels(seed):
        return [env.reset(seed=seed)[0].tolist(), *(env.reset()[0].tolist() for _ in range(3))]

    assert levels(5) == levels(5) != levels(5 + 2**32)


def test_results_are_the_callers_to_keep():
    for env, action in (
        (gymnasium.make(FETCH), 0),
        (gymnasium.make_vec(FETCH, 5, max_episode_steps=12), [0] * 5),
    ):
        image = env.reset(seed=0)[0]["image"]
        kept = image.copy()
        env.step(action)[0]["image"][...] = 9
        np.testing.assert_array_equal(image, kept)


@pytest.mark.parametrize("action", [-1, 7, 2**32, 1.5, [1, 2], "left", None])
def test_a_bad_action_raises(action):
    env, envs = gymnasium.make(FETCH).unwrapped, gymnasium.make_vec(FETCH, 5, max_episode_steps=12)
    env.reset()
    envs.reset()
    with pytest.raises(ValueError, match="the action must"):
        env.step(action)
    with pytest.raises(ValueError, match="the action must"):
        envs.step([action] * 5)
    assert env.step_count == 0


@pytest.mark.parametrize(
    "keywords", [{"num_envs": 0}, {"autoreset_mode": "sometimes"}, {"render_mode": "gl"}]
)
def test_a_bad_vector_keyword_is_refused(keywords):
    with pytest.raises(ValueError, match=f"{next(iter(keywords))} must"):
        gymnasium.make_vec(FETCH, **keywords)


def test_a_vector_env_renders_each_copy():
    envs = gymnasium.make_vec(FETCH, 5, render_mode="ansi", max_episode_steps=12)
    missions = envs.reset(seed=0)[0]["mission"]
    assert tuple(text.splitlines()[-1] for text in envs.render()) == missions


@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
def test_forked_workers_neither_hang_nor_garble_missions():
    script = f"""
import gymnasium
envs = gymnasium.make_vec("voxgym:{FETCH}", 2, "async", {{"context": "fork"}})
print(envs.reset(seed=0)[0]["mission"], envs.reset(seed=2)[0]["mission"])
envs.close()"""
    output = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    ).stdout
    env = gymnasium.make(FETCH)
    missions = tuple(env.reset(seed=seed)[0]["mission"] for seed in range(4))
    assert output == f"{missions[:2]} {missions[2:]}\n"
