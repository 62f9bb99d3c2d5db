"""Levels are drawn with MiniGrid's odds."""

import os

import jax.numpy as jnp
import pytest
from level_odds import SIGNIFICANCE, sample_ours, sample_real, strongest_difference
from twins import MINIGRID_IDS, make_real

import voxgym
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.tasks.door_key import DoorKey

LEVELS = int(os.environ.get("VOXGYM_LEVELS", 1000))
OURS_FOR_EACH = 4


def difference(env, real, turns=0):
    return strongest_difference(
        sample_real(real, LEVELS, turns), sample_ours(env, OURS_FOR_EACH * LEVELS, turns)
    )


@pytest.mark.parametrize("env_id", MINIGRID_IDS)
def test_levels_have_minigrids_odds(env_id):
    p_value, feature = difference(voxgym.make(env_id)[0], make_real(env_id))
    assert p_value > SIGNIFICANCE, feature


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("Empty-8x8-v0", {"size": 4, "agent_start_pos": (2, 1), "agent_start_dir": 3}),
        ("DistShift1-v0", {"width": 12, "height": 6, "strip2_row": 4, "agent_start_pos": None}),
        ("Dynamic-Obstacles-6x6-v0", {"n_obstacles": 9}),
        ("FourRooms-v0", {"goal_pos": (9, 2)}),
        ("KeyCorridorS3R1-v0", {"room_size": 4, "num_rows": 4, "obj_type": "key"}),
        ("LavaCrossingS9N1-v0", {"size": 7, "num_crossings": 9}),
        ("LockedRoom-v0", {"size": 12}),
        ("LockedRoom-v0", {"size": 17}),
        ("MemoryS7-v0", {"random_length": True}),
        (
            "MultiRoom-N6-v0",
            {"minNumRooms": 1, "maxNumRooms": 3, "maxRoomSize": 6, "width": 16, "height": 12},
        ),
        ("RedBlueDoors-6x6-v0", {"size": 5}),
    ],
)
def test_keywords_keep_the_odds(env_id, keywords):
    env, params = voxgym.make(f"MiniGrid-{env_id}", **keywords)
    real = make_real(f"MiniGrid-{env_id}", **keywords)
    p_value, feature = difference(env, real)
    assert p_value > SIGNIFICANCE, feature
    assert params.max_steps_in_episode == real.max_steps


def test_obstacles_wander_with_minigrids_odds():
    env_id = "MiniGrid-Dynamic-Obstacles-5x5-v0"
    p_value, feature = difference(voxgym.make(env_id)[0], make_real(env_id), turns=2)
    assert p_value > SIGNIFICANCE, feature


class SharedDraw(DoorKey):
    """Each part alone has the right odds, but the agent's direction follows the wall's column."""

    def layout(self, level):
        super().layout(level)
        level.agent_dir = jnp.argmax(level.map[-2, 1:] == cells.GREY_WALL) - 1


class RarelyMisplaced(DoorKey):
    """One level in eight has the agent in the corner."""

    def layout(self, level):
        super().layout(level)
        level.agent_pos = jnp.where(level.rand_int(0, 8) == 0, 1, level.agent_pos)


@pytest.mark.parametrize("biased", [SharedDraw, RarelyMisplaced])
def test_a_planted_bias_is_caught(biased):
    p_value, _ = difference(biased(), make_real("MiniGrid-DoorKey-8x8-v0"))
    assert p_value < SIGNIFICANCE
