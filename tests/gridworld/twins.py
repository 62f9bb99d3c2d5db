"""Steps voxgym and real MiniGrid side by side, from one level."""

import copy

import gymnasium
import numpy as np
import pytest
from minigrid.core.grid import Grid

import voxgym

MINIGRID_IDS = [env_id for env_id in voxgym.ids() if env_id.startswith("MiniGrid-")]


def make_real(env_id, **keywords):
    # The spec is used directly, since `gymnasium.make` warns of an id that has a later version.
    spec = gymnasium.registry[env_id]
    return gymnasium.envs.registration.load_env_creator(spec.entry_point)(**spec.kwargs | keywords)


def make_ours(env_id, **keywords):
    return gymnasium.make(gymnasium.registry[f"voxgym/{env_id}"], **keywords).unwrapped


def copy_level(ours, real):
    """Gives MiniGrid our level. Its targets come from the mission and the map, not from our marks."""
    real.reset(seed=0)
    real.grid = Grid(ours.width, ours.height)
    real.grid.grid = ours.grid.copy().grid[:]
    real.agent_pos, real.agent_dir, real.mission = ours.agent_pos, ours.agent_dir, ours.mission
    real.carrying, real.step_count = copy.deepcopy(ours.carrying), ours.step_count
    things = [thing for thing in real.grid.grid if thing is not None]
    for index, thing in enumerate(real.grid.grid):
        if thing is not None:
            thing.cur_pos = index % ours.width, index // ours.width

    def the(color, kind):
        (thing,) = (thing for thing in things if thing.type == kind and color in (None, thing.color))
        return thing

    words = ours.mission.split()
    if hasattr(real, "obj"):
        real.obj = the(*words[-2:])
    if hasattr(real, "door"):
        real.door = the(None, "door")
    if hasattr(real, "red_door"):
        real.red_door, real.blue_door = the("red", "door"), the("blue", "door")
    if hasattr(real, "obstacles"):
        real.obstacles = [real.grid.get(col, row) for row, col in ours.state.landmarks.tolist()]
    if hasattr(real, "targetColor"):
        real.targetColor, real.targetType = words[-2:]
    if hasattr(real, "target_pos"):
        real.target_color, real.targetType, real.target_type = words[-2], words[-1], words[-1]
        real.target_pos = the(*words[-2:]).cur_pos
    if hasattr(real, "move_type"):
        real.moveColor, real.move_type = words[2:4]
    if hasattr(real, "success_pos"):
        middle = ours.height // 2
        cue = real.grid.get(1, middle - 1)
        for thing in things:
            if thing.type != "wall" and thing is not cue:
                x, y = thing.cur_pos
                setattr(
                    real, "success_pos" if thing.type == cue.type else "failure_pos", (x, (y + middle) // 2)
                )


def _offer_our_obstacle_moves(ours, real):
    """MiniGrid may move each obstacle only where ours went. If ours stayed, it may move it anywhere."""
    ends = iter((col, row) for row, col in ours.state.landmarks.tolist())

    def place_obj(obstacle, top, size, max_tries):
        end = next(ends)
        others = None if end == tuple(obstacle.cur_pos) else lambda _, place: tuple(place) != end
        return type(real).place_obj(real, obstacle, top, size, others, max_tries=300)

    real.place_obj = place_obj


def assert_same_observation(got, expected):
    np.testing.assert_array_equal(got["image"], expected["image"], strict=True)
    assert (got["direction"], got["mission"]) == (expected["direction"], expected["mission"])


def step_both(ours, real, action):
    """Steps both, compares everything, and returns how the episode ended, if it did."""
    obs, reward, terminated, truncated, _ = ours.step(action)
    if hasattr(real, "obstacles"):
        _offer_our_obstacle_moves(ours, real)
    expected_obs, expected_reward, *expected_flags, _ = real.step(action)
    vars(real).pop("place_obj", None)
    if obs["image"].tobytes() != expected_obs["image"].tobytes():
        assert_same_observation(obs, expected_obs)
    assert (obs["direction"], obs["mission"]) == (expected_obs["direction"], expected_obs["mission"])
    assert reward == expected_reward or reward == pytest.approx(expected_reward, abs=2e-7)
    assert [terminated, truncated] == expected_flags
    return ("won" if reward > 0 else "lost") if terminated else "timed out" if truncated else None


def play_both(ours, real, actions):
    assert_same_observation(ours.gen_obs(), real.gen_obs())
    ending = None
    for action in actions:
        if ending := step_both(ours, real, int(action)):
            break
    np.testing.assert_array_equal(ours.grid.encode(), real.grid.encode())
    return ending


def random_actions(env, rng):
    """Enough for a whole episode, leaning towards walking so that it gets somewhere."""
    odds = np.array([2, 2, 6, 2, 1, 2, 0.3])[: env.action_space.n]
    return rng.choice(len(odds), env.max_steps, p=odds / odds.sum())
