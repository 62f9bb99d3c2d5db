"""Turns world files into `GridParams`. Only this module knows that files are y-up."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import as_file, files

import numpy as np

from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.missions import encode_mission
from voxgym.envs.gridworld.state import GridParams
from voxgym.grid.placement import NOWHERE
from voxgym.worlds import Entity, EvoWorld, Task, WorldObject, placement_order
from voxgym.worlds.entity import WALL
from voxgym.worlds.limits import check_size


def compile_gridworld(world: EvoWorld) -> GridParams:
    """Compiles a valid gridworld. Without `task.max_steps`, an episode lasts four steps for each cell."""
    world.check_gridworld()
    task, top = world.task or Task(), world.grid_height - 1
    codes = {name: _encode(obj, task) for name, obj in world.objects.items()}
    dtype = np.min_scalar_type(max(codes.values()))

    grid = np.full((world.grid_height, world.grid_width), cells.EMPTY, dtype)
    agent = next(obj for obj in world.objects.values() if obj.kind == "agent")
    for obj in world.objects.values():
        if obj.region is None and obj is not agent:
            grid[top - obj.positions[:, 1], obj.positions[:, 0]] = codes[obj.name]

    scattered = [obj for obj in placement_order(world) for _ in obj.positions]
    x_min, y_min, x_max, y_max = np.array([obj.region for obj in scattered], np.int32).reshape(-1, 4).T
    agent_x, agent_y = agent.get_pos()
    return GridParams(
        max_steps_in_episode=task.max_steps or 4 * grid.size,
        cells=grid,
        agent_pos=np.array(NOWHERE if agent.region else (top - agent_y, agent_x), np.int32),
        agent_dir=np.array(cells.color_of(codes[agent.name]), np.int32),
        scattered=np.array([codes[obj.name] for obj in scattered], dtype),
        regions=np.stack([top - y_max, x_min, top - y_min, x_max], axis=1),
        mission=encode_mission(task.mission or ""),
        has_random_colors=any(_has_random_color(obj.entity) for obj in world.objects.values()),
    )


@cache
def _shipped(name: str) -> GridParams:
    with as_file(files("voxgym.worlds") / f"{name}.json") as path:
        return compile_gridworld(EvoWorld.from_json(path))


def shell(
    name: str,
    rows: int | Sequence[int] | None = None,
    cols: int | Sequence[int] | None = None,
    *,
    max_steps: int | None = None,
    mission: str | None = None,
) -> GridParams:
    """Compiles a file of `voxgym/worlds/`, stretched so that one file serves every size of a task.

    Args:
        name: the file's name, without `.json`.
        rows: the height to reach by repeating the middle row, or the file's row to use for each row.
        cols: likewise for columns. By default, the same as `rows`.
        max_steps: replaces the file's.
        mission: replaces the file's.
    """
    params = _shipped(name)
    height, width = params.cells.shape
    row_of, col_of = _lines(height, rows), _lines(width, rows if cols is None else cols)
    check_size(len(col_of), len(row_of))

    def first(row: int, col: int) -> list[int]:
        return [row_of.index(row), col_of.index(col)]

    def last(row: int, col: int) -> list[int]:
        return [len(row_of) - 1 - row_of[::-1].index(row), len(col_of) - 1 - col_of[::-1].index(col)]

    regions = [first(*region[:2]) + last(*region[2:]) for region in params.regions]
    return params.replace(
        cells=params.cells[np.ix_(row_of, col_of)],
        agent_pos=np.array(NOWHERE if params.agent_pos[0] < 0 else first(*params.agent_pos), np.int32),
        regions=np.array(regions, np.int32).reshape(-1, 4),
        max_steps_in_episode=max_steps or params.max_steps_in_episode,
        mission=params.mission if mission is None else encode_mission(mission),
    )


def _lines(count: int, wanted: int | Sequence[int] | None) -> list[int]:
    if wanted is None:
        return list(range(count))
    if isinstance(wanted, Sequence):
        return list(wanted)
    middle = count // 2
    return [*range(middle), *[middle] * (wanted - count + 1), *range(middle + 1, count)]


def _encode(obj: WorldObject, task: Task) -> int:
    entity = obj.entity or WALL
    code = cells.encode_entity(entity)
    if task.target is not None:
        return code | cells.TARGET if obj.name == task.target else code
    # With no target named, every goal square is one, even a goal square inside a box.
    innermost = (code.bit_length() - 1) // cells.CELL_BITS * cells.CELL_BITS
    return code | cells.TARGET << innermost if cells.kind_of(code >> innermost) == cells.GOAL else code


def _has_random_color(entity: Entity | None) -> bool:
    return entity is not None and (entity.color == "random" or _has_random_color(entity.contains))
