"""Compiles a world file and the bodies that play in it."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from voxgym.envs.voxel.robots import is_population, place_robots
from voxgym.envs.voxel.state import Plan, VoxelParams
from voxgym.softbody import Physics, Shape, compile_scene
from voxgym.worlds import CONTRACTILE, EvoWorld, fields
from voxgym.worlds.limits import MAX_STEPS


def compile_voxel_world(
    arrangements: Sequence[EvoWorld],
    body: Any,
    connections: Any,
    spawn: tuple[int, int],
    *,
    max_steps: int,
    dtype: Any,
    physics: Physics,
    target: str | None = None,
    goal: str | None = None,
    allow_slopes: bool = False,
) -> VoxelParams:
    """`arrangements` hold everything but the robot."""
    others = [[Shape.of_object(obj) for obj in world.objects.values()] for world in arrangements]
    for shape in () if allow_slopes else others[0]:
        if (shape.types > CONTRACTILE).any():
            raise ValueError(
                f"{fields.object_label(shape.name)} has slopes, which have no physics; VoxelWorld-v0's "
                "allow_experimental_slopes=True compiles them as whole fixed voxels, for inspection"
            )
    if target is not None and target not in arrangements[0].objects:
        raise fields.refusal("the target", "the name of an object other than the robot", target)
    robots = place_robots(body, connections, spawn, [shape for shapes in others for shape in shapes])
    scene = compile_scene(robots, others, () if target is None else (target,), _checked_dtype(dtype))
    if is_population(body):
        # The padding depends on the bounding size alone, so that populations share programs.
        robot = scene.layout.spans[0]
        per_voxel = 2 if any((shape.types == CONTRACTILE).any() for shape in robots) else 1
        sizes = len(robot.points), per_voxel * len(robot.voxels)
    else:
        scene = scene._replace(body=jax.tree.map(lambda leaf: leaf[0, ...], scene.body))
        sizes = int(scene.body.num_points), int(scene.body.num_actions)
    max_steps = fields.integer(max_steps, "max_steps", 1, MAX_STEPS)
    return VoxelParams(max_steps, _checked_physics(physics, scene.dtype), scene, Plan(*sizes, target, goal))


def _checked_dtype(dtype: Any) -> str:
    name = getattr(dtype, "__name__", None) or (str(dtype) if isinstance(dtype, np.dtype) else dtype)
    if name not in ("float32", "float64"):
        raise fields.refusal("dtype", "one of float32, float64", dtype)
    return str(name)


def _checked_physics(physics: Physics, dtype: np.dtype[Any]) -> Physics:
    if not isinstance(physics, Physics):
        raise fields.refusal("physics", "a voxgym.softbody.Physics", physics)
    checked = {}
    for name, value in vars(physics).items():
        array, shape = np.asarray(value), (2,) if name == "force" else ()
        if array.shape != shape or array.dtype.kind not in "iuf" or not np.isfinite(array).all():
            raise fields.refusal(
                f"physics.{name}", "two finite numbers" if shape else "a finite number", value
            )
        checked[name] = array.astype(dtype)
    if physics.friction < 0 or physics.stiffness <= 0:
        raise ValueError("physics.friction must not be negative, and physics.stiffness must be positive")
    return Physics(**checked)
