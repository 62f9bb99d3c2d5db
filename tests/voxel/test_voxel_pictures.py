"""Frames on the host, and pixels under `jit`."""

import jax
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import voxgym
from voxgym import EvoWorld
from voxgym.cli import main
from voxgym.render.images import save_gif
from voxgym.render.voxel import draw_frame, draw_world
from voxgym.render.voxel_view import COLORS, SKY
from voxgym.softbody.slopes import OUTLINES
from voxgym.worlds.cells import CELL_NAMES

KEY = jax.random.key(0)
SLOPES = [kind for kind, name in CELL_NAMES.items() if name.startswith("SLOPE")]


def share(frame, kind):
    return (abs(frame - COLORS[kind]).max(axis=-1) < 2).mean()


def test_the_camera_follows_the_robot_and_actuation_shows():
    env, params = voxgym.make("Walker-v0", body=[[3, 3], [3, 3]])
    state = jax.device_get(env.reset(KEY, params)[1])
    here = env.render_frame(state)
    there = env.render_frame(state.replace(motion=state.motion._replace(origin=state.motion.origin + 500)))
    assert share(here, 3) == pytest.approx(share(there, 3), rel=0.05)
    assert share(here, 3) > 0.005
    assert share(here, 5) > 0.01 > 100 * share(there, 5)
    contracted, expanded = (env.render_frame(state.replace(action=np.full(4, value))) for value in (0.6, 1.6))
    assert contracted.mean() < here.mean() < expanded.mean()


def test_show_prints_a_task_and_draws_a_file_that_cannot_be_played(tmp_path):
    text = CliRunner().invoke(main, ["show", "Walker-v0", "-o", "body=[[3, 6], [4, 1]]"]).output
    assert [row.strip(".")[:10] for row in text.splitlines() if row.strip(".")] == [
        "HC",
        "VR",
        "#" * 10,
    ]
    world = EvoWorld()
    world.add_from_array("ramps", [SLOPES], 0, 0)
    world.to_json(tmp_path / "ramps.json")
    CliRunner().invoke(main, ["show", str(tmp_path / "ramps.json"), "--png", str(tmp_path / "ramps.png")])
    assert np.array_equal(Image.open(tmp_path / "ramps.png"), draw_world(world))


def test_batched_pixels_show_what_frames_do():
    env, params = voxgym.make("Carrier-v0", body=[[[3, 1, 6]], [[4, 2], [4, 0]]], pixels=112)
    pixels, states = jax.jit(jax.vmap(env.reset, (None, env.params_axes(params))))(KEY, params)
    for index, picture in enumerate(np.array(pixels)):
        state = jax.tree.map(lambda leaf, index=index: leaf[index], jax.device_get(states))
        frame = draw_frame(env.params_of_copy(params, index).scene, state.motion, state.action, (448, 448))
        assert env.observation_space().contains(picture)
        assert (abs(frame[2::4, 2::4] - picture.astype(int)).max(axis=-1) < 3).mean() > 0.95
        assert share(picture, 2) > 0.02


def test_a_gif_shows_every_frame_though_it_stores_only_changes(tmp_path):
    frames = np.full((4, 20, 30, 3), SKY, np.uint8)
    frames[1:3, 5:9, 11:30], frames[3, 19, 0] = COLORS[3], COLORS[4]
    save_gif(iter(frames), tmp_path / "film.gif", fps=25)
    with Image.open(tmp_path / "film.gif") as film:
        assert (film.n_frames, film.info["loop"], film.info["duration"]) == (4, 0, 40)
        for number, frame in enumerate(frames):
            film.seek(number)
            assert np.array_equal(film.convert("RGB"), frame)


@pytest.mark.parametrize("kind", SLOPES)
def test_slopes_draw_as_their_names_say(kind):
    world = EvoWorld()
    world.add_from_array("slope", [[kind]], 0, 0)
    solid = (draw_world(world, cell_size=60)[60:120, 60:120] != SKY).all(axis=-1)
    ramp, side, rise, *weight = CELL_NAMES[kind].split("_")
    thickness = {"SLOPE": {"": 1 / 2}, "SLOPE2": {"LIGHT": 1 / 4, "HEAVY": 3 / 4}}.get(
        ramp, {"LIGHT": 1 / 6, "MID": 1 / 2, "HEAVY": 5 / 6}
    )
    assert solid.mean() == pytest.approx(thickness["".join(weight)], abs=0.07)
    assert (solid[30:].sum() > solid[:30].sum()) == (side == "UP")
    assert (solid[:, 30:].sum() > solid[:, :30].sum()) == ((side == "UP") == (rise == "RIGHT"))
    (mirrored,) = world.objects["slope"].mirrored().types
    assert OUTLINES[mirrored, 1, [1, 0, 3, 2]] == pytest.approx(OUTLINES[kind, 1])
