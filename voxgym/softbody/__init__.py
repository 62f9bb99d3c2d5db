"""Mass-spring physics that behaves as Evolution Gym's does, and knows nothing of tasks.

To learn the physics, read `laws` and then `substep`, beside `docs/physics.md`. `step` plays thirty substeps,
and `sensors` reads the result. `build` makes a `Scene` on the host, `contacts` finds who touches whom, and
`schedule` makes it all quick on each platform.

Lengths are in simulator units, where a voxel is 0.1, and y points up. Vectors have x and y on their first
axis. Inside a step, a last axis runs over the worlds of a tile.
"""

from voxgym.softbody.bodies import get_full_connectivity, has_actuator, is_connected, sample_robot
from voxgym.softbody.build.compiler import compile_scene, with_one_body
from voxgym.softbody.build.mesh import Shape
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
    "with_one_body",
]
