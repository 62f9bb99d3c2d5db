"""voxgym beside traces of the real evogym 2.0.0, which `record_evogym_traces.py` records."""

import jax
import numpy as np
import pytest
from voxel_replay import OBSERVED_STEPS, ODD_WORLD, TRACES, errors_by_part, replay, terrain_digest, terrain_of

import voxgym
from voxgym import FIXED, EvoWorld, Task
from voxgym.core.platforms import Schedule, use_schedule
from voxgym.envs.voxel.ids import EVOGYM_IDS


@pytest.fixture(scope="module")
def traces():
    with np.load(TRACES) as file:
        return dict(file)


@pytest.fixture(scope="module")
def actions(traces):
    return traces["tenths"] / 10


def three(traces, name, key, first=0):
    return [traces[f"{name}/{index}/{key}"] for index in range(first, first + 3)]


def assert_close(ours, theirs, tolerance):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)


@pytest.mark.parametrize("task", EVOGYM_IDS)
def test_the_whole_terrain_and_the_step_limit(traces, task):
    assert terrain_digest(terrain_of(task)) == traces[f"{task}/terrain"]
    assert voxgym.make(task)[1].max_steps_in_episode == traces[f"{task}/step_limit"]


@pytest.mark.parametrize("task", ["Walker-v0", pytest.param("Carrier-v1", marks=pytest.mark.slow)])
def test_one_body_through_reset_and_step(traces, actions, task):
    with jax.enable_x64():
        env, params = voxgym.make(task, body=traces[f"{task}/0/body"], dtype="float64")
        obs, state = env.reset(jax.random.key(0), params)
        observations, rewards = [obs], []
        for action in actions[0, :20, : env.num_actions]:
            obs, state, reward, *_ = env.step(jax.random.key(0), state, action, params)
            observations.append(obs)
            rewards.append(reward)
    assert_close(np.array(observations)[OBSERVED_STEPS], traces[f"{task}/0/obs"], 1e-6)
    assert_close(np.array(rewards), traces[f"{task}/0/rewards"], 1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["Carrier-v1", "BridgeWalker-v0"])
def test_the_accelerators_schedule(traces, actions, task):
    with use_schedule(Schedule.ACCELERATOR):
        ours = replay(task, three(traces, task, "body"), actions[:3, :20])
    for obs, theirs in zip(ours.obs, three(traces, task, "obs"), strict=True):
        assert_close(obs[OBSERVED_STEPS], theirs, 1e-6)


@pytest.mark.parametrize("task", EVOGYM_IDS)
def test_observations_and_rewards(traces, actions, task):
    ours = replay(task, three(traces, task, "body"), actions[:3, :20])
    for body, obs, theirs in zip(
        three(traces, task, "body"), ours.obs, three(traces, task, "obs"), strict=True
    ):
        errors = errors_by_part(task, body, obs[OBSERVED_STEPS], theirs, OBSERVED_STEPS)
        assert all(error <= 1e-6 for error in errors.values()), errors
    assert_close(ours.rewards, three(traces, task, "rewards"), 1e-6)
    assert not ours.terminated.any()


@pytest.mark.parametrize("first", [0, 3, 6])
def test_points_of_bodies_of_several_sizes_in_one_batch(traces, actions, first):
    ours = replay("Walker-v0", three(traces, "sizes", "body", first), actions[first : first + 3])
    for index, (early, late) in enumerate(three(traces, "sizes", "points/robot", first)):
        assert_close(ours.points(index, 10), early, 1e-12)
        assert_close(ours.points(index, 100), late, 1e-8)


@pytest.mark.slow
def test_cut_links(traces, actions):
    links = three(traces, "cuts", "connections")
    ours = replay("Walker-v0", three(traces, "cuts", "body"), actions[:3, :40], connections=links)
    for index, (early, late) in enumerate(three(traces, "cuts", "points/robot")):
        assert_close(ours.points(index, 10), early, 1e-12)
        assert_close(ours.points(index, 40), late, 1e-8)


@pytest.mark.slow
def test_anchors_a_second_robot_and_the_plane(traces, actions):
    world = EvoWorld()
    for name, (types, x, y) in ODD_WORLD.items():
        world.add_from_array(name, types, x, y)
    world.task = Task(robot="robot", target="plank")
    ours = replay("VoxelWorld-v0", [ODD_WORLD["robot"][0]], actions[:1, :20], world=world)
    for name in ("robot", "other", "plank"):
        assert_close([ours.points(0, step, name) for step in (10, 20)], traces[f"odd/0/points/{name}"], 1e-9)


@pytest.mark.slow
def test_a_pile_of_blocks(traces, actions):
    ours = replay("Traverser-v0", three(traces, "Traverser-v0", "body"), actions[:3, :30])
    # Block 5 rests alone with its corners on the ground's, where the order of a sum decides its contacts.
    for name in (f"block_{number}" for number in range(27) if number != 5):
        assert_close(ours.points(0, 30, name), traces[f"blocks/0/points/{name}"][0], 1e-8)


def test_self_collision_abandons_the_same_step(traces):
    steps = traces["folds/steps"]
    assert len(np.unique(traces["folds/bodies"], axis=0)) == 3
    ours = replay("Walker-v0", list(traces["folds/bodies"]), np.full((3, steps.max(), 25), 0.6))
    assert list(ours.terminated.argmax(axis=1) + 1) == list(steps)
    for index, step in enumerate(steps):
        assert ours.rewards[index, step - 1] == -3
        assert np.array_equal(ours.obs[index][step], ours.obs[index][step - 1])


@pytest.mark.parametrize("x", [1, 93])
@pytest.mark.slow
def test_float32_is_precise_at_both_ends_of_the_track(traces, actions, x):
    world = EvoWorld()
    world.add_from_array("ground", [[FIXED] * 100], 0, 0)
    bodies = three(traces, "Walker-v0", "body")
    ours = replay("VoxelWorld-v0", bodies, actions[:3, :1], "float32", world=world, start_at=(x, 1))
    theirs = three(traces, f"at {x}", "points/robot")
    assert np.median([abs(ours.points(index, 1) - theirs[index][0]).max() for index in range(3)]) <= 1e-6


@pytest.mark.slow
def test_float32_follows_float64_while_its_origin_moves(traces, actions):
    """A fall from a height, onto the stairs, carries the robot through several origins."""
    world = EVOGYM_IDS["UpStepper-v0"].task().arrangements()[0]
    single, double = (
        replay(
            "VoxelWorld-v0",
            three(traces, "Walker-v0", "body"),
            actions[:3, :80],
            dtype,
            world=world,
            start_at=(44, 34),
        )
        for dtype in ("float32", "float64")
    )
    assert double.positions[:, -1, 1].max() < 1.6
    assert_close(single.positions[:, :60], double.positions[:, :60], 2e-3)
    assert_close(single.positions, double.positions, 0.05)
    assert_close(single.obs[0][-1, -11:], double.obs[0][-1, -11:], 0.05)
