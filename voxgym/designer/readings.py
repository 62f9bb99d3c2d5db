"""What the package makes of a gridworld's task, for the page to show beside it."""

from typing import Any

from voxgym.designer.drawings import Drawing
from voxgym.envs.gridworld.compiler import default_mission
from voxgym.worlds import EvoWorld, Task
from voxgym.worlds.instruction import Instruction
from voxgym.worlds.referents import clause_referents, instruction_of
from voxgym.worlds.task import INSTRUCTION


def reading(drawing: Drawing, world: EvoWorld | None) -> dict[str, Any]:
    """The mission that the goal implies, or the instruction's clauses and the cells that they name.

    `world` is None for a drawing that breaks a rule. Its clauses are still given, so that they can be mended.
    """
    instruction = _instruction(drawing)
    if instruction is None:
        return {"mission": default_mission(world)} if world is not None and world.is_gridworld else {}
    clauses = [
        {"verb": verb, "things": [thing._asdict() for thing in things if thing is not None]}
        for verb, *things in instruction.clauses
    ]
    named = [] if world is None else [clause_referents(world, clause) for clause in instruction.clauses]
    return {
        "instruction": {"clauses": clauses, "links": instruction.links},
        "named": sorted({place for places in named for place in places if place is not None}),
    }


def _instruction(drawing: Drawing) -> Instruction | None:
    try:
        task = Task.of(drawing.get("task") or {})
        return instruction_of(task) if task.goal == INSTRUCTION else None
    except ValueError:  # The check of the drawing reports it.
        return None
