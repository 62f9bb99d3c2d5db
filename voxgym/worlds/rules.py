"""The rules that concern a whole world: its agent, its regions and its task."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from voxgym.worlds import fields
from voxgym.worlds.cells import CELL_NAMES
from voxgym.worlds.entity import WALL
from voxgym.worlds.faults import concerning, fault
from voxgym.worlds.limits import MAX_RANDOM_ENTITIES
from voxgym.worlds.placement import check_placement
from voxgym.worlds.referents import check_instruction
from voxgym.worlds.task import GOAL_NEEDS, GOALS_WITH_DEFAULT_TARGET, GRIDWORLD_GOALS, INSTRUCTION, Task

if TYPE_CHECKING:
    from voxgym.worlds.world import EvoWorld


def check_gridworld(world: EvoWorld) -> None:
    """Refuses a world that the gridworld engine could not run."""
    _check_one_agent(world)
    _check_cell_types(world)
    check_placement(world)
    _check_gridworld_task(world, world.task or Task())


def check_voxel_world(world: EvoWorld) -> None:
    """Refuses a task that names an object which the world lacks."""
    task = world.task or Task()
    for key, name in (("robot", task.robot), ("target", task.target)):
        if name is not None and name not in world.objects:
            raise fields.refusal(
                f"task.{key}", f"one of the objects {fields.shown(list(world.objects))}", name
            )


def _check_one_agent(world: EvoWorld) -> None:
    agents = [obj for obj in world.objects.values() if obj.kind == "agent"]
    count = sum(len(obj.types) for obj in agents)
    if count == 0:
        raise ValueError("there is no agent; a gridworld needs exactly one cell whose entity.kind is agent")
    if count > 1:
        names = " and ".join(fields.object_label(obj.name) for obj in agents[:2])
        raise fault(f"{names}: entity.kind is agent in {count} cells; a gridworld needs exactly one", *agents)


def _check_cell_types(world: EvoWorld) -> None:
    for obj in world.objects.values():
        expected = (obj.entity or WALL).cell_type
        wrong = obj.types[obj.types != expected]
        if len(wrong):
            subject = (
                "an object with no entity, which is a wall" if obj.entity is None else f"kind {obj.kind}"
            )
            accepted = f"{expected} ({CELL_NAMES[expected]}) for {subject}"
            field = f"{fields.object_label(obj.name)}: types"
            raise fault(fields.refusal(field, accepted, int(wrong[0])), obj)


def _check_gridworld_task(world: EvoWorld, task: Task) -> None:
    goal = "reach" if task.goal is None else fields.word(task.goal, "task.goal", GRIDWORLD_GOALS)
    if task.robot is not None:
        raise ValueError("task.robot is accepted only in a voxel world; a gridworld controls its agent")
    with concerning(None if task.target is None else world.objects.get(task.target)):
        _check_target(world, task, goal)
    with concerning(*map(world.objects.get, task.landmarks or ())):
        _check_landmarks(world, task, goal)
    if goal == INSTRUCTION:
        check_instruction(world, task)


def _check_target(world: EvoWorld, task: Task, goal: str) -> None:
    kinds, flagged = GOAL_NEEDS[goal].target_kinds, False
    for obj in world.objects.values():
        for part in (obj.entity or WALL).parts():
            flagged |= part.target
            if part.target and part.kind not in kinds:
                accepted = f"on kind {' or '.join(kinds)}" if kinds else "nowhere"
                label = fields.object_label(obj.name)
                raise fault(f"{label}: for the goal {goal}, entity.target is accepted {accepted}", obj)
    if not kinds and task.target is not None:
        used = "mission" if goal == INSTRUCTION else "landmarks"
        raise ValueError(f"task.target is not accepted for the goal {goal}, which uses task.{used}")
    if task.target is not None or not (flagged or not kinds or goal in GOALS_WITH_DEFAULT_TARGET):
        _check_names(world, [task.target], kinds, f"task.target for the goal {goal}")


def _check_landmarks(world: EvoWorld, task: Task, goal: str) -> None:
    _, kinds, wanted = GOAL_NEEDS[goal]
    names, field = task.landmarks or (), f"task.landmarks for the goal {goal}"
    if kinds:
        # The agent's name stands for what it is on.
        grounds = {
            obj.name
            for obj in world.objects.values()
            if obj.entity and obj.entity.on and obj.entity.on.kind in kinds
        }
        _check_names(world, [name for name in names if name not in grounds], kinds, f"each of {field}")
    count = sum(len(world.objects[name].types) for name in names) if kinds else len(names)
    if len(set(names)) < len(names) or count > MAX_RANDOM_ENTITIES or wanted not in (None, count):
        number = f"at most {MAX_RANDOM_ENTITIES}" if wanted is None else wanted
        raise fields.refusal(field, f"a list of different objects with {number} cells in all", list(names))


def _check_names(world: EvoWorld, names: Sequence[str | None], kinds: Sequence[str], field: str) -> None:
    for name in names:
        if name is None or name not in world.objects or world.objects[name].kind not in kinds:
            suitable = [obj.name for obj in world.objects.values() if obj.kind in kinds]
            here = fields.shown(suitable) if suitable else "there is none"
            raise fields.refusal(field, f"the name of an object of kind {' or '.join(kinds)} ({here})", name)
