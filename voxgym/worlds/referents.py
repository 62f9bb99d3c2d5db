"""The things in a world that the descriptions of its instruction refer to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxgym.worlds import fields
from voxgym.worlds.entity import CARRIABLE, DIRECTIONS, WALL, Entity
from voxgym.worlds.instruction import LOCATIONS, Clause, Description, Instruction
from voxgym.worlds.task import INSTRUCTION, Task
from voxgym.worlds.world_object import WorldObject

if TYPE_CHECKING:
    from voxgym.worlds.world import EvoWorld

Place = tuple[int, int] | None
"""`(x, y)`, or None for the agent's hand."""

_STEPS = dict(zip(DIRECTIONS, ((1, 0), (0, -1), (-1, 0), (0, 1)), strict=True))


class _Things(NamedTuple):
    entity: Entity
    positions: NDArray[np.int64] | None  # [n, 2], or None for the agent's load


def instruction_of(task: Task) -> Instruction:
    """The task's mission, parsed."""
    if task.mission is None:
        raise ValueError(f'the goal {INSTRUCTION} needs a task.mission, such as "go to the red ball"')
    with fields.located("task.mission"):
        return Instruction.parse(task.mission)


def check_instruction(world: EvoWorld, task: Task) -> None:
    """Refuses an instruction that does not parse, or with a description that some start may not match."""
    clauses = instruction_of(task).clauses
    if isinstance(task.strict, tuple) and len(task.strict) != len(clauses):
        accepted = f"true, false or a list with a flag for each of the {len(clauses)} clauses"
        raise fields.refusal("task.strict", accepted, list(task.strict))
    with fields.located("task.mission"):
        for clause in clauses:
            clause_referents(world, clause)


def clause_referents(world: EvoWorld, clause: Clause) -> set[Place]:
    """The `referents` of both descriptions of a clause."""
    places = referents(world, clause.thing, must_carry=clause.verb in ("pick up", "put"))
    return places if clause.next_to is None else places | referents(world, clause.next_to)


def referents(world: EvoWorld, said: Description, *, must_carry: bool = False) -> set[Place]:
    """Where the things are drawn that match a description at every start. What is in a box never does.

    Raises:
        ValueError: if there is none, naming the word that rules out the last of them.
    """

    def refusal(words: str | None, lack: str) -> ValueError:
        return ValueError(f"{words!r} in {str(said)!r} names nothing, since the world has no {lack}")

    things = [one for one in _things(world) if said.noun in ("object", one.entity.kind)]
    if must_carry:
        things = [one for one in things if one.entity.kind in CARRIABLE]
    noun = f"{'carriable ' * (must_carry and said.noun == 'object')}{said.noun}"
    if not things:
        raise refusal(said.noun, f"{noun}, unless in a box")
    if said.color is not None:
        things, noun = [one for one in things if one.entity.color == said.color], f"{said.color} {noun}"
        if not things:
            raise refusal(said.color, f"{noun} whose colour is fixed")
    if said.location is not None:
        lies_there = _at_location(world, said.location)
        things = [
            one._replace(positions=one.positions[lies_there[tuple(one.positions.T)]])
            for one in things
            if one.positions is not None and one.entity.region is None
        ]
    places: set[Place] = {None for one in things if one.positions is None}
    places.update((x, y) for one in things if one.positions is not None for x, y in one.positions.tolist())
    if not places:
        raise refusal(said.location, f"{noun} fixed there, in the room where the agent starts")
    return places


def start_room(world: EvoWorld) -> NDArray[np.bool_]:
    """`bool[x, y]`: the cells that no wall or door parts from the agent, and those walls and doors."""
    from scipy import ndimage  # It would double the time that `import voxgym` takes.

    inside = np.ones((world.grid_width, world.grid_height), bool)
    for obj in world.objects.values():
        if obj.kind in ("wall", "door") and obj.region is None:
            inside[tuple(obj.positions.T)] = False
    areas, _ = ndimage.label(inside)
    return np.asarray(
        ndimage.binary_dilation(areas == areas[tuple(_agent(world).positions[0])], np.ones((3, 3)))
    )


def _agent(world: EvoWorld) -> WorldObject:
    return next(obj for obj in world.objects.values() if obj.kind == "agent")


def _things(world: EvoWorld) -> Iterator[_Things]:
    for obj in world.objects.values():
        entity = obj.entity or WALL
        if entity.kind != "agent":
            yield _Things(entity, obj.positions)
        if entity.on is not None:
            yield _Things(entity.on, obj.positions)
        if entity.carrying is not None:
            yield _Things(entity.carrying, None)


def _at_location(world: EvoWorld, location: str) -> NDArray[np.bool_]:
    """`bool[x, y]`."""
    agent = _agent(world)
    direction = (agent.entity or WALL).direction
    if agent.region is not None or direction not in _STEPS:
        raise ValueError(f"{location!r} needs an agent that starts in a fixed place, facing a fixed way")
    (step_x, step_y), (x, y) = _STEPS[direction], agent.positions[0]
    east, north = np.arange(world.grid_width)[:, None] - x, np.arange(world.grid_height)[None] - y
    ahead, right = east * step_x + north * step_y, east * step_y - north * step_x
    side = dict(zip(LOCATIONS, (-right, right, ahead, -ahead), strict=True))[location]
    return np.asarray((side > 0) & start_room(world))
