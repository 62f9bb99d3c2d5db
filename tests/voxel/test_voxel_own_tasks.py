"""What users write themselves: tasks, their arrangements, and edits to a state."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import voxgym
from voxgym import FIXED, RIGID, SLOPE_UP_RIGHT, SOFT, EvoWorld
from voxgym.envs.voxel import Moment, VoxelEnv
from voxgym.softbody import Outcome, Physics

KEY = jax.random.key(0)


@jax.jit(static_argnums=0)
def reward_of(program, params):
    state = program.start(KEY, params)
    return program.conclude(state, state.action, Outcome(state.motion, False, False), params)[1]


class Reader(VoxelEnv):
    def reward(self, before, now):
        return jnp.float32(float(self.physics.gravity) + 100 * self.max_steps + 10_000 * self.num_actions)


def test_a_task_reads_the_keywords_that_it_was_given():
    for gravity, max_steps, body in ((9, 7, [[3, 3]]), (8, 7, [[3, 3]]), (8, 6, [[3, 3]]), (8, 6, [[3, 2]])):
        env = Reader(physics=Physics(gravity=gravity), max_steps=max_steps, body=np.array(body))
        assert reward_of(env.program, env.default_params) == gravity + 100 * max_steps + 10_000 * body[
            0
        ].count(3)


def test_bodies_still_share_a_users_program_in_which_the_body_cannot_be_misread():
    first, second = (Reader(body=np.array(body)).program for body in ([[3, 4]], [[4, 3]]))
    assert first == second
    with pytest.raises(TypeError, match=r"self\.body cannot be read"):
        np.asarray(first.body)


def test_a_robot_that_is_lifted_after_a_reset_falls_freely():
    env, params = voxgym.make("Walker-v0", body=voxgym.sample_robot((5, 5), rng=0)[0])
    state = env.reset(KEY, params)[1]
    assert abs(params.scene.body.first_contacts).max() > 1e4
    lifted = state.replace(motion=state.motion._replace(positions=state.motion.positions.at[1].add(1.0)))
    obs = env.step_env(KEY, lifted, np.ones(env.num_actions, np.float32), params)[0]
    assert obs[1] == pytest.approx(-0.33, abs=1e-3)


def test_a_robot_that_is_turned_after_a_reset_reads_as_turned():
    env, params = voxgym.make("Walker-v0")
    state = env.start(KEY, params)
    x, y = state.motion.positions
    turned = state.replace(motion=state.motion._replace(positions=jnp.stack([-y, x])))
    assert Moment(params, turned).robot.orientation == pytest.approx(np.pi / 2, abs=1e-3)


def params_with(*crates):
    """Of a task with an arrangement for each `(types, x, y)` of a crate."""

    class Crates(VoxelEnv):
        def arrangements(self):
            worlds = [EvoWorld() for _ in crates]
            for world, crate in zip(worlds, crates, strict=True):
                world.add_from_array("ground", [[FIXED] * 20], 0, 0)
                world.add_from_array("crate", *crate)
            return worlds

    return Crates(body=[[3, 3]]).default_params


def test_a_later_arrangement_is_checked_like_the_first():
    with pytest.raises(ValueError, match="'crate' differs between arrangements 0 and 1"):
        params_with(([[SOFT]], 9, 5), ([[RIGID]], 9, 5))
    with pytest.raises(ValueError, match="'crate' has slopes"):
        params_with(([[FIXED]], 9, 5), ([[SLOPE_UP_RIGHT]], 9, 5))


def test_each_arrangement_has_its_own_first_contacts():
    crates = [([[SOFT] * 2] * 5, 9, 5), ([[SOFT] * 2] * 5, 9, 1)]
    together = params_with(*crates).scene.body.first_contacts
    assert not np.array_equal(*together)
    assert np.array_equal(together, [params_with(crate).scene.body.first_contacts[0] for crate in crates])
    assert len(voxgym.make("Catcher-v0")[1].scene.body.first_contacts) == 1, "its package touches nothing"


@pytest.mark.parametrize("side", [80, 1000])
def test_the_inside_of_a_loose_block_counts_against_the_limit(side):
    world = EvoWorld()
    world.add_from_array("block", np.full((side, 80), SOFT), 9, 0)
    with pytest.raises(ValueError, match=f"at least {80 * side} voxels would be simulated; the most is 4096"):
        voxgym.make("VoxelWorld-v0", world=world, start_at=(0, 0))
