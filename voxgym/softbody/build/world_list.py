"""Compiles worlds that differ in any way into one `Scene`, in which world `i` is arrangement and body `i`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from voxgym.softbody.build import packing
from voxgym.softbody.build.compiler import finished, first_contacts, origin_near, size_of, stacked
from voxgym.softbody.build.layout import Assembly
from voxgym.softbody.build.mesh import Mesh, Shape
from voxgym.softbody.build.scenery import Piece, check_size, split
from voxgym.softbody.build.template import ROBOT, Size, Template
from voxgym.softbody.build.terrain import Ground, build_terrain, extent, table_size
from voxgym.softbody.scene import Scene
from voxgym.softbody.sensors import rest_shape_of
from voxgym.softbody.step import require_dtype
from voxgym.worlds import fields


class World(NamedTuple):
    """A robot, and all that is around it."""

    robot: Shape
    others: Sequence[Shape]
    target: str | None  # either every world of a list has one, or none has


class Room(NamedTuple):
    """What a list's arrays have room for. Lists that are compiled into the same room share a program."""

    worlds: int
    cells: int  # of all the terrains together
    robot: Size
    target: Size | None
    loose: Size | None  # the template in which each world's other loose parts are packed


class _Sorted(NamedTuple):
    """A world's objects, by where they go."""

    robot: Shape
    target: Piece | None
    loose: list[packing.Part]
    grounds: list[Ground]


def compile_world_list(
    worlds: Sequence[World], dtype: np.dtype[Any], room: Room | None
) -> tuple[Scene, Room]:
    """Pads the worlds to `room`, which by default is what they need, and refuses those that need more."""
    require_dtype(dtype)
    members = [_sorted(world) for world in worlds]
    room = room or _room_for(members)
    if len(members) > room.worlds:
        raise ValueError(f"there are {len(members)} worlds, and room for {room.worlds}")
    sizes = [size for size in (room.robot, room.target, room.loose) if size is not None]
    voxels = sum(size.rows * size.cols for size in sizes)
    check_size(simulated=voxels, on_surface=voxels)
    templates = [Template(size, robot=number == 0) for number, size in enumerate(sizes)]
    assembly = Assembly([template.section for template in templates], None if room.target is None else 1)

    bodies, sceneries, targets = [], [], []
    for number, (robot, target, loose, _) in enumerate(members):
        with fields.located(f"world[{number}]"):
            _check_fit("the robot", size_of([robot]), room.robot)
            placements = [[templates[0].whole(mesh := Mesh(robot), ROBOT)]]
            if target is not None:
                _check_fit("the target", size_of([target.mesh.shape]), room.target)
                placements.append(
                    [templates[1].whole(target.mesh, target.owner)._replace(springs=target.springs)]
                )
                targets.append(rest_shape_of(target.positions, templates[1].section.num_points))
            if loose or room.loose:
                placements.append(_packed(loose, room.loose))
        fillings = [template.fit(own) for template, own in zip(templates, placements, strict=True)]
        bodies.append(assembly.body(mesh, fillings))
        sceneries.append(np.hstack([np.zeros((2, 0)), *(filling.positions for filling in fillings[1:])]))

    chosen = np.minimum(np.arange(room.worlds), len(members) - 1)  # the padding repeats the last world
    terrain = build_terrain([member.grounds for member in members], room.cells)
    scene = Scene(
        assembly.layout,
        stacked([bodies[index] for index in chosen]),
        terrain._replace(regions=terrain.regions[:, chosen]),
        np.array(sceneries)[chosen],
        stacked([targets[index] for index in chosen]) if targets else None,
    )
    # Worlds share the work only while their voxels are few, since they may lie anywhere.
    real = np.arange(len(members))
    contacts = first_contacts(scene, real, real, at_once=1 if room.loose else 64)
    scene = scene.replace(body=scene.body._replace(first_contacts=contacts[chosen, None]))
    origins = np.array([origin_near(member.robot, room.robot) for member in members])
    return finished(scene, origins[chosen], dtype), room


def _sorted(world: World) -> _Sorted:
    pieces, grounds = split(world.others, world.target)
    target = next((piece for piece in pieces if piece.mesh.shape.name == world.target), None)
    return _Sorted(
        world.robot, target, packing.parts_of([piece for piece in pieces if piece is not target]), grounds
    )


def _room_for(members: Sequence[_Sorted]) -> Room:
    width, height = np.max([extent(member.grounds) for member in members], axis=0).tolist()
    targets = [member.target.mesh.shape for member in members if member.target is not None]
    return Room(
        worlds=len(members),
        cells=table_size(len(members) * width * height),
        robot=size_of([member.robot for member in members]),
        target=size_of(targets) if targets else None,
        loose=packing.size_for([member.loose for member in members]),
    )


def _packed(parts: Sequence[packing.Part], room: Size | None) -> list[Any]:
    cols = max([room.cols if room else 0, *(part.cols for part in parts)])
    placements, rows = packing.pack(parts, cols)
    cut_links = any(placement.mesh.shape.has_cut_link for placement in placements)
    _check_fit("the soft and loose parts, packed together,", Size(rows, cols, cut_links), room)
    return placements


def _check_fit(what: str, needed: Size, room: Size | None) -> None:
    def shown(size: Size | None) -> str:
        return f"{size.rows} x {size.cols} voxels{' with cut links' * size.cut_links}" if size else "none"

    if room is None or any(mine > most for mine, most in zip(needed, room, strict=True)):
        raise ValueError(f"{what} would take {shown(needed)}, and there is room for {shown(room)}")
