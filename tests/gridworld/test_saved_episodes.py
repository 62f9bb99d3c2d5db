import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import jax
import numpy as np
import pytest

import voxgym

FIXTURES = Path(__file__).parent / "fixtures"
OBSTACLES = "MiniGrid-Dynamic-Obstacles-6x6-v0"
PLAY_ON = """
def play_on(env):
    trace = []
    for step in range(60):
        obs, reward, terminated, truncated, _ = env.step(step % 3)
        trace.append([obs["image"].tolist(), reward, terminated, truncated])
        if terminated or truncated:
            env.reset()
    return trace
"""


def started(env_id, **keywords):
    env = gymnasium.make(f"voxgym/{env_id}", **keywords).unwrapped
    env.reset(seed=0)
    return env


def test_another_process_resumes_identically(tmp_path):
    env, path = started(OBSTACLES), tmp_path / "episode.json"
    env.step(1)
    env.save_episode(path)
    script = f"""{PLAY_ON}
import gymnasium, json
env = gymnasium.make("voxgym:voxgym/{OBSTACLES}")
env.reset()
env.unwrapped.load_episode({str(path)!r})
print(json.dumps(play_on(env)))"""
    resumed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    exec(PLAY_ON, scope := {})
    assert json.loads(resumed) == scope["play_on"](env)


@pytest.mark.parametrize("env_id", ["MiniGrid-ObstructedMaze-1Dlhb-v0", "GridWorld-v0"])
def test_a_functional_state_comes_back_whole(env_id, tmp_path):
    env, key = started(env_id), jax.random.key(7)
    for action in env.solve().actions[:-3]:
        env.step(action)
    voxgym.save_episode(tmp_path / "episode.json", env.functional, env.state, key=key)
    state, loaded_key = voxgym.load_episode(tmp_path / "episode.json", voxgym.make(env_id)[0])
    jax.tree.map(lambda a, b: np.testing.assert_array_equal(a, b, strict=True), state, env.state)
    assert jax.random.uniform(loaded_key) == jax.random.uniform(key)


def test_format_version_1_still_opens():
    env = started("MiniGrid-ObstructedMaze-1Dlhb-v0")
    obs = env.load_episode(FIXTURES / "episode-v1.json")
    expected = voxgym.EvoWorld.from_json(FIXTURES / "episode-v1-level.json")
    assert env.to_world() == expected
    assert (obs["mission"], env.step_count, env.carrying.type) == ("pick up the blue ball", 5, "ball")


def test_format_version_1_of_a_set_of_worlds_still_opens(tmp_path):
    fetch = voxgym.EvoWorld.from_ascii(">K.O\n..#.", task={"goal": "pickup", "target": "O", "max_steps": 17})
    env, params = voxgym.make("GridWorld-v0", world=[voxgym.EvoWorld.from_ascii(">.G"), fetch])
    state, key = voxgym.load_episode(FIXTURES / "episode-v1-set.json", env, params)
    assert (state.world_index, state.step_count, state.step_limit, key.tolist()) == (1, 1, 17, [0, 3])
    world = env.to_world(state, params)
    assert str(world).splitlines()[1:3] == [">..O", "..#."]
    assert (world.objects["agent"].entity.carrying.kind, world.task.goal) == ("key", "pickup")


def test_format_version_3_opens_and_version_2_has_done_actions_in_its_memory(tmp_path):
    record, path = json.loads((FIXTURES / "episode-v3.json").read_text()), tmp_path / "episode.json"
    env, params = voxgym.make(record["id"], done_actions=True)
    assert voxgym.load_episode(FIXTURES / "episode-v3.json", env, params).state.agent_pos.tolist() == [6, 5]
    del record["done_actions"]
    path.write_text(json.dumps(record | {"version": 2}))
    assert voxgym.load_episode(path, env, params).state.memory.done_actions
    record["memory"]["done_actions"] = False
    path.write_text(json.dumps(record | {"version": 2}))
    with pytest.raises(ValueError, match="done_actions False, and this env has True"):
        voxgym.load_episode(path, env, params)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"id": "MiniGrid-Empty-5x5-v0"}, f"of 'MiniGrid-Empty-5x5-v0', not of '{OBSTACLES}'"),
        ({"version": 4}, "format version is 4"),
        ({"format": "other"}, "not a saved episode"),
        ({"max_steps": 5}, "max_steps 5"),
        ({"cells": [[1]]}, r"cells has shape \(1, 1\)"),
        ({"cells": [[255] * 6] * 6}, "not a cell"),
        ({"agent_pos": [9, 0]}, "on the map"),
        ({"agent_dir": 1.5}, "agent_dir"),
        ({"step_count": None}, "step_count"),
        ({"mission": 3}, "mission"),
    ],
)
def test_a_foreign_or_damaged_episode_is_refused(changes, cause, tmp_path):
    env, path = started(OBSTACLES), tmp_path / "episode.json"
    env.save_episode(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(ValueError, match=f"episode.json: .*{cause}"):
        env.load_episode(path)
