"""Compiles robots and the objects around them into a `Scene`."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from numpy.typing import DTypeLike, NDArray

from voxgym.core.arrays import Floats, Ints
from voxgym.softbody.build.layout import Assembly
from voxgym.softbody.build.mesh import Mesh, Shape
from voxgym.softbody.build.scenery import Piece, check_size, split
from voxgym.softbody.build.template import ROBOT, Size, Template
from voxgym.softbody.build.terrain import build_terrain
from voxgym.softbody.constants import ORIGIN_STEP, VOXEL
from voxgym.softbody.contacts.forces import contact_forces_on_host
from voxgym.softbody.layout import RigidJobs
from voxgym.softbody.scene import Body, Scene, Tile
from voxgym.softbody.sensors import rest_shape_of
from voxgym.softbody.step import require_dtype
from voxgym.worlds import fields

_HOST_TILE = 64


def compile_scene(
    robots: Sequence[Shape],
    arrangements: Sequence[Sequence[Shape]],
    target: str | None = None,
    dtype: DTypeLike = np.float32,
    *,
    drive_all: bool = False,
) -> Scene:
    """Returns a scene whose `body` has a first axis, with an entry for each robot.

    Args:
        robots: checked bodies, which may differ in size but have the same `x` and `y`.
        arrangements: the other objects. Loose ones may stand elsewhere in each arrangement, but must be the
            same. Fixed ones may differ in any way.
        target: the name of the object whose centre or orientation will be read.
        dtype: float32 or float64.
        drive_all: whether the robots among the other objects take actions too, in the order of their names.
    """
    require_dtype(np.dtype(dtype))
    size = size_of(robots)
    pieces, grounds = zip(*(split(shapes, target) for shapes in arrangements), strict=True)
    _check_same_pieces(pieces)
    boxed = size.rows * size.cols
    check_size(
        simulated=boxed + sum(int(piece.voxels.sum()) for piece in pieces[0]),
        on_surface=boxed + sum(len(piece.surface_voxels) for piece in pieces[0]),
    )
    template, names = Template(size, robot=True), [piece.mesh.shape.name for piece in pieces[0]]
    assembly = Assembly(
        [template.section, *(piece.section() for piece in pieces[0])],
        None if target is None else 1 + names.index(target),
    )
    scenery = [piece.filling() for piece in pieces[0]]
    bodies = [
        assembly.body(mesh, [template.fit([template.whole(mesh, ROBOT)]), *scenery])
        for mesh in map(Mesh, robots)
    ]
    if drive_all:
        bodies = [_driving(body, pieces[0]) for body in bodies]
    scene = Scene(
        assembly.layout,
        stacked(bodies),
        build_terrain(grounds),
        np.array([np.hstack([np.zeros((2, 0)), *(piece.positions for piece in own)]) for own in pieces]),
        None
        if target is None
        else stacked([rest_shape_of(own[names.index(target)].positions) for own in pieces]),
    )
    count = len(arrangements) if _first_contacts_may_differ(robots[0], size, arrangements) else 1
    contacts = first_contacts(scene, *np.divmod(np.arange(len(robots) * count), count), at_once=_HOST_TILE)
    body = scene.body._replace(first_contacts=contacts.reshape(len(robots), count, *contacts.shape[1:]))
    return finished(scene.replace(body=body), origin_near(robots[0], size)[None], np.dtype(dtype))


def with_one_body(scene: Scene, index: int = 0) -> Scene:
    """Takes one entry of `scene.body`, and drops the idle rounds that an accelerator would have to play."""
    scene = scene.replace(body=jax.tree.map(lambda leaf: leaf[index, ...], scene.body))
    return with_rigid_rounds(scene, max(1, scene.body.structure.rigid_in_rounds.sides.any(axis=1).sum()))


def with_rigid_rounds(scene: Scene, count: int) -> Scene:
    """Adds or drops idle rounds of the rigid limit, in a scene with one body."""
    structure = scene.body.structure
    padded = (
        np.concatenate([table, np.zeros((count, *table.shape[1:]), table.dtype)])
        for table in structure.rigid_in_rounds
    )
    structure = structure._replace(rigid_in_rounds=RigidJobs(*(table[:count] for table in padded)))
    return scene.replace(body=scene.body._replace(structure=structure))


def size_of(shapes: Sequence[Shape]) -> Size:
    """The smallest that fits each of them."""
    rows, cols = (max(shape.types.shape[axis] for shape in shapes) for axis in range(2))
    return Size(rows, cols, any(shape.has_cut_link for shape in shapes))


def stacked(trees: Sequence[Any]) -> Any:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def origin_near(robot: Shape, size: Size) -> Ints:
    middle = np.array([robot.x + size.cols / 2, robot.y + size.rows / 2])
    origin: Ints = ORIGIN_STEP * np.round(middle / ORIGIN_STEP).astype(int)
    return origin


def first_contacts(scene: Scene, bodies: Ints, arrangements: Ints, at_once: int) -> Floats:
    """`[pairs, 2, slots]`, the contact forces at rest for some pairs of a body and an arrangement."""

    def of_tile(own: slice) -> Floats:
        body = jax.tree.map(lambda leaf: np.moveaxis(leaf[bodies[own]], 0, -1), scene.body)
        points = np.concatenate(
            [body.positions, np.moveaxis(scene.scenery[arrangements[own]], 0, -1)], axis=1
        )
        region = scene.terrain.region(arrangements[own])
        tile = Tile(scene.layout, scene.terrain, body.structure, body.origin, region, None, None)
        x = np.take_along_axis(points, body.point_of_slot[None], axis=1)
        return np.moveaxis(contact_forces_on_host(tile, x), -1, 0)

    return np.concatenate(
        [of_tile(slice(start, start + at_once)) for start in range(0, len(bodies), at_once)]
    )


def finished(scene: Scene, origins: Ints, dtype: np.dtype[Any]) -> Scene:
    """Narrows a scene to its dtype. Float32 measures from `origins`: one for all, or one for each world."""
    if dtype == np.float32:
        shift = origins[..., None] / round(1 / VOXEL)
        body = scene.body._replace(origin=scene.body.origin + origins, positions=scene.body.positions - shift)
        scene = scene.replace(
            body=body, scenery=scene.scenery - shift, terrain=scene.terrain._replace(bounds=None)
        )

    def narrow(leaf: NDArray[Any]) -> NDArray[Any]:
        narrower: dict[str, Any] = {"f": dtype, "i": np.int32}
        return np.asarray(leaf, narrower.get(leaf.dtype.kind))

    narrowed: Scene = jax.tree.map(narrow, scene)
    return narrowed.replace(scenery=narrow(scene.scenery))  # if it is empty, it is no leaf


def _driving(body: Body, pieces: Sequence[Piece]) -> Body:
    """Appends the actions of the robots among the pieces. Those come first, and so do their springs."""
    for piece in (piece for piece in pieces if piece.mesh.num_actions):
        own = piece.mesh.drivers[:, piece.springs]
        body = body._replace(
            drivers=np.hstack([body.drivers, np.where(own >= 0, own + body.num_actions, -1)]),
            num_actions=body.num_actions + piece.mesh.num_actions,
        )
    return body


def _check_same_pieces(arrangements: Sequence[Sequence[Piece]]) -> None:
    def described(pieces: Sequence[Piece]) -> set[tuple[Any, ...]]:
        return {(*mesh.shape.form, voxels.tobytes()) for mesh, voxels, _ in pieces}

    for number, pieces in enumerate(arrangements):
        if changed := described(pieces) ^ described(arrangements[0]):
            raise ValueError(
                f"{fields.object_label(min(changed)[0])} differs between arrangements 0 and {number}, and a "
                "loose object may only move; VoxelWorld-v0 takes a list of worlds that differ freely"
            )


def _first_contacts_may_differ(robot: Shape, size: Size, arrangements: Sequence[Sequence[Shape]]) -> bool:
    """Whether an object that differs between arrangements comes next to another, or to the robot's box."""
    placed = [{(shape.x, shape.y, *shape.form): shape for shape in shapes} for shapes in arrangements]
    constant = set(placed[0]).intersection(*placed)
    box = robot._replace(types=np.ones(size[:2], int))
    for own in placed:
        for shape in (shape for key, shape in own.items() if key not in constant):
            if any(_boxes_meet(shape, other) for other in (box, *own.values()) if other is not shape):
                return True
    return False


def _boxes_meet(first: Shape, second: Shape) -> bool:
    starts = np.array([(shape.y, shape.x) for shape in (first, second)])
    ends = starts + [shape.types.shape for shape in (first, second)]
    return bool((starts.max(axis=0) <= ends.min(axis=0)).all())
