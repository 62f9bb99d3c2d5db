"""What the 32 tasks offer Evolution Gym's users under their ids with a prefix, in float32."""

import copy

import gymnasium
import numpy as np
import pytest

from voxgym.render.voxel_view import SKY


@pytest.mark.parametrize(
    ("keywords", "shape"),
    [
        ({"render_mode": "rgb_array"}, (336, 560, 3)),
        ({"render_mode": "img"}, (600, 1200, 3)),
        ({"render_mode": "rgb_array", "render_options": {"hide_background": True}}, (600, 1200, 3)),
        ({"render_mode": "screen"}, ()),
    ],
)
@pytest.mark.parametrize("env_id", ["Walker-v0"])
def test_a_task_takes_evogyms_render_modes(env_id, keywords, shape):
    env = gymnasium.make(f"voxgym/{env_id}", **keywords)
    env.reset()
    frame = env.render()
    assert (env.render_mode, np.shape(frame)) == (keywords["render_mode"], shape)
    assert not shape or (frame[0, 0].tolist() == list(SKY)) != ("render_options" in keywords)
    env.close()


@pytest.mark.parametrize("env_id", ["Walker-v0"])
def test_a_float32_tasks_readers_agree_with_its_observations_and_remember(env_id, tmp_path):
    env = gymnasium.make(f"voxgym/{env_id}").unwrapped
    env.reset()
    steps = [env.step(np.full(env.get_dim_action_space("robot"), 1.5)) for _ in range(6)]
    read = np.concatenate([env.get_vel_com_obs("robot"), env.get_relative_pos_obs("robot")])
    np.testing.assert_allclose(read, steps[-1][0], atol=1e-5)
    path = [env.sim.object_pos_at_time(time, "robot")[0].mean() for time in range(7)]
    np.testing.assert_allclose(np.diff(path), [10 * step[1] for step in steps], atol=1e-5)
    env.save_episode(tmp_path / "episode.json")
    env.load_episode(tmp_path / "episode.json")
    assert env.sim.object_pos_at_time(0, "robot")[0].mean() == path[0]
    with pytest.raises(ValueError, match="time 3 is not remembered"):
        env.pos_at_time(3)


@pytest.mark.slow
def test_catchers_world_and_sim_follow_each_reset_and_its_sim_can_step():
    env, places = gymnasium.make("voxgym/Catcher-v0").unwrapped, set()
    for seed in range(3):
        obs, _ = env.reset(seed=seed)
        places.add(place := env.world.objects["package"].get_pos())
        assert env.sim.object_pos_at_time(0, "package").min(axis=1) == pytest.approx(place, abs=1e-5)
        assert env.get_pos_com_obs("package") - env.get_pos_com_obs("robot") == pytest.approx(obs[:2], 1e-5)
    assert len(places) > 1
    twin, action = copy.deepcopy(env), np.full(env.action_space.shape, 1.3)
    twin.step(action)
    env.sim.set_action("robot", action)
    env.sim.step()
    np.testing.assert_allclose(env.step(action)[0][:6], twin.step(action)[0][:6], atol=1e-4)


@pytest.mark.slow
def test_a_copy_of_a_batch_remembers_from_when_it_is_first_read():
    envs = gymnasium.make_vec("voxgym/Walker-v0", 2, body=[[[3, 4]], [[3, 0]]])
    envs.reset()
    envs.step(np.full((2, 2), 1.5))
    assert [list(own) for own in envs.call("get_actuator_indices", "robot")] == [[0, 1], [0]]
    first = envs.call("object_pos_at_time", 1, "robot")
    for _ in range(2):
        envs.step(np.full((2, 2), 1.5))
    np.testing.assert_equal(envs.call("object_pos_at_time", 1, "robot"), first)
    assert envs.call("get_time") == (3, 3)
    envs.reset()
    for _ in range(2):
        envs.step(np.full((2, 2), 0.7))
    with pytest.raises(ValueError, match="time 1 is not remembered"):
        envs.call("pos_at_time", 1)
