"""The schedule for accelerators gives the CPU's results, and leaves the host nothing to wait for."""

import jax
import numpy as np
import pytest

import voxgym
from voxgym.core.platforms import Schedule, use_schedule

LEVELS = [voxgym.EvoWorld.from_ascii(">K.G"), voxgym.EvoWorld.from_ascii("G#\n..\n.^")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "keywords"),
    [
        ("MiniGrid-KeyCorridorS3R2-v0", {"agent_view_size": 5}),
        ("MiniGrid-Dynamic-Obstacles-16x16-v0", {"observation": "full"}),
        ("MiniGrid-Fetch-8x8-N3-v0", {"numObjs": 19, "agent_view_size": 3}),
        ("MiniGrid-MultiRoom-N2-S4-v0", {"agent_view_size": 17}),
        ("MiniGrid-ObstructedMaze-1Dlhb-v0", {"observation": "rgb_partial"}),
        ("GridWorld-v0", {"world": LEVELS}),
    ],
)
def test_both_schedules_play_the_same_episodes(task, keywords):
    env, _ = voxgym.make(task, max_steps=11, **keywords)
    rng = np.random.default_rng(0)
    keys = rng.integers(2**32, size=(30, 96, 2), dtype=np.uint32)
    actions = rng.integers(env.num_actions, size=(30, 96), dtype=np.int32)
    first = jax.vmap(env.reset)(keys[0])[1].replace(step_count=np.arange(96, dtype=np.int32) % 11)

    def play(schedule):
        def step(state, now):
            results = jax.vmap(env.step)(now[0], state, now[1])
            return results[1], results

        with use_schedule(schedule):
            return jax.lax.scan(step, first, (keys, actions))[1]

    jax.tree.map(lambda *both: np.testing.assert_array_equal(*both, strict=True), *map(play, Schedule))


def lowered_step(task, batch, platform, **keywords):
    env, _ = voxgym.make(task, **keywords)
    keys, actions = np.zeros((*batch, 2), np.uint32), np.zeros(batch, np.int32)
    reset, step = (jax.vmap(function) if batch else function for function in (env.reset, env.step))
    traced = jax.jit(step).trace(keys, jax.eval_shape(reset, keys)[1], actions)
    return traced.lower(lowering_platforms=(platform,)).compiler_ir()


def has_control_flow(program):
    """Before jax 0.12 the choice of platform is left in, as branches on a constant or with one arm."""
    operation = program.operation
    if operation.name == "stablehlo.case" and len(operation.regions) > 1:
        return "stablehlo.constant" not in str(operation.operands[0].owner)
    inner = (each for region in operation.regions for block in region for each in block)
    return operation.name == "stablehlo.while" or any(map(has_control_flow, inner))


@pytest.mark.parametrize(
    ("task", "batch"),
    [
        ("MiniGrid-KeyCorridorS3R3-v0", (4096,)),
        ("MiniGrid-Dynamic-Obstacles-16x16-v0", (4096,)),
        ("MiniGrid-DoorKey-5x5-v0", ()),
    ],
)
def test_a_step_for_a_gpu_has_no_loop_or_branch(task, batch):
    assert not has_control_flow(lowered_step(task, batch, "cuda"))
    assert has_control_flow(lowered_step(task, batch, "cpu"))


@pytest.mark.parametrize(
    ("task", "keywords"), [("MiniGrid-MazeS9-v0", {}), ("MiniGrid-DoorKey-5x5-v0", {"size": 300})]
)
def test_a_gpu_draws_only_some_levels_where_they_are_costly(task, keywords):
    keys_of_one_chunk = "tensor<256x2xui32>"
    assert keys_of_one_chunk in str(lowered_step(task, (4096,), "cuda", **keywords))
