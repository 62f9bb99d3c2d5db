import click
import jax
import numpy as np
import pygame
import pytest
from minigrid import wrappers
from minigrid.core.grid import Grid
from numpy.testing import assert_array_equal
from twins import copy_level, make_ours, make_real

import voxgym
from voxgym.adapters.gymnasium_gridworld import GridView
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.tiles import NO_AGENT, tile_table

WRAPPERS = {
    "partial": lambda env: wrappers.ViewSizeWrapper(env, env.agent_view_size),
    "full": wrappers.FullyObsWrapper,
    "rgb_partial": wrappers.RGBImgPartialObsWrapper,
    "rgb_full": wrappers.RGBImgObsWrapper,
}


def assert_every_pose_equals_minigrid(env_id, *, carrying=cells.EMPTY, observation="partial", **keywords):
    env, params = voxgym.make(env_id, observation=observation, image_only=True, **keywords)
    ours, real = make_ours(env_id), make_real(env_id, **keywords)
    ours.reset(seed=3)
    ours.state = ours.state.replace(carrying=np.uint8(carrying))
    copy_level(ours, real)
    wrapper, margin = WRAPPERS[observation](real), env.agent_view_size - 1
    state = ours.state.replace(
        padded_cells=np.pad(ours.state.cells, margin, constant_values=cells.GREY_WALL), margin=margin
    )
    poses = np.argwhere(cells.is_walkable(state.cells)[..., None].repeat(4, axis=2)).astype(np.int32)
    images = jax.jit(
        jax.vmap(lambda pose: env.get_obs(state.replace(agent_pos=pose[:2], agent_dir=pose[2])))
    )(poses)
    assert env.observation_space(params).contains(images[0])
    for (row, col, direction), image in zip(poses.tolist(), np.asarray(images), strict=True):
        real.agent_pos, real.agent_dir = (col, row), direction
        assert_array_equal(image, wrapper.observation({})["image"], strict=True)


@pytest.mark.parametrize("size", [3, 5, 7, 9])
@pytest.mark.parametrize("env_id", ["MiniGrid-FourRooms-v0", "MiniGrid-SimpleCrossingS11N5-v0"])
def test_the_view_from_every_pose(env_id, size):
    assert_every_pose_equals_minigrid(env_id, agent_view_size=size)


@pytest.mark.parametrize("observation", WRAPPERS)
@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        (
            "MiniGrid-ObstructedMaze-1Dlhb-v0",
            {"carrying": cells.cell(cells.KEY, cells.PURPLE) | cells.TARGET},
        ),
        ("MiniGrid-DistShift1-v0", {"agent_view_size": 5}),
    ],
)
def test_every_kind_of_observation_from_every_pose(env_id, keywords, observation):
    assert_every_pose_equals_minigrid(env_id, observation=observation, **keywords)


@pytest.mark.parametrize("size", [3, 8])
def test_every_tile_equals_minigrid(size):
    for code in filter(cells.is_valid, range(cells.TARGET)):
        thing = GridView(np.array([[code]])).get(0, 0)
        for agent, lit in np.ndindex(5, 2) if cells.color_of(code) == cells.PURPLE else [(NO_AGENT, 1)]:
            expected = Grid.render_tile(thing, None if agent == NO_AGENT else agent, bool(lit), size)
            assert_array_equal(tile_table(size)[lit, agent, code], expected.astype(np.uint8))


@pytest.mark.parametrize(
    "keywords", [{}, {"highlight": False, "tile_size": 10}, {"agent_pov": True, "tile_size": 7}]
)
def test_rendered_frames_equal_minigrid(keywords):
    ours, real = (
        make("MiniGrid-LavaGapS5-v0", render_mode="rgb_array", **keywords) for make in (make_ours, make_real)
    )
    ours.reset(seed=0)
    copy_level(ours, real)
    assert_array_equal(ours.render(), real.render(), strict=True)


def test_symbols_and_pixels_hide_the_same_cells():
    keys = jax.random.split(jax.random.key(0), 64)
    symbols, pixels = (
        jax.vmap(voxgym.make("MiniGrid-DoorKey-8x8-v0", observation=kind, image_only=True)[0].reset)(keys)[0]
        for kind in ("partial", "rgb_partial")
    )
    hidden = np.asarray(symbols[..., 0] == cells.UNSEEN).swapaxes(1, 2)
    assert 0 < hidden.mean() < 1
    assert_array_equal((np.asarray(pixels)[:, 4::8, 4::8] == 0).all(axis=-1), hidden)


def test_a_load_shows_in_the_agents_cell_alone():
    env, params = voxgym.make("GridWorld-v0", world=voxgym.EvoWorld.from_ascii(">K."), image_only=True)
    key = jax.random.key(0)
    image, *_ = env.step(key, env.reset(key, params)[1], 3, params)
    assert np.argwhere(image[..., 0] == cells.KEY).tolist() == [[3, 6]]


def test_text_and_window_modes():
    env = make_ours("MiniGrid-Empty-5x5-v0", render_mode="ansi")
    env.reset()
    assert click.unstyle(env.render()).splitlines()[1::2] == [
        "# > . . #",
        "# . . G #",
        "get to the green goal square",
    ]

    with make_ours("MiniGrid-Empty-5x5-v0", render_mode="human", screen_size=160) as env:
        env.reset()
        env.step(2)
        shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
        assert_array_equal(shown, env.get_frame())
