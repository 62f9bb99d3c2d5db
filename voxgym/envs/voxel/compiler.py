"""Compiles a world file and the bodies that play in it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from voxgym.envs.voxel.robots import is_population, place_robots
from voxgym.envs.voxel.state import Plan, VoxelParams
from voxgym.softbody import Physics, Scene, Shape, compile_scene, with_one_body
from voxgym.worlds import CONTRACTILE, EvoWorld, WorldError, fields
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
    if not arrangements:
        raise fields.refusal("arrangements", "at least one world", arrangements)
    others = [shapes_of(world, target, allow_slopes) for world in arrangements]
    robots = place_robots(body, connections, spawn, [shape for shapes in others for shape in shapes])
    scene = compile_scene(robots, others, target, checked_dtype(dtype))
    if is_population(body):
        sizes = padded_sizes(scene)
    else:
        scene = with_one_body(scene)
        sizes = int(scene.body.num_points), int(scene.body.num_actions)
    max_steps = fields.integer(max_steps, "max_steps", 1, MAX_STEPS)
    return VoxelParams(max_steps, checked_physics(physics, scene.dtype), scene, Plan(*sizes, goal))


def shapes_of(world: EvoWorld, target: str | None, allow_slopes: bool) -> list[Shape]:
    shapes = [Shape.of_object(obj) for obj in world.objects.values()]
    for shape in () if allow_slopes else shapes:
        if (slopes := shape.types > CONTRACTILE).any():
            raise WorldError(
                f"{fields.object_label(shape.name)} has slopes, which have no physics",
                [shape.name],
                shape.cells(*np.nonzero(slopes)).T,
                "; VoxelWorld-v0's allow_experimental_slopes=True compiles them as whole fixed voxels, "
                "for inspection",
            )
    if target is not None and target not in world.objects:
        raise fields.refusal("the target", "the name of an object other than the robot", target)
    return shapes


def padded_sizes(scene: Scene) -> tuple[int, int]:
    """The most points and actions of any body of the robot's bounding size, so that bodies share programs."""
    robot = scene.layout.spans[0]
    per_voxel = 2 if (scene.body.types[..., : len(robot.voxels)] == CONTRACTILE).any() else 1
    return len(robot.points), per_voxel * len(robot.voxels)


def checked_dtype(dtype: Any) -> np.dtype[Any]:
    name = getattr(dtype, "__name__", None) or (str(dtype) if isinstance(dtype, np.dtype) else dtype)
    if name not in ("float32", "float64"):
        raise fields.refusal("dtype", "one of float32, float64", dtype)
    return np.dtype(str(name))


def checked_physics(physics: Physics, dtype: np.dtype[Any]) -> Physics:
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
