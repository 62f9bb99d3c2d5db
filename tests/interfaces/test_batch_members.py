"""Each copy of a batch is read and changed as in `SyncVectorEnv` and `DummyVecEnv`."""

import copy
import pickle

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from minigrid.core.world_object import Ball, Lava

import voxgym

FETCH = "voxgym/MiniGrid-Fetch-5x5-N2-v0"
LIMIT = {"max_episode_steps": 12}  # as other tests compile it


def assert_same(got, expected):
    assert data_equivalence(got, expected, exact=True), (got, expected)


def batch_and_sync(task=FETCH, count=5, mode=AutoresetMode.NEXT_STEP, **keywords):
    ours = gymnasium.make_vec(task, count, autoreset_mode=mode, **keywords)
    return ours, gymnasium.make_vec(task, count, "sync", {"autoreset_mode": mode}, **keywords)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_copies_are_read_and_changed_as_in_sync_vector_env(mode):
    def play(envs):
        rng = np.random.default_rng(0)
        yield envs.get_attr("agent_pos"), envs.reset(seed=3), envs.get_attr("np_random_seed")
        held = []
        for step in range(40):
            match step % 8:
                case 0:
                    envs.set_attr("agent_dir", rng.integers(4, size=5).tolist())
                case 1:
                    yield envs.call("place_agent")
                case 2:
                    grids = envs.get_attr("grid")
                    held += [thing for grid in grids for thing in grid.grid if thing and thing.can_pickup()]
                case 3:
                    grids[step % 5].set(2, 2, Lava())
                case 4:
                    envs.set_attr("carrying", [None, Ball("red"), None, None, None])
                    envs.set_attr("note", step)
                case 5:
                    yield envs.get_attr("note"), envs.get_attr("mission"), envs.call("hash", size=8)
            yield (results := envs.step(rng.choice([0, 1, 2, 3, 3, 4], 5)))
            if mode is AutoresetMode.DISABLED and (ended := results[2] | results[3]).any():
                yield envs.reset(options={"reset_mask": ended})
            if step == 20:
                yield envs.reset(seed=[1, None, 7, None, 1])
            yield [thing.cur_pos for thing in held]

    for got, expected in zip(*map(play, batch_and_sync(mode=mode, **LIMIT)), strict=True):
        assert_same(got, expected)


def test_a_copy_is_reset_and_stepped_alone():
    ours, theirs = batch_and_sync(**LIMIT)
    assert_same(ours.call("reset", seed=4), theirs.call("reset", seed=4))
    assert_same(ours.member(-1).step(1), theirs.envs[-1].step(1))
    assert_same(ours.member(1).reset(), theirs.envs[1].reset())
    assert_same(ours.step([2] * 5), theirs.step([2] * 5))
    assert ours.get_attr("step_count") == (1, 1, 1, 1, 2)


def test_the_state_of_a_batch_restores_it():
    envs = gymnasium.make_vec(FETCH, 5, **LIMIT)
    assert not hasattr(envs, "state")
    envs.reset(seed=0)
    envs.member(2).put_obj(Lava(), 2, 2)
    saved = envs.state
    third = jax.tree.map(lambda x: x[2, ...], saved.plain())
    assert_same(jax.tree.leaves(third), jax.tree.leaves(envs.member(2).state))
    first = [envs.step([1] * 5) for _ in range(12)]
    envs.state = saved
    assert_same([envs.step([1] * 5) for _ in range(12)], first)
    envs.state = envs.state.plain()
    envs.step([1] * 5)
    assert envs.state.step_count.tolist() == [0] * 5
    with pytest.raises(ValueError, match="shape"):
        envs.state = envs.member(0).state
    with pytest.raises(ValueError, match="shape"):
        envs.member(0).state = saved


def test_a_restored_batch_does_not_play_on_after_an_ending():
    envs = gymnasium.make_vec(FETCH, 5, **LIMIT)
    envs.reset(seed=0)
    envs.member(3).carrying = Ball("red")
    assert np.flatnonzero(envs.step([0] * 5)[2]).tolist() == [3]
    saved = envs.state
    envs.step([0] * 5)
    envs.state = saved
    assert not envs.step([0] * 5)[2].any()
    assert envs.state.step_count.tolist() == [2, 2, 2, 0, 2]


def test_reading_hashes_and_empty_hands_leaves_no_work_for_later_steps(monkeypatch):
    envs = gymnasium.make_vec(FETCH, 5, **LIMIT)
    envs.reset(seed=0)
    monkeypatch.delattr("voxgym.adapters.gymnasium_gridworld.LiveGrid")
    assert (len(set(envs.call("hash"))), envs.get_attr("carrying")) == (5, (None,) * 5)


def test_a_batch_is_copied_with_its_members_changes():
    envs = gymnasium.make_vec(FETCH, 5, **LIMIT)
    envs.reset(seed=0)
    envs.set_attr("note", list("abcde"))
    envs.set_attr("agent_dir", 2)
    envs.member(1).put_obj(Lava(), 2, 2)
    clones = [copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))]
    for one in (*clones, envs):
        one.member(0).agent_dir = 1
    results = envs.step([1] * 5), envs.call("hash"), envs.get_attr("note")
    for clone in clones:
        assert_same((clone.step([1] * 5), clone.call("hash"), clone.get_attr("note")), results)


def test_what_the_copies_share_is_set_on_all_or_refused():
    envs = gymnasium.make_vec(FETCH, 5, **LIMIT)
    envs.reset(seed=0)
    envs.set_attr("render_mode", "ansi")
    assert envs.call("render") == envs.render()
    envs.set_attr("params", envs.params.replace(max_steps_in_episode=2))
    assert envs.get_attr("max_steps") == (2,) * 5
    assert [envs.step([0] * 5)[3].all() for _ in range(2)] == [False, True]
    with pytest.raises(ValueError, match="all copies of a batch share tile_size"):
        envs.set_attr("tile_size", [4, 4, 4, 4, 8])
    with pytest.raises(ValueError, match="a list of 5"):
        envs.set_attr("agent_dir", [0, 1])
    with pytest.raises(AttributeError, match="max_steps"):
        envs.set_attr("max_steps", 3)
    with pytest.raises(AttributeError, match="nothing"):
        envs.get_attr("nothing")


@pytest.mark.slow
def test_each_copy_keeps_its_own_world():
    worlds = [voxgym.EvoWorld.from_ascii(f">{'.' * gap}G") for gap in (1, 2)]
    envs = gymnasium.make_vec("voxgym/GridWorld-v0", 2, world=worlds, world_per_copy=True)
    envs.call("reset")
    assert [text[:8] for text in envs.call("pprint_grid")] == [">>  GGWG", ">>    GG"]


@pytest.mark.slow
def test_a_batch_too_large_for_one_row_of_bytes_is_changed_too():
    envs = gymnasium.make_vec(FETCH, 200)
    envs.reset(seed=0)
    one = envs.member(150)
    one.put_obj(Lava(), *one.front_pos)
    assert np.flatnonzero(envs.step([2] * 200)[2]).tolist() == [150]


@pytest.mark.slow
def test_each_robot_of_a_population_is_a_copy():
    bodies = [[[3, 3], [1, 1]], [[4, 1], [0, 3]]]
    envs = gymnasium.make_vec("voxgym/Walker-v0", 2, body=bodies, render_mode="ansi")
    envs.reset(seed=0)
    envs.step(np.full(envs.action_space.shape, 1.5))
    assert envs.call("render") == envs.render()
    assert_same(
        np.stack([state.motion.positions for state in envs.get_attr("state")]), envs.state.motion.positions
    )


def test_stable_baselines_reaches_each_copy_as_in_dummy_vec_env():
    pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.vec_env import DummyVecEnv

    from voxgym.adapters.sb3 import SB3VecEnv

    def play(envs):
        envs.seed(0)
        yield envs.metadata["render_fps"], envs.has_attr("step_count"), envs.reset()
        envs.set_attr("agent_dir", 3, indices=1)
        envs.set_attr("note", [1, 2])
        yield envs.env_method("place_agent", rand_dir=False, indices=[0])
        for indices in (None, -1, [1, 0], []):
            yield envs.get_attr("agent_pos", indices), envs.env_method("hash", 8, indices=indices)
        yield envs.get_attr("note"), envs.get_attr("metadata")[0]["render_fps"], envs.has_attr("num_envs")
        yield envs.step(np.array([2, 2]))[:3]

    task = "voxgym/MiniGrid-Empty-5x5-v0"
    dummy = DummyVecEnv([lambda: gymnasium.make(task, image_only=True).unwrapped] * 2)
    for got, expected in zip(play(SB3VecEnv(task, 2)), play(dummy), strict=True):
        assert_same(got, expected)
    with pytest.raises(ValueError, match="share tile_size"):
        SB3VecEnv(task, 2).set_attr("tile_size", 4, indices=[0])


@pytest.mark.parametrize("keywords", [{}, {"max_episode_steps": 7}])
@pytest.mark.parametrize("task", [FETCH, "voxgym/Walker-v0"])
def test_stable_baselines_gives_each_copys_spec(task, keywords):
    pytest.importorskip("stable_baselines3")
    from voxgym.adapters.sb3 import SB3VecEnv

    envs = SB3VecEnv(task, 2, **keywords)
    spec, expected = envs.get_attr("spec")[1], gymnasium.make(task, **keywords).spec
    assert (spec.id, spec.max_episode_steps) == (expected.id, expected.max_episode_steps)
    assert gymnasium.make(spec).observation_space == envs.observation_space


@pytest.mark.slow
@pytest.mark.parametrize("observation", ["partial", "rgb_partial"])
def test_multi_input_policy_takes_the_dict(observation):
    sb3 = pytest.importorskip("stable_baselines3")
    from voxgym.adapters.sb3 import SB3VecEnv
    from voxgym.envs.gridworld.missions import decode_mission

    envs = SB3VecEnv(FETCH, 2, image_only=False, observation=observation, max_steps=5)
    obs = envs.reset()
    assert envs.observation_space.contains({name: part[0] for name, part in obs.items()})
    assert list(map(decode_mission, obs["mission"])) == envs.get_attr("mission")
    assert envs.get_attr("observation_space") == [envs.observation_space] * 2
    model = sb3.PPO("MultiInputPolicy", envs, n_steps=8, batch_size=16, n_epochs=1, device="cpu").learn(16)
    assert model.predict(obs)[0].shape == (2,)
