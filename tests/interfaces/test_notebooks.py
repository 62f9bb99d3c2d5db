"""What Jupyter shows: `_repr_png_` and `repr`."""

import dataclasses
import io
import pydoc

import gymnasium
import jax
import numpy as np
import pytest
from PIL import Image

import voxgym
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.voxel.env import VoxelEnv
from voxgym.render.voxel import draw_world
from voxgym.softbody import at_rest
from voxgym.worlds.shipped import shipped_world

FETCH = "voxgym/MiniGrid-Fetch-5x5-N2-v0"


def shown(thing):
    return np.array(Image.open(io.BytesIO(thing._repr_png_())))


def test_a_gridworld_and_its_state_show_as_they_are_rendered():
    env = gymnasium.make(FETCH).unwrapped
    env.reset(seed=0)
    frame, state = env.get_frame(highlight=False), env.state
    batch = jax.tree.map(lambda leaf: np.stack([leaf, 0 * leaf]), state)
    for thing in (state, batch, env.to_world()):
        np.testing.assert_array_equal(shown(thing), frame)


def test_a_world_that_is_unfinished_or_left_to_chance_shows():
    def key_of(color):
        world = voxgym.EvoWorld()
        world.add_from_array("key", [[voxgym.RIGID]], 1, 0, entity={"kind": "key", "color": color})
        return shown(world)

    np.testing.assert_array_equal(key_of("random"), key_of("grey"))
    assert (key_of("red") != key_of("grey")).any()
    assert shown(voxgym.EvoWorld.from_ascii("A" + "." * 1000 + "G")).shape == (1, 1002, 3)
    np.testing.assert_array_equal(shown(track := shipped_world("voxel-carry")), draw_world(track))


def test_a_voxel_state_shows_its_points():
    env, params = voxgym.make("Walker-v0")
    shapes = jax.eval_shape(env.reset, jax.random.key(0), params)[1]
    state = shapes.replace(step_count=np.int32(0), motion=at_rest(params.scene), action=np.ones(3))
    squashed = state.replace(motion=state.motion._replace(positions=state.motion.positions * [[1], [0.5]]))
    assert (shown(state) != shown(squashed)).any()
    assert shapes._repr_png_() is None


@pytest.mark.parametrize("task", ["MiniGrid-Empty-5x5-v0", "GridWorld-v0", "Walker-v0"])
def test_states_and_params_print_on_one_line(task):
    env, params = voxgym.make(task)
    texts = [repr(params)]

    def trace(key):
        state = env.reset(key, params)[1]
        assert state._repr_png_() is None
        texts.extend(
            map(repr, (state, state.replace(step_count=np.int32(7)), jax.tree.map(lambda _: 0, state)))
        )

    jax.eval_shape(trace, jax.random.key(0))
    assert all(len(text) < 400 and "\n" not in text for text in texts)
    assert "State(step_count=int32[], " in texts[1]
    assert "State(step_count=7, " in texts[2]


def test_help_leads_to_the_keywords():
    text = pydoc.render_doc(voxgym.make)
    assert not [
        field.name
        for cls in (GridEnv, VoxelEnv)
        for field in dataclasses.fields(cls)
        if field.name not in text
    ]
    assert "help(type(env))" in text
    assert "num_crossings" in pydoc.render_doc(type(voxgym.make("MiniGrid-LavaCrossingS9N1-v0")[0]))
