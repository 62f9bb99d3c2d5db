"""The rules that concern a whole world: its agent, its regions and its task."""

from __future__ import annotations

from typing import TYPE_CHECKING

from voxgym.worlds import fields
from voxgym.worlds.cells import CELL_NAMES
from voxgym.worlds.entity import CARRIABLE, KINDS, WALL
from voxgym.worlds.placement import check_placement
from voxgym.worlds.task import GRIDWORLD_GOALS, Task

if TYPE_CHECKING:
    from voxgym.worlds.world import EvoWorld

_TARGET_KINDS = {
    "reach": ("goal", "floor", "door"),
    "pickup": CARRIABLE,
    "open": ("door",),
    "go_to": tuple(kind for kind in KINDS if kind != "agent"),
}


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
        raise ValueError(f"{names}: entity.kind is agent in {count} cells; a gridworld needs exactly one")


def _check_cell_types(world: EvoWorld) -> None:
    for obj in world.objects.values():
        expected = (obj.entity or WALL).cell_type
        wrong = obj.types[obj.types != expected]
        if len(wrong):
            subject = (
                "an object with no entity, which is a wall" if obj.entity is None else f"kind {obj.kind}"
            )
            accepted = f"{expected} ({CELL_NAMES[expected]}) for {subject}"
            raise fields.refusal(f"{fields.object_label(obj.name)}: types", accepted, int(wrong[0]))


def _check_gridworld_task(world: EvoWorld, task: Task) -> None:
    goal = "reach" if task.goal is None else fields.word(task.goal, "task.goal", GRIDWORLD_GOALS)
    if task.robot is not None:
        raise ValueError("task.robot is accepted only in a voxel world; a gridworld controls its agent")
    if goal == "reach" and task.target is None:
        return
    kinds = _TARGET_KINDS[goal]
    suitable = [obj.name for obj in world.objects.values() if obj.kind in kinds]
    if task.target not in suitable:
        here = fields.shown(suitable) if suitable else "there is none"
        accepted = f"the name of an object of kind {' or '.join(kinds)} ({here})"
        raise fields.refusal(f"task.target for the goal {goal}", accepted, task.target)
