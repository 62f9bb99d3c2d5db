"""Compiles robots and the objects around them into a `Scene`, on the host."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import DTypeLike, NDArray

from voxgym.softbody import rigid
from voxgym.softbody.all_pairs import has_few_voxels, may_touch
from voxgym.softbody.bodies import has_actuator
from voxgym.softbody.constants import DIAGONAL, LEFT, TOP, VOXEL
from voxgym.softbody.contacts import contacts_at_rest
from voxgym.softbody.layout import Layout, Span, Template
from voxgym.softbody.mesh import Flags, Floats, Ints, Mesh, Shape
from voxgym.softbody.near_pairs import shared_corners
from voxgym.softbody.scene import Body, Frame, Matter, Scene
from voxgym.softbody.scenery import Piece, split
from voxgym.softbody.sensors import frame_of
from voxgym.softbody.step import ORIGIN_STEP, require_dtype
from voxgym.softbody.terrain import Terrain, build_terrain
from voxgym.worlds import FIXED

MAX_VOXELS = 2048
"""Simulated surface voxels. The list of neighbours, made about once a step, costs as their square."""

_HOST_TILE = 64


class _Part(NamedTuple):
    """One object's rows of the tables that differ between bodies."""

    stiffness: Floats  # [springs]
    free: Flags  # [slots]
    point_of_slot: Ints
    slot_of_point: Ints
    types: Ints  # [simulated voxels]
    surface: Ints  # [voxels]


def compile_scene(
    robots: Sequence[Shape],
    arrangements: Sequence[Sequence[Shape]],
    tracked: Collection[str] = (),
    dtype: DTypeLike = np.float32,
) -> Scene:
    """Returns a scene whose `body` has a first axis, with an entry for each robot.

    Args:
        robots: checked bodies, which may differ in size but have the same `x` and `y`.
        arrangements: the other objects. Every arrangement after the first has the same objects, and moves
            only those that touch nothing.
        tracked: the names of the objects whose centre or orientation will be read.
        dtype: float32 or float64.
    """
    dtype = np.dtype(dtype)
    require_dtype(dtype)
    pieces, grounds = zip(*(split(shapes, tracked) for shapes in arrangements), strict=True)
    rows, cols = np.max([robot.types.shape for robot in robots], axis=0).tolist()
    if (count := rows * cols + sum(len(piece.surface_voxels) for piece in pieces[0])) > MAX_VOXELS:
        raise ValueError(
            f"the robot's box and the loose surfaces hold {count} voxels; the most is {MAX_VOXELS}"
        )
    fitter = _Fitter(Template(rows, cols, any(robot.has_cut_link for robot in robots)), pieces[0])
    body = jax.tree.map(lambda *leaves: np.stack(leaves), *(fitter.fit(Mesh(robot)) for robot in robots))
    terrain = build_terrain(grounds)
    scenery = np.array([np.hstack([np.zeros((2, 0)), *(piece.positions for piece in own)]) for own in pieces])
    first_contacts = _first_contacts(fitter.layout, body, terrain, scenery[0])

    middle = np.array([robots[0].x + cols / 2, robots[0].y + rows / 2])
    origin = (
        np.zeros(2, int) if dtype == np.float64 else ORIGIN_STEP * np.round(middle / ORIGIN_STEP).astype(int)
    )
    shift = origin[:, None] / round(1 / VOXEL)
    scene = Scene(
        fitter.layout,
        body._replace(
            matter=body.matter._replace(first_contacts=first_contacts), positions=body.positions - shift
        ),
        terrain if dtype == np.float64 else terrain._replace(bounds=None),
        scenery - shift,
        {name: _frames(pieces, name) for name in tracked},
        origin,
    )
    narrowed: Scene = jax.tree.map(lambda leaf: _narrow(leaf, dtype), scene)
    return narrowed


def _frames(arrangements: Sequence[Sequence[Piece]], name: str) -> Frame:
    frames = [
        frame_of(piece.positions) for own in arrangements for piece in own if piece.mesh.shape.name == name
    ]
    return Frame(*map(np.stack, zip(*frames, strict=True)))


def _narrow(leaf: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    leaf = np.asarray(leaf)
    return leaf.astype({"f": dtype, "i": np.int32}.get(leaf.dtype.kind, leaf.dtype))  # type: ignore[no-any-return]


def _first_contacts(layout: Layout, body: Body, terrain: Terrain, scenery: Floats) -> Floats:
    count = len(body.positions)
    points = np.concatenate([body.positions, np.broadcast_to(scenery, (count, *scenery.shape))], axis=2)
    x = np.take_along_axis(points, body.point_of_slot[:, None], axis=2)

    def of_tile(start: int) -> Floats:
        tile = jax.tree.map(
            lambda leaf: np.moveaxis(leaf[start : start + _HOST_TILE], 0, -1),
            (body.matter.surface, body.point_of_slot, x),
        )
        return np.moveaxis(contacts_at_rest(layout, terrain, *tile), -1, 0)

    return np.concatenate([of_tile(start) for start in range(0, count, _HOST_TILE)])


class _Fitter:
    """Lays out a template and the scenery once, and then fits bodies into the template."""

    def __init__(self, template: Template, pieces: Sequence[Piece]) -> None:
        self._template = template
        self._parts: list[_Part] = []
        self._jobs: list[rigid.Job] = []
        voxels = len(template.corners)
        self._spans = [Span("", range(template.most_points), range(voxels))]
        self._robots = self._spans[:1]
        self._columns: dict[str, list[Any]] = {
            "spring_ends": [np.array(list(template.springs))],
            "natural_lengths": [np.where(template.is_diagonal, DIAGONAL, VOXEL)],
            "twins": [template.twins.T],
            "corners": [template.corners],
            "shared_sides": [template.shared_sides()],
            "places": [template.places.T],
            "owners": [np.full(voxels, 1)],
            "meets_terrain": [np.full(voxels, True)],
            "outlines": [template.corners],
        }
        for piece in pieces:
            self._add(piece)
        tables = {
            name: _narrow(np.concatenate(parts).T, np.dtype(float)) for name, parts in self._columns.items()
        }
        tables["rigid_slots"], tables["rigid_sides"] = rigid.as_tables(rigid.shortest_schedule(self._jobs))
        self.layout = Layout(tuple(self._spans), tuple(self._robots), template.num_slots, **tables)

    def _add(self, piece: Piece) -> None:
        mesh, points, voxels, springs = piece.mesh, piece.points, piece.surface_voxels, piece.springs
        last = self._spans[-1]
        span = Span(
            mesh.shape.name,
            range(last.points.stop, last.points.stop + len(points)),
            range(last.voxels.stop, last.voxels.stop + len(voxels)),
        )
        slots = np.array(span.points) + self._template.num_slots - self._template.most_points
        slot_of = np.zeros(len(mesh.fixed), int)
        slot_of[points] = slots
        ends = slot_of[mesh.spring_ends()]
        shared_sides = ends[mesh.sides[voxels]]
        shared_sides[:, [TOP, LEFT]] = shared_sides[:, [TOP, LEFT], ::-1]
        self._spans.append(span)
        if has_actuator(mesh.types):
            self._robots.append(span)
        for name, rows in {
            "spring_ends": ends[springs],
            "natural_lengths": np.where(
                [mesh.springs[index].is_diagonal for index in springs], DIAGONAL, VOXEL
            ),
            "twins": np.tile(slots[:, None], len(self._template.twins)),
            "corners": slot_of[mesh.corners[voxels]],
            "shared_sides": shared_sides,
            "places": mesh.places[:, voxels].T,
            "owners": np.full(len(voxels), len(self._spans)),
            "meets_terrain": mesh.types[voxels] != FIXED,
            "outlines": slot_of[mesh.corners[piece.voxels]],
        }.items():
            self._columns[name].append(rows)
        stiffness = np.array([mesh.springs[index].stiffness for index in springs])
        free = ~mesh.fixed[points]
        self._parts.append(
            _Part(
                stiffness, free, np.array(span.points), slots, mesh.types[piece.voxels], mesh.surface[voxels]
            )
        )
        self._jobs += rigid.rigid_jobs(mesh, slot_of)

    def fit(self, mesh: Mesh) -> Body:
        template, layout = self._template, self.layout
        voxels = (mesh.places[0] + template.rows - len(mesh.shape.types)) * template.cols + mesh.places[1]
        slots = template.corners[voxels]
        stiffness, drivers = np.zeros(len(template.springs)), np.full((2, len(template.springs)), -1)
        for spring in mesh.springs:
            first, second = sorted(slots[spring.voxel, corner] for corner in spring.corners)
            stiffness[index := template.springs[first, second]] = spring.stiffness
            if spring.drivers:
                drivers[:, index] = spring.drivers[0], spring.drivers[-1]
        point_of_slot = np.full(template.num_slots, -1)
        point_of_slot[slots] = mesh.corners
        used = point_of_slot >= 0
        first_slots = np.flatnonzero(used)[np.unique(point_of_slot[used], return_index=True)[1]]
        padding = (0, template.most_points - len(first_slots))
        types, surface = np.zeros((2, len(template.corners)), int)
        types[voxels], surface[voxels] = mesh.types, mesh.surface
        free = used & ~mesh.fixed[point_of_slot]
        own = _Part(stiffness, free, point_of_slot, np.pad(first_slots, padding, "edge"), types, surface)
        whole = _Part(*map(np.concatenate, zip(own, *self._parts, strict=True)))

        points = whole.point_of_slot
        welds = (points[layout.twins] == points) & (layout.twins != np.arange(len(points))) & (points >= 0)
        most_jobs = len(template.corners) * (4 if template.cut_links else 1)
        if has_few_voxels(layout):
            touching: Any = may_touch(layout, points, whole.surface != 0)
        else:
            touching = shared_corners(layout, points)
        matter = Matter(
            whole.stiffness,
            whole.free.astype(float),
            welds.astype(float),
            whole.surface,
            touching,
            *rigid.as_tables([[job] for job in rigid.rigid_jobs(mesh, first_slots)], most_jobs),
            first_contacts=np.zeros((2, layout.num_slots)),
        )
        return Body(
            matter,
            drivers,
            np.maximum(points, 0),
            whole.slot_of_point,
            whole.types,
            np.pad(mesh.positions, ((0, 0), padding), "edge"),
            frame_of(mesh.positions, template.most_points),
            np.array(len(first_slots)),
            np.array(mesh.num_actions),
        )
