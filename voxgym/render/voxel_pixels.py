"""Small pictures of voxel worlds, made under `jit` and `vmap` for pixel observations."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym.render.voxel_view import COLORS, PLANE, following_camera, moving_voxels
from voxgym.softbody import Motion, Scene
from voxgym.softbody.arrays import cross, take
from voxgym.softbody.slopes import OUTLINES
from voxgym.softbody.terrain import cell_types


def draw_pixels(scene: Scene, motion: Motion, action: Array, size: int) -> Array:
    """`u8[size, size, 3]`: the view of the following camera, with no outlines."""
    scene, motion = jax.tree.map(jnp.asarray, (scene, motion))
    camera = following_camera(scene, motion)
    steps = ((np.arange(size) + 0.5) / size - 0.5) * camera.height
    x, y = camera.centre[:, None, None] + np.array(np.meshgrid(steps, -steps), scene.dtype)
    corners, colors, present = moving_voxels(scene, motion, action)

    def cover(voxel: Array, shown: Array) -> Array:
        rays = [(corner_x - x, corner_y - y) for corner_x, corner_y in corners[:, :, voxel].T]
        inside = present[voxel]
        for corner in range(4):
            inside &= cross(rays[corner - 1], rays[corner]) <= 0
        return jnp.where(inside, jnp.int32(len(COLORS) + 1 + voxel), shown)

    shown = lax.fori_loop(0, len(present), cover, _background(scene, motion, x, y))
    palette = jnp.concatenate([COLORS, np.array([PLANE], np.float32), colors]).astype(jnp.uint8)
    picture: Array = take(palette, shown)
    return picture


def _background(scene: Scene, motion: Motion, x: Array, y: Array) -> Array:
    """The cell type at each pixel, or one past the last type below the plane."""
    col, row = jnp.floor(x).astype(jnp.int32), jnp.floor(y).astype(jnp.int32)
    types = cell_types(scene.terrain, col + motion.origin[0], row + motion.origin[1], motion.arrangement)
    top_left, top_right, bottom_right, bottom_left = take(OUTLINES[:, 1].T.astype(x.dtype), types, axis=1)
    across, up = x % 1, y % 1
    solid = up < top_left + (top_right - top_left) * across
    solid &= up >= bottom_left + (bottom_right - bottom_left) * across
    return jnp.where(row + motion.origin[1] < 0, len(COLORS), jnp.where(solid, types, 0))
