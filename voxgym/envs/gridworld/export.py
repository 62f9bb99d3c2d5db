"""Turns a level back into a world: the compiler's inverse."""

import dataclasses
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.state import GridState
from voxgym.worlds import DIRECTIONS, Entity, EvoWorld, Task, WorldObject
from voxgym.worlds.entity import WALL
from voxgym.worlds.world_object import adjacent_links


class Snapshot(NamedTuple):
    """A level on the host. Positions are `(row, col)`."""

    cells: NDArray[Any]
    agent_pos: tuple[int, int]
    agent_dir: int
    carrying: int
    landmarks: list[tuple[int, int]]

    @classmethod
    def of(cls, state: GridState) -> Snapshot:
        if np.ndim(state.agent_dir):
            raise ValueError(
                "this needs one world, not a batch; pick one with jax.tree.map(lambda x: x[i], state)"
            )
        row, col = np.asarray(state.agent_pos).tolist()
        landmarks = [(row, col) for row, col in np.asarray(state.landmarks).tolist()]
        things, load = np.asarray(state.cells), np.asarray(state.carrying)
        if state.has_marks:
            things, load = cells.without_marks(things), cells.without_marks(load)
        return cls(things, (row, col), int(state.agent_dir), int(load), landmarks)


def to_world(level: Snapshot, task: Task) -> EvoWorld:
    """The level as a world with the given task, to which this adds the landmarks.

    Raises:
        ValueError: if play has destroyed a target or a landmark that the task needs.
    """
    height, width = level.cells.shape
    world, unwritten = EvoWorld(), level.cells.copy()
    world.resize(width, height)

    def add(entity: Entity, places: ArrayLike) -> str:
        rows, cols = np.asarray(places).T
        unwritten[rows, cols] = cells.EMPTY
        positions, types = np.stack([cols, height - 1 - rows], axis=1), np.full(len(rows), entity.cell_type)
        name = _new_name(entity, world)
        links = adjacent_links(positions)
        world.add_object(WorldObject(name, positions, types, links, None if entity == WALL else entity))
        return name

    load, ground = (cells.decode_entity(int(code)) for code in (level.carrying, level.cells[level.agent_pos]))
    agent = Entity("agent", direction=DIRECTIONS[level.agent_dir], carrying=load, on=ground)
    agent_name, landmarks = add(agent, [level.agent_pos]), []
    for place in level.landmarks:
        if (entity := cells.decode_entity(int(level.cells[place]))) is None:
            raise ValueError(f"the task's landmark at (row, col) = {place} is gone, so it cannot be won")
        landmarks.append(agent_name if place == level.agent_pos else add(entity, [place]))
    for code in np.unique(unwritten).tolist():
        if entity := cells.decode_entity(code):
            add(entity, np.argwhere(unwritten == code))

    world.task = dataclasses.replace(task, landmarks=landmarks or None)
    world.check_gridworld()
    return world


def _new_name(entity: Entity, world: EvoWorld) -> str:
    stem = entity.kind if entity.color == Entity(entity.kind).color else f"{entity.color}_{entity.kind}"
    names = chain([stem], (f"{stem}_{number}" for number in count(2)))
    return next(name for name in names if name not in world.objects)
