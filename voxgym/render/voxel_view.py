"""What every picture of a voxel world shows: the camera, the colours and the outlines of the voxels."""

from typing import NamedTuple

import numpy as np

from voxgym.core.arrays import AnyArray, namespace, take
from voxgym.softbody import Motion, Scene
from voxgym.softbody.constants import MAX_ACTION, MIN_ACTION, VOXEL
from voxgym.worlds import CONTRACTILE, H_ACT, V_ACT
from voxgym.worlds.cells import MAX_CELL_TYPE

SKY, PLANE, EDGE = (244, 246, 249), (205, 208, 214), (28, 30, 36)
_FIXED = (88, 94, 106)

COLORS = np.array(
    [SKY, (52, 54, 62), (190, 194, 200), (247, 148, 62), (84, 164, 222), _FIXED, (168, 110, 214)]
    + [_FIXED] * (MAX_CELL_TYPE - CONTRACTILE),
    np.float32,
)
"""By cell type. An actuator is darker than this when it contracts, and paler when it expands."""


class Camera(NamedTuple):
    """In voxels, from the motion's origin."""

    centre: AnyArray  # [2]
    height: float
    width: float | None = None  # by default, what keeps the voxels square

    def extent(self, size: tuple[int, int]) -> tuple[float, float]:
        """The width and height that it covers, in a picture of some width and height."""
        return self.width or self.height * size[0] / size[1], self.height


class Style(NamedTuple):
    """How a picture that is drawn on the host looks."""

    sky: tuple[int, int, int] = SKY
    edge: tuple[int, int, int] | None = EDGE
    is_filled: bool = True


def following_camera(scene: Scene, motion: Motion) -> Camera:
    """Keeps the robot in the middle, a little low."""
    xp, robot = namespace(scene, motion), scene.layout.spans[0]
    present = xp.arange(len(robot.points)) < scene.body.num_points
    points = xp.where(present[None], motion.positions[:, : len(robot.points)], 0)
    height = max(14.0, 2.5 * float(scene.layout.places[:, robot.voxels].max() + 1))
    centre = points.sum(axis=1) / (VOXEL * scene.body.num_points.astype(points.dtype))
    return Camera(centre + xp.asarray([0, height / 7], points.dtype), height)


def moving_voxels(scene: Scene, motion: Motion, action: AnyArray) -> tuple[AnyArray, AnyArray, AnyArray]:
    """Their `[2, 4, n]` corners in voxels, their `[n, 3]` colours, and whether the body has each."""
    xp, types = namespace(scene, motion, action), scene.body.types
    corners = take(motion.positions, take(scene.body.point_of_slot, scene.layout.outlines), axis=1) / VOXEL
    counts = 1 * (types == H_ACT) + 1 * (types == V_ACT) + 2 * (types == CONTRACTILE)
    ends = xp.cumsum(counts)
    driven = (counts > 0) & (ends <= scene.body.num_actions)
    stretch = xp.where(driven, (take(action, ends - counts) + take(action, ends - 1)) / 2 - 1, 0)[:, None]
    colors = take(COLORS, types)
    paler = colors + (255 - colors) * (0.7 * stretch / (MAX_ACTION - 1))
    darker = colors * (1 + 0.4 * stretch / (1 - MIN_ACTION))
    return corners, xp.where(stretch > 0, paler, darker), types != 0
