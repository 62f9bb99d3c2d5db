"""The agent that reads missions, and the defaults that go with it."""

import dataclasses
import shutil

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from training_helpers import FIXTURES

import voxgym
from voxgym.core.platforms import Schedule, use_schedule
from voxgym.envs.gridworld.missions import encode_instruction, encode_mission
from voxgym.evaluation import score
from voxgym.train import checkpoints, ppo
from voxgym.train.defaults import default_config
from voxgym.train.run import train
from voxgym.train.trainer import Trainer

GO_TO_LOCAL = FIXTURES / "checkpoint-v3-go-to-local.npz"
FETCH = "MiniGrid-Fetch-5x5-N2-v0"


def errands(*missions, goal="instruction"):
    worlds = [voxgym.EvoWorld.from_ascii("..O\nK>G", task={"goal": goal, "mission": one}) for one in missions]
    return voxgym.make("GridWorld-v0", world=worlds)


def first_learner(env, params, features=None):
    config = default_config(env, params, num_envs=4, hidden=8, recurrent=False)
    return Trainer(env, params, config, [0], features=features).learner


def first(tree, axes=1):
    return jax.tree.map(lambda leaf: jnp.asarray(leaf[(0,) * axes]), tree)


@pytest.mark.parametrize(
    ("env_id", "steps", "recurrent"),
    [
        ("MiniGrid-DoorKey-6x6-v0", 1_555_200, False),
        (FETCH, 1_000_000, False),
        ("MiniGrid-MemoryS7-v0", 1_000_000, True),
        ("MiniGrid-RedBlueDoors-6x6-v0", 6_220_800, True),
        ("BabyAI-GoToLocal-v0", 1_280_000, True),
        ("BabyAI-PutNextLocal-v0", 2_560_000, True),
    ],
)
def test_a_task_gets_memory_if_its_goal_needs_it(env_id, steps, recurrent):
    config = default_config(*voxgym.make(env_id))
    assert (config.steps, config.recurrent) == (steps, recurrent)


def test_a_file_gets_memory_by_its_goal_unless_told_otherwise():
    assert not default_config(*errands("go", goal="reach")).recurrent
    assert default_config(*errands("go to the key")).recurrent
    assert not default_config(*errands("go to the key"), recurrent=False).recurrent


def test_a_saved_agent_follows_missions_of_another_task():
    """Each map comes with two missions, and there is time for only one, so ignoring them wins half."""
    things = [("red", "ball"), ("red", "key"), ("green", "key"), ("grey", "box"), ("purple", "box")]
    worlds = [
        voxgym.EvoWorld.from_ascii(
            rows,
            legend={
                "a": voxgym.Entity(named[1], named[0]),
                "b": voxgym.Entity(other[1], other[0]),
            },
            task={"goal": "instruction", "mission": f"go to the {' '.join(named)}", "max_steps": 4},
        )
        for named in things
        for other in things
        for rows in ("a.b\n...\n.^.", "b.a\n...\n.^.")
        if named != other
    ]
    env, params = voxgym.make("GridWorld-v0", world=worlds)
    policy = checkpoints.load_policy(GO_TO_LOCAL, env, greedy=True)
    assert score(env, params, policy, len(worlds)).won.mean() > 0.9


@pytest.fixture(scope="module")
def reader():
    """A trained agent, and an observation for it."""
    env, params = voxgym.make("BabyAI-GoToLocal-v0")
    image = np.random.default_rng(0).integers(0, (8, 6, 1), (7, 7, 3), np.uint8)
    obs = {"image": image, "direction": np.int32(0), "mission": encode_instruction("go to the red ball")}
    return checkpoints.load_policy(GO_TO_LOCAL, env, params), jax.device_put(obs)


def gradients_of(agent, obs):
    return jax.tree.leaves(jax.jit(jax.grad(lambda agent, obs: agent.perceive(obs).sum()))(agent, obs))


def test_a_gpu_and_skipping_the_padding_give_the_same_gradients(reader):
    agent, obs = reader
    brief = eqx.tree_at(
        lambda agent: agent.features, agent, dataclasses.replace(agent.features, words_read=5)
    )
    with use_schedule(Schedule.ACCELERATOR):
        found = gradients_of(brief, obs)
    for one, other in zip(found, gradients_of(agent, obs), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-3, rtol=1e-3)


def test_a_mission_means_the_same_with_less_padding(reader):
    agent, obs = reader
    policy = checkpoints.load_policy(GO_TO_LOCAL, *voxgym.make(FETCH))

    def memory_after(policy, mission):
        inputs = jax.random.key(0), obs | {"mission": mission}, agent.first_memory()
        return np.asarray(jax.jit(type(policy).act)(policy, *inputs)[1])

    usual = memory_after(agent, obs["mission"])
    assert memory_after(policy, encode_mission("go to the red ball")) == pytest.approx(usual, abs=1e-5)
    assert memory_after(policy, encode_mission("go to the red key")) != pytest.approx(usual, abs=1e-2)


def test_an_empty_mission_gives_finite_gradients(reader):
    agent, obs = reader
    assert all(
        np.isfinite(leaf).all() for leaf in gradients_of(agent, obs | {"mission": encode_instruction("")})
    )


@pytest.mark.parametrize(("missions", "words"), [(("find the goal", "go"), 3), (("go", "go"), None)])
def test_a_mission_is_read_to_its_last_word_if_it_varies(missions, words):
    agent = first_learner(*errands(*missions, goal="reach")).agent
    assert agent.features.words_read == words
    assert (agent.encoder is None) == (agent.grounding is None) == (words is None)


@pytest.mark.slow
def test_long_missions_are_read_in_order_and_an_encoder_of_version_2_is_kept():
    one = "go to the blue ball on your left"
    other = "put the blue key behind you next to the blue ball on your left"
    missions = f"{one}, then {other}", f"{other}, then {one}"
    worlds = [
        voxgym.EvoWorld.from_ascii("..O\nK>.", task={"goal": "instruction", "mission": each})
        for each in missions
    ]
    env, params = voxgym.make("GridWorld-v0", world=worlds)
    learner = first_learner(env, params)
    obs = first(learner.worlds.obs, axes=2)

    def difference(agent):
        one, other = (agent.perceive(obs | {"mission": mission}) for mission in jnp.asarray(params.mission))
        return abs(one - other).sum()

    gap, gradients = jax.jit(jax.value_and_grad(difference))(first(learner.agent))
    assert gap > 0.01
    assert all(leaf.any() for leaf in jax.tree.leaves((gradients.encoder, gradients.grounding.lexicon)))
    stored = checkpoints.load(FIXTURES / "checkpoint-v2-encoder.npz")
    resumed = stored.tree("learner/agent", first_learner(env, params, stored.features(env)).agent)
    for agent in stored.agent(0, env, params), first(resumed):
        assert jax.jit(difference)(agent) == pytest.approx(0.51257, rel=1e-3)


@pytest.mark.slow
def test_a_run_that_flags_words_resumes_as_the_release_that_wrote_it_would(tmp_path):
    shutil.copytree(FIXTURES / "v2-flags", tmp_path, dirs_exist_ok=True)
    config = ppo.Config(**checkpoints.load(tmp_path).run["config"])
    train(*voxgym.make(FETCH, agent_view_size=3), config, [0], tmp_path)
    history = checkpoints.load(tmp_path).history()
    assert history["value_loss"][2:, 0] == pytest.approx([0.026144, 0.057588], rel=1e-3)


@pytest.mark.slow
def test_it_learns_to_fetch_what_is_named_and_can_be_extended(tmp_path):
    env, params = voxgym.make(FETCH)
    for steps in 200_000, 205_000:
        assert train(env, params, default_config(env, params, steps=steps), [0], tmp_path)[0] > 0.9
