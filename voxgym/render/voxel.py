"""Pictures of voxel worlds, drawn on the host."""

from collections.abc import Iterable

import jax
import numpy as np
from jax.typing import ArrayLike
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from voxgym.core.arrays import Floats, Ints, take
from voxgym.render.voxel_view import COLORS, PLANE, Camera, Style, following_camera, moving_voxels
from voxgym.softbody import Motion, Scene
from voxgym.softbody.constants import VOXEL
from voxgym.softbody.slopes import OUTLINES
from voxgym.softbody.terrain import cell_types
from voxgym.worlds import V_ACT, EvoWorld

Picture = NDArray[np.uint8]

FRAME_SIZE = (560, 336)
_LETTERS = np.array(list(".RSHV#C/"))
_DOT = 0.15 * np.array([function(np.arange(12) * np.pi / 6) for function in (np.cos, np.sin)])
_OVERSAMPLING = 2
_LONGEST_SIDE = 2048
_USUAL = Style()


def draw_frame(
    scene: Scene,
    motion: Motion,
    action: ArrayLike,
    size: tuple[int, int] = FRAME_SIZE,
    camera: Camera | None = None,
    style: Style = _USUAL,
) -> Picture:
    """One moment, `[height, width, 3]`. By default the camera follows the robot."""
    scene, motion, action = jax.device_get((scene, motion, action))
    camera = camera or following_camera(scene, motion)
    across, up = (int(side / 2) + 2 for side in camera.extent(size))
    x, y = np.mgrid[-across:across, -up:up].reshape(2, -1) + camera.centre.astype(int)[:, None]
    types = cell_types(scene.terrain, x + motion.origin[0], y + motion.origin[1], motion.arrangement)
    corners, colors, present = moving_voxels(scene, motion, action)
    layers = [
        _cells(np.array([x, y])[:, types != 0], types[types != 0]),
        (corners[..., present], colors[present]),
    ]
    return _paint(layers, camera, size, plane=-motion.origin[1], style=style)


def draw_text(scene: Scene, motion: Motion, action: ArrayLike) -> str:
    """The camera's view with a letter a voxel: Rigid, Soft, Horizontal, Vertical, # fixed, Contractile."""
    scene, motion, action = jax.device_get((scene, motion, action))
    camera = following_camera(scene, motion)
    rows = int(camera.height)
    left, bottom = np.floor(camera.centre).astype(int) - (2 * rows, rows // 2)
    y, x = np.indices((rows, 4 * rows))
    types = cell_types(
        scene.terrain, x + left + motion.origin[0], y + bottom + motion.origin[1], motion.arrangement
    )
    corners, _, present = moving_voxels(scene, motion, action)
    x, y = np.floor(corners.mean(axis=1)).astype(int) - [[left], [bottom]]
    shown = present & (x >= 0) & (x < 4 * rows) & (y >= 0) & (y < rows)
    types[y[shown], x[shown]] = scene.body.types[shown]
    return "\n".join("".join(row) for row in take(_LETTERS, types[::-1]))


def draw_world(world: EvoWorld, cell_size: int = 16) -> Picture:
    """A whole world as its file has it, slopes included. It needs no robot, and compiles nothing."""
    extent = np.array([world.grid_width, world.grid_height])
    width, height = ((extent + 2) * max(1, min(cell_size, _LONGEST_SIDE // int(extent.max())))).tolist()
    layers = [_cells(obj.positions.T, obj.types) for obj in world.objects.values()]
    return _paint(layers, Camera(extent / 2, world.grid_height + 2), (width, height), plane=0)


def draw_points(motion: Motion) -> Picture:
    """The point masses alone, as dots. It needs no scene."""
    points = np.nan_to_num(np.asarray(motion.positions, float), posinf=0, neginf=0) / VOXEL
    low, high = points.min(axis=1), points.max(axis=1)
    width, height = high - low + 2
    camera = Camera((low + high) / 2, max(height, width * FRAME_SIZE[1] / FRAME_SIZE[0]))
    dots = points[:, None] + _DOT[:, :, None]
    return _paint([(dots, COLORS[[V_ACT] * points.shape[1]])], camera, FRAME_SIZE, plane=-motion.origin[1])


def _cells(positions: Ints, types: Ints) -> tuple[Floats, NDArray[np.float32]]:
    return positions[:, None] + np.moveaxis(OUTLINES[types], 0, -1), COLORS[types]


def _paint(
    layers: Iterable[tuple[Floats, NDArray[np.float32]]],
    camera: Camera,
    size: tuple[int, int],
    plane: float,
    style: Style = _USUAL,
) -> Picture:
    width, height = (_OVERSAMPLING * side for side in size)
    scale = np.divide((width, height), camera.extent(size))
    image = Image.new("RGB", (width, height), style.sky)
    pen = ImageDraw.Draw(image)
    if (horizon := height / 2 - (plane - camera.centre[1]) * scale[1]) < height:
        pen.rectangle((0, horizon, width, height), PLANE)
    for corners, colors in layers:
        x, y = (corners - camera.centre[:, None, None]) * scale[:, None, None]
        outlines = np.stack([width / 2 + x.T, height / 2 - y.T], axis=-1)
        in_view = (abs(x).min(axis=0) < width) & (abs(y).min(axis=0) < height)
        for outline, color in zip(
            outlines[in_view].tolist(), colors[in_view].astype(int).tolist(), strict=True
        ):
            if style.is_filled:
                pen.polygon(outline, tuple(color))
            if style.edge:
                pen.line([*outline, outline[0]], style.edge, max(1, round(scale[1] / 24)))
    return np.array(image.reduce(_OVERSAMPLING))
