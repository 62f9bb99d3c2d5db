"""Reads the instruction of a live BabyAI level of MiniGrid's."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from voxgym.envs.gridworld.babyai.in_worlds import UNDER_WAY, instructed_world, places_of
from voxgym.envs.gridworld.export import Snapshot
from voxgym.worlds import EvoWorld, Task
from voxgym.worlds.referents import Place, instruction_of

_VERIFIER = "minigrid.envs.babyai.core.verifier"
_VERBS = {"GoToInstr": "go to", "PickupInstr": "pick up", "OpenInstr": "open", "PutNextInstr": "put"}


def babyai_world(env: Any, level: Snapshot, task: Task) -> EvoWorld:
    """The level as a world, whose instruction is the task's mission."""
    if not hasattr(env, "instrs"):
        raise ValueError(f"{type(env).__name__} is no BabyAI level, so it has no instruction to import")
    if any(
        getattr(thing, "type", None) == "goal"
        for top in env.grid.grid
        for thing in (top, getattr(top, "contains", None))
    ):
        raise ValueError("the level has a goal square, which wins in MiniGrid but not under an instruction")
    clauses = list(_clauses(env.instrs))
    if [_VERBS[type(clause).__name__] for clause in clauses] != [
        c.verb for c in instruction_of(task).clauses
    ]:
        raise ValueError(f"the env's mission, {task.mission!r}, is not the instruction that it verifies")

    def places(description: Any) -> set[Place]:
        members = set(map(id, description.obj_set))
        on_map = np.reshape([id(thing) in members for thing in env.grid.grid], level.cells.shape)
        return places_of(on_map, id(env.carrying) in members)

    def has_ghost(description: Any) -> bool:
        return any(env.grid.get(*place) not in description.obj_set for place in description.obj_poss)

    for clause in clauses:
        if clause.lastStepMatch or (type(clause).__name__ == "GoToInstr" and has_ghost(clause.desc)):
            raise ValueError(f"{UNDER_WAY}; import it after a reset")
    things = [
        [places(vars(clause)[name]) for name in ("desc", "desc_move", "desc_fixed") if name in vars(clause)]
        for clause in clauses
    ]
    strict = [bool(getattr(clause, "strict", False)) for clause in clauses]
    return instructed_world(level, task, things, strict, bool(sys.modules[_VERIFIER].use_done_actions))


def _clauses(instruction: Any) -> Iterator[Any]:
    """The leaves of MiniGrid's tree, in the order in which they are said."""
    kind = type(instruction)
    if kind.__module__ != _VERIFIER:
        raise ValueError(f"the instruction holds a {kind.__name__}; only MiniGrid's own can be imported")
    if kind.__name__ in _VERBS:
        yield instruction
        return
    if instruction.strict:
        raise ValueError(f"the instruction holds a strict {kind.__name__}; only its clauses can be strict")
    if "success" in (instruction.a_done, instruction.b_done):
        raise ValueError(f"{UNDER_WAY}; import it after a reset")
    yield from _clauses(instruction.instr_a)
    yield from _clauses(instruction.instr_b)
