"""Mass-spring physics that behaves as Evolution Gym's does, and knows nothing of tasks.

On the host, `compile_scene` turns objects into arrays: `mesh` numbers points and springs, `terrain` sets
the fixed cells aside, and `layout` gives every body of one size the same tables. `advance` then plays one
step, whose stages are listed in `substep`. `sensors` reads the result.

Lengths are in simulator units, where a voxel is 0.1, and y points up. Vectors have x and y on their first
axis. Inside a step, a last axis runs over the worlds of a tile; see `tiles`.
"""

from voxgym.softbody.bodies import get_full_connectivity, has_actuator, is_connected, sample_robot
from voxgym.softbody.compiler import compile_scene
from voxgym.softbody.mesh import Shape
from voxgym.softbody.scene import Motion, Physics, Scene
from voxgym.softbody.step import Outcome, advance, at_rest

__all__ = [
    "Motion",
    "Outcome",
    "Physics",
    "Scene",
    "Shape",
    "advance",
    "at_rest",
    "compile_scene",
    "get_full_connectivity",
    "has_actuator",
    "is_connected",
    "sample_robot",
]
