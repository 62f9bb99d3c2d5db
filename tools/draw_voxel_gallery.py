"""Draws each voxel task's start, and writes docs/voxel-tasks.md: `python tools/draw_voxel_gallery.py`."""

import inspect
from pathlib import Path

import numpy as np
from PIL import Image

import voxgym
from voxgym.envs.voxel.ids import EVOGYM_IDS
from voxgym.render.voxel import draw_world

DOCS = Path(__file__).resolve().parent.parent / "docs"
START = "<!-- gallery -->\n"


def row(task: str) -> str:
    env, params = voxgym.make(task)
    world = env.arrangements()[0]
    world.add_from_array("robot", env.default_body, *env.spawn)
    picture = draw_world(world, cell_size=8)
    if picture.shape[0] > 2 * picture.shape[1]:
        picture = np.rot90(picture, -1)
    Image.fromarray(picture).quantize(32).save(DOCS / "images" / "voxel" / f"{task}.png", optimize=True)
    parts = ", ".join(env.observation_slices())
    about = f"**{task}**<br>{inspect.getdoc(type(env))}<br>{params.max_steps_in_episode} steps; {parts}"
    return f"| {about} | ![{task}](images/voxel/{task}.png) |\n"


if __name__ == "__main__":
    (DOCS / "images" / "voxel").mkdir(exist_ok=True)
    page = DOCS / "voxel-tasks.md"
    introduction = page.read_text().partition(START)[0]
    page.write_text(f"{introduction}{START}\n| Task | Start |\n|---|---|\n{''.join(map(row, EVOGYM_IDS))}")
