"""Tasks that pay for moving right."""

import math

from voxgym.envs.voxel.env import VoxelEnv
from voxgym.envs.voxel.observations import ORIENTATION, SHAPE, VELOCITY, ceiling, floor
from voxgym.envs.voxel.rules import falls_below, passes, tips_over


class Walker(VoxelEnv):
    """Walk along flat ground."""

    endings = (passes(9.9),)


class BridgeWalker(VoxelEnv):
    """Cross a soft rope bridge."""

    terrain, spawn = "voxel-bridge", (2, 5)
    observation = (VELOCITY, ORIENTATION, SHAPE)
    endings = (passes(6.0),)


class CaveCrawler(VoxelEnv):
    """Squeeze through a low, partly soft cave."""

    terrain, spawn, step_limit = "voxel-cave", (1, 2), 1000
    observation = (VELOCITY, SHAPE, floor(5), ceiling(5))
    endings = (passes(6.9),)


class _RoughGround(VoxelEnv):
    observation = (VELOCITY, ORIENTATION, SHAPE, floor(5))
    step_limit = 1000


class UpStepper(_RoughGround):
    """Climb stairs."""

    terrain, step_limit = "voxel-stairs-up", 600
    endings = (passes(6.9, bonus=2), tips_over(5 * math.pi / 12))


class DownStepper(_RoughGround):
    """Descend stairs."""

    terrain, spawn, step_limit = "voxel-stairs-down", (1, 11), 500
    endings = (passes(7.4, bonus=2), tips_over())


class ObstacleTraverser(_RoughGround):
    """Cross ground that grows bumpier."""

    terrain, spawn = "voxel-bumps", (2, 1)
    endings = (passes(7.9, bonus=2), tips_over())


class RubbleTraverser(_RoughGround):
    """Cross very bumpy ground, any way up."""

    terrain, spawn = "voxel-rubble", (2, 4)
    endings = (passes(5.9, bonus=2),)


class Hurdler(_RoughGround):
    """Get over thin walls."""

    terrain, spawn = "voxel-hurdles", (2, 4)
    endings = (tips_over(),)


class PlatformJumper(_RoughGround):
    """Jump between floating platforms at different heights."""

    terrain, spawn = "voxel-platforms", (1, 6)
    endings = (falls_below(0.4), tips_over())


class GapJumper(_RoughGround):
    """Jump the gaps between level platforms."""

    terrain, spawn = "voxel-gaps", (1, 6)
    endings = (falls_below(0.4),)


class Traverser(_RoughGround):
    """Cross a pit of loose blocks."""

    terrain, spawn, step_limit = "voxel-block-pit", (1, 9), 600
    endings = (passes(5.9, bonus=2),)
