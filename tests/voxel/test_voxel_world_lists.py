"""A list of voxel worlds runs as one batch, in which each plays as it does alone."""

import gymnasium
import jax
import numpy as np
import pytest
from voxel_replay import ODD_WORLD, TRACES

import voxgym
from voxgym import FIXED, RIGID, SOFT, EvoWorld, Task
from voxgym.envs.voxel.ids import EVOGYM_IDS

KEY = jax.random.key(0)
ROBOT = [[3, 3, 3], [4, 0, 4]]


def world_of(task=None, **objects):
    world = EvoWorld()
    for name, (types, x, y) in objects.items():
        world.add_from_array(name, types, x, y)
    world.task = task
    return world


def step_of(height, length=12, **more):
    ground = np.zeros((height + 1, length), int)
    ground[-1], ground[:, :5] = FIXED, FIXED
    return world_of(ground=(ground, 0, 0), robot=(ROBOT, 2, height + 1), **more)


def play(env, params, actions):
    """Each world's observations and rewards."""

    def one(index, actions):
        own = params.replace(world_index=index)

        def step(state, action):
            obs, state, reward, *_ = env.step_env(KEY, state, action[: env.num_actions], own)
            return state, (obs, reward, state.motion.positions)

        return jax.lax.scan(step, env.reset(KEY, own)[1], actions)[1]

    return jax.device_get(jax.jit(jax.vmap(one))(np.arange(len(actions), dtype=np.int32), actions))


def test_worlds_with_different_soft_and_loose_parts_each_move_as_in_evogym():
    """A soft bridge, a pit of rigid blocks, and bare ground, each with another robot."""
    tasks = ["BridgeWalker-v0", "Traverser-v0", "Walker-v0"]
    with np.load(TRACES) as traces, jax.enable_x64():
        worlds = [EVOGYM_IDS[task].task().arrangements()[0] for task in tasks]
        for index, (task, world) in enumerate(zip(tasks, worlds, strict=True)):
            world.add_from_array("robot", traces[f"{task}/{index}/body"], *EVOGYM_IDS[task].task.spawn)
        env, params = voxgym.make("VoxelWorld-v0", world=worlds, dtype="float64")
        obs, rewards, _ = play(env, params, traces["tenths"][:3, :20] / 10)
        for index, task in enumerate(tasks):
            theirs, points = traces[f"{task}/{index}/obs"][-1], params.scene.body.num_points[index]
            shape = voxgym.make(task, body=traces[f"{task}/{index}/body"])[0].observation_slices()["shape"]
            ours = obs[index, -1][env.observation_mask()[index]][3 : 3 + 2 * points]
            np.testing.assert_allclose(ours, theirs[shape], atol=1e-8)
            np.testing.assert_allclose(rewards[index], traces[f"{task}/{index}/rewards"], atol=1e-8)


@pytest.mark.slow
def test_every_loose_point_of_a_list_moves_as_in_its_world_alone():
    push = Task(goal="push", target="crate")
    odd = {name: parts for name, parts in ODD_WORLD.items() if name not in ("other", "robot")}
    hill = [[0, 0, FIXED, FIXED, FIXED, 0], [FIXED, FIXED, FIXED, SOFT, FIXED, SOFT], [FIXED] * 5 + [RIGID]]
    worlds = [
        world_of(push, **odd, robot=(ROBOT, 1, 0), crate=([[SOFT, RIGID]], 11, 3)),
        world_of(push, hill=(hill, 0, 0), robot=(ROBOT, 2, 3), crate=([[RIGID], [SOFT], [SOFT]], 5, 2)),
    ]
    worlds[1].add_from_array("cut", [[SOFT, RIGID], [RIGID, SOFT]], 2, 5, [[0, 0, 1], [1, 2, 3]])
    actions = np.random.default_rng(0).uniform(0.6, 1.6, (2, 15, 5))
    with jax.enable_x64():
        obs, _, positions = play(*voxgym.make("VoxelWorld-v0", world=worlds, dtype="float64"), actions)
        for index, world in enumerate(worlds):
            env, params = voxgym.make("VoxelWorld-v0", world=world, dtype="float64")
            state = env.reset(KEY, params)[1]
            for action in actions[index]:
                alone, state, *_ = env.step_env(KEY, state, action, params)
            np.testing.assert_allclose(obs[index, -1], alone, atol=1e-8)
            gaps = abs(np.array(state.motion.positions)[..., None] - positions[index, -1][:, None]).max(
                axis=0
            )
            assert gaps.min(axis=1).max() < 1e-9


def test_each_copy_keeps_its_world_and_a_swap_ends_only_the_replaced_ones_without_compiling(caplog):
    worlds = [step_of(1), step_of(2, task=Task(max_steps=3)), step_of(3, length=40)]
    envs = gymnasium.make_vec("voxgym/VoxelWorld-v0", 3, world=worlds, world_per_copy=True)
    assert envs.single_action_space.shape == (5,)
    floor = envs.functional.observation_slices()["floor"]
    first, actions = envs.reset(seed=0)[0], np.ones((3, 5), np.float32)
    assert len(np.unique(first[:, floor], axis=0)) > 1
    for _ in range(3):
        *_, truncated, info = envs.step(actions)
    assert truncated.tolist() == [False, True, False]
    assert info["world_index"].tolist() == [0, 1, 2]
    envs.step(actions)

    with jax.log_compiles():
        envs.params = envs.functional.compile_worlds([step_of(3, length=20), *worlds[1:]])
        _, rewards, terminated, truncated, _ = envs.step(actions)
        assert (rewards[0], terminated.any(), truncated.tolist()) == (0, False, [True, False, False])
        assert np.array_equal(envs.step(actions)[0][0], first[2])
    assert "Compiling" not in caplog.text


def test_each_reset_draws_a_world_by_its_weight():
    env, params = voxgym.make("VoxelWorld-v0", world=[step_of(1), step_of(2), step_of(3)])
    start = jax.jit(jax.vmap(env.start, (0, None)))
    keys = jax.random.split(KEY, 600)
    assert np.bincount(start(keys, params).world_index) == pytest.approx([200] * 3, abs=40)
    assert np.bincount(start(keys, params.with_weights([0, 1, 2])).world_index) == pytest.approx(
        [0, 200, 400], abs=40
    )
    assert start(keys, env.compile_worlds([step_of(1)])).world_index.max() == 0


def test_a_list_of_bodies_pairs_with_a_list_of_worlds():
    env, params = voxgym.make("VoxelWorld-v0", world=[step_of(1), step_of(2)], body=[[[3]], [[3, 4]]])
    assert env.action_mask().tolist() == [[True, False], [True, True]]
    assert env.params_of_copy(params, 1).world_index == 1
    with pytest.raises(ValueError, match="one copy for each of the 2 worlds"):
        env.check_num_envs(3)
    with pytest.raises(ValueError, match="params_of_copy"):
        env.params_axes(params)


def test_a_world_of_a_list_is_drawn_as_it_is_alone():
    worlds = [step_of(1, crate=([[SOFT, RIGID]], 6, 1)), step_of(3, crate=([[RIGID], [SOFT]], 7, 1))]
    env, params = voxgym.make("VoxelWorld-v0", world=worlds)
    for index, world in enumerate(worlds):
        alone, own = voxgym.make("VoxelWorld-v0", world=world)
        state = env.start(KEY, params.replace(world_index=index))
        assert np.array_equal(env.render_frame(state, params), alone.render_frame(alone.start(KEY, own), own))


def test_weights_are_set_without_jax_so_that_a_forked_worker_can():
    params = voxgym.make("VoxelWorld-v0", world=[step_of(1), step_of(2)])[1].with_weights([1, 3])
    assert isinstance(params.cumulative_odds, np.ndarray)
    assert params.cumulative_odds.tolist() == [0.25, 1]


@pytest.mark.parametrize(
    ("worlds", "reason"),
    [
        ([], "at least one world"),
        ([step_of(1)] * 3, "there are 3 worlds, and room for 2"),
        ([step_of(1), step_of(60, length=200)], "cells in all, and there is room for 4096"),
        ([step_of(1, task=Task(goal="jump"))], "must share task.goal"),
        (
            [step_of(1), step_of(1, crate=([[SOFT]], 7, 5))],
            r"world\[1\]: the soft .* 1 x 1 voxels, .* for none",
        ),
        ([world_of(robot=([[3] * 4], 0, 0))], r"world\[0\]: the robot would take 1 x 4 voxels"),
        ([world_of(robot=([[3] * 3] * 2, 0, 0))], "6 actions, and there is room for 12 and 5"),
        ([step_of(1, task=Task(robot="robot"), other=([[3]], 7, 5))], "'other' is a second robot"),
        ([step_of(1), 7], r"world\[1\]: world must be an EvoWorld"),
    ],
)
def test_a_list_that_needs_more_room_is_refused_with_the_cause(worlds, reason):
    env, _ = voxgym.make("VoxelWorld-v0", world=[step_of(1), step_of(2)])
    with pytest.raises(ValueError, match=reason):
        env.compile_worlds(worlds)
