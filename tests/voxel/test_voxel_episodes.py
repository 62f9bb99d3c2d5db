import json
from pathlib import Path

import gymnasium
import jax
import numpy as np
import pytest

import voxgym
from voxgym.softbody import Physics

FIXTURE = Path(__file__).parent / "fixtures" / "episode-v3.json"
FIXTURE_ID, BODY = "BidirectionalWalker-v0", [[3, 4], [2, 0]]


def play_on(env, steps):
    trace = []
    for action in np.random.default_rng(0).uniform(0.6, 1.6, (steps, *env.action_space.shape)):
        obs, *results = env.step(action)
        trace.append([obs.tolist(), *results])
    return trace


def floor(width=9, crate_at=5):
    world = voxgym.EvoWorld()
    world.add_from_array("ground", [[5] * width], 0, 0)
    world.add_from_array("crate", [[2, 2]], crate_at, 1)
    world.add_from_array("robot", BODY, 1, 1)
    return world


def first_state(env, params):
    with jax.disable_jit():
        return jax.device_get(env.start(jax.random.key(1), params))


@pytest.mark.parametrize("env_id", ["Walker-v0", pytest.param("Catcher-v0", marks=pytest.mark.slow)])
def test_an_episode_and_the_next_go_on_identically(env_id, tmp_path):
    env, other = (gymnasium.make(f"voxgym/{env_id}").unwrapped for _ in range(2))
    env.reset(seed=0)
    last_obs = play_on(env, 7)[-1][0]
    env.save_episode(tmp_path / "episode.json")
    other.reset(seed=1)
    np.testing.assert_allclose(other.load_episode(tmp_path / "episode.json"), last_obs, atol=1e-5)
    assert play_on(other, 20) == play_on(env, 20)
    assert other.state.step_count == 27
    assert other.reset()[0].tolist() == env.reset()[0].tolist()


def test_format_version_3_still_opens():
    env, params = voxgym.make(FIXTURE_ID, body=BODY)
    state, key = voxgym.load_episode(FIXTURE, env, params)
    assert (state.step_count, state.memory.goal.column, key.tolist()) == (12, 26, [431488100, 24972540])
    positions = state.motion.positions[:, :8] / 0.1 + state.motion.origin[:, None]
    np.testing.assert_allclose(positions.mean(axis=1), [33.89343, 1.89017], atol=1e-4)


@pytest.mark.slow
def test_a_state_comes_back_to_the_last_bit_in_float64(tmp_path):
    with jax.enable_x64():
        env, params = voxgym.make("VoxelWorld-v0", world=[floor(), floor(12)], dtype="float64")
        state = first_state(env, params.replace(world_index=1))
        noise = np.random.default_rng(0).normal(size=state.motion.velocities.shape)
        state = state.replace(motion=state.motion._replace(velocities=noise))
        voxgym.save_episode(tmp_path / "episode.json", env, state, params)
        loaded, key = voxgym.load_episode(tmp_path / "episode.json", env, params)
    jax.tree.map(lambda a, b: np.testing.assert_array_equal(a, b, strict=True), loaded, state)
    assert key is None


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"body": [[4, 3], [2, 0]]}, r"body \[\[3, 4\], \[2, 0\]\], and this env has \[\[4, 3\]"),
        ({"body": [[3, 4, 3]]}, "saved with other keywords"),
        ({"physics": Physics(gravity=50)}, "gravity 110.0, and this env has 50.0"),
        ({"max_steps": 7}, "max_steps 500"),
        ({"world": floor(width=10)}, "world_checksum"),
        ({"world": floor(crate_at=6)}, "world_checksum"),
        ({"start_at": (2, 1)}, "world_checksum"),
    ],
)
def test_an_env_with_other_keywords_refuses_it(keywords, cause, tmp_path):
    env, params = voxgym.make("VoxelWorld-v0", world=floor())
    voxgym.save_episode(tmp_path / "episode.json", env, first_state(env, params), params)
    with pytest.raises(ValueError, match=f"episode.json: .*{cause}"):
        voxgym.load_episode(
            tmp_path / "episode.json", *voxgym.make(env.name, **{"world": floor()} | keywords)
        )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"motion.arrangement": 1}, "motion.arrangement"),
        ({"motion.velocities": [["nan"] * 10] * 2}, "not finite"),
        ({"step_count": -1}, "step_count"),
        ({"action": None}, "action has shape"),
    ],
)
def test_a_damaged_state_is_refused(changes, cause, tmp_path):
    record = json.loads(FIXTURE.read_text())
    record["state"] |= changes
    (tmp_path / "episode.json").write_text(json.dumps(record))
    with pytest.raises(ValueError, match=cause):
        voxgym.load_episode(tmp_path / "episode.json", *voxgym.make(FIXTURE_ID, body=BODY))
