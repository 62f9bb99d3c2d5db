"""Small pictures of voxel worlds, made under `jit` and `vmap` for pixel observations."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from voxgym.core.arrays import TINY, AnyArray, greater, kernel, lesser, take
from voxgym.render.voxel_view import COLORS, PLANE, following_camera, moving_voxels
from voxgym.softbody import Motion, Scene
from voxgym.softbody.slopes import OUTLINES
from voxgym.softbody.terrain import cell_types

_VOXELS_AT_ONCE = 8
_CHANNEL_SHIFTS = np.array([0, 8, 16], np.uint32)


def draw_pixels(scene: Scene, motion: Motion, action: Array, size: int) -> Array:
    """`u8[size, size, 3]`: the view of the following camera, with no outlines."""
    scene, motion = jax.tree.map(jnp.asarray, (scene, motion))
    camera = following_camera(scene, motion)
    steps = (((np.arange(size) + 0.5) / size - 0.5) * camera.height).astype(scene.dtype)
    x, y = camera.centre[0] + steps, camera.centre[1] - steps
    corners, colors, present = moving_voxels(scene, motion, action)
    # A voxel covers one run of pixels in each row, and short integers are quick to compare.
    columns = (corners[0] - x[0]) * (size / camera.height)
    starts, lengths = _runs(*_edges(columns, corners[1]), present, y)
    count = len(present)

    def cover(turn: Array, shown: Array) -> Array:
        for step in range(_VOXELS_AT_ONCE):
            voxel = jnp.minimum(turn * _VOXELS_AT_ONCE + step, count - 1)
            start, length = (take(table, voxel)[:, None] for table in (starts, lengths))
            inside = np.arange(size, dtype=np.uint16)[None] - start < length
            shown = jnp.where(inside, (len(COLORS) + 1 + voxel).astype(shown.dtype), shown)
        return shown

    shown = _background(*_terrain_strips(scene, motion, x, y, int(camera.height) + 2), y)
    shown = shown.astype(np.uint16 if len(COLORS) + count < 2**16 else np.uint32)
    shown = lax.fori_loop(0, -(-count // _VOXELS_AT_ONCE), cover, shown)
    palette = jnp.concatenate([COLORS, np.array([PLANE], np.float32), colors]).astype(np.uint32)
    # One word for each pixel is four times as quick to look up as three bytes.
    words = _look_up((palette << _CHANNEL_SHIFTS[None]).sum(axis=1, dtype=np.uint32), shown.astype(np.int32))
    return (words[..., None] >> _CHANNEL_SHIFTS[None, None]).astype(np.uint8)


@kernel
def _look_up(table: AnyArray, indices: AnyArray) -> Array:
    found: Array = take(table, indices)
    return found


@kernel
def _edges(x: Array, y: Array) -> tuple[Array, Array, Array, Array]:
    """For each of `[4, voxels]` sides: its start, its run over its rise, and whether it bounds the left."""
    rise = jnp.roll(y, -1, axis=0) - y
    return x, y, (jnp.roll(x, -1, axis=0) - x) / jnp.where(rise == 0, TINY, rise), rise >= 0


@kernel
def _runs(
    x: Array, y: Array, slopes: Array, on_left: Array, present: Array, heights: Array
) -> tuple[Array, Array]:
    """`[voxels, rows]`: the first column that lies on the inner side of all four edges, and how many do."""
    size = len(heights)
    left, right = jnp.zeros((), x.dtype), jnp.where(present, size - 1, -1).astype(x.dtype)[:, None]
    for side in range(4):
        crossing = x[side, :, None] + slopes[side, :, None] * (heights[None] - y[side, :, None])
        left = greater(left, jnp.where(on_left[side, :, None], crossing, 0))
        right = lesser(right, jnp.where(on_left[side, :, None], size, crossing))
    start = jnp.ceil(lesser(left, size))
    length = greater(jnp.floor(right) + 1 - start, 0)
    return start.astype(np.int32).astype(np.uint16), length.astype(np.int32).astype(np.uint16)


def _terrain_strips(
    scene: Scene, motion: Motion, x: Array, y: Array, count: int
) -> tuple[Array, Array, Array]:
    """`[count, columns]`, from the top row of cells down: the type, and the heights that it fills."""
    first, steps = jnp.floor(x[0]), np.arange(count, dtype=np.int32)
    col = (first.astype(np.int32) + steps + motion.origin[0])[None]
    row = (jnp.floor(y[0]).astype(np.int32) - steps + motion.origin[1])[:, None]
    cells = cell_types(scene.terrain, col, row, motion.arrangement)
    types = _look_up(cells.ravel(), count * steps[:, None] + (jnp.floor(x) - first).astype(np.int32)[None])
    top_left, top_right, bottom_right, bottom_left = (
        _look_up(own, types) for own in OUTLINES[:, 1].T.astype(x.dtype)
    )
    across = (x - jnp.floor(x))[None]
    top = top_left + (top_right - top_left) * across
    bottom = bottom_left + (bottom_right - bottom_left) * across
    return jnp.where(row < 0, len(COLORS), types), jnp.where(row < 0, 0, bottom), jnp.where(row < 0, 2, top)


@kernel
def _background(types: Array, bottom: Array, top: Array, y: Array) -> Array:
    """The cell type at each pixel, or one past the last type below the plane."""
    strip, up = (jnp.floor(y[0]) - jnp.floor(y)).astype(jnp.int32), (y - jnp.floor(y))[:, None]
    return jnp.where((up >= take(bottom, strip)) & (up < take(top, strip)), take(types, strip), 0)
