"""BabyAI's own levels play as in MiniGrid, and alike through every interface."""

import gymnasium
import jax
import numpy as np
import pytest
import test_accelerator_schedule
from babyai_twins import DONE, bot_actions, clauses_of, real_instruction
from minigrid.envs.babyai.core import verifier as theirs
from minigrid.wrappers import FullyObsWrapper, RGBImgObsWrapper, RGBImgPartialObsWrapper
from twins import make_ours, make_real

import voxgym
from voxgym.envs.gridworld.missions import decode_mission

pytestmark = pytest.mark.slow


def copy_level(ours, real):
    """Gives MiniGrid our level. It works out for itself what the instruction refers to."""
    real.reset(seed=0)
    real.grid.grid, real.agent_pos, real.agent_dir = ours.grid.copy().grid[:], ours.agent_pos, ours.agent_dir
    for index, thing in enumerate(real.grid.grid):
        if thing is not None:
            thing.cur_pos = index % ours.width, index // ours.width
    real.instrs = real_instruction(ours.mission, getattr(real, "debug", False))
    real.instrs.reset_verifier(real)
    real.mission, real.max_steps = real.instrs.surface(real), ours.max_steps


@pytest.mark.parametrize(
    ("name", "observation", "wrapper", "done_actions"),
    [
        ("GoToSeqS5R2-v0", "full", FullyObsWrapper, False),
        ("GoToLocalS6N4-v0", "rgb_partial", RGBImgPartialObsWrapper, True),
        ("PickupDistDebug-v0", "rgb_full", RGBImgObsWrapper, False),
    ],
)
def test_our_levels_play_the_same_in_minigrid(name, observation, wrapper, done_actions, monkeypatch):
    monkeypatch.setattr(theirs, "use_done_actions", done_actions)
    ours = make_ours(f"BabyAI-{name}", observation=observation, done_actions=done_actions, agent_view_size=5)
    real, rng, wins = make_real(f"BabyAI-{name}", agent_view_size=5), np.random.default_rng(0), 0
    wrapped = wrapper(real)
    for seed in range(25):
        first = ours.reset(seed=seed)[0]
        copy_level(ours, real)
        np.testing.assert_equal(first, wrapped.observation(real.gen_obs()))
        for action in bot_actions(real, rng, noise=0.2):
            confirms = done_actions and any(clause.lastStepMatch for clause in clauses_of(real.instrs))
            (obs, reward, *flags, _), (expected, expected_reward, *expected_flags, _) = (
                env.step(DONE if confirms else int(action)) for env in (ours, wrapped)
            )
            np.testing.assert_equal((obs, flags), (expected, expected_flags))
            assert reward == pytest.approx(expected_reward, abs=2e-7)
            if any(flags):
                wins += reward > 0
                break
    assert wins > 10


def test_a_vector_env_gives_each_copys_sentence():
    envs = gymnasium.make_vec("voxgym/BabyAI-GoToObjS4-v0", 8, max_steps=2, autoreset_mode="SameStep")
    before = envs.reset(seed=0)[0]["mission"]
    assert all(mission.startswith("go to the ") for mission in before)
    assert envs.step(np.zeros(8, int))[0]["mission"] == before
    obs, *_, info = envs.step(np.zeros(8, int))
    assert tuple(last["mission"] for last in info["final_obs"]) == before != obs["mission"]


def test_gymnax_plays_the_functional_episode():
    pytest.importorskip("gymnax")
    from voxgym.adapters import gymnax

    name, key = "BabyAI-GoToObjS4-v0", jax.random.key(0)
    (env, params), (plain, _) = gymnax.make(name, image_only=False), voxgym.make(name)
    (obs, state), (expected, plain_state) = env.reset(key, params), plain.reset(key)
    assert decode_mission(obs["mission"]) == decode_mission(expected["mission"])
    stepped, expected = env.step(key, state, 1, params), plain.step(key, plain_state, 1)
    np.testing.assert_equal(*jax.device_get(((stepped[0], stepped[2]), (expected[0], expected[2]))))


def test_both_schedules_play_the_same_episodes():
    # This id redraws most of its levels, and has rooms to connect, a flood fill and sequences.
    test_accelerator_schedule.test_both_schedules_play_the_same_episodes("BabyAI-GoToSeqS5R2-v0", {})
