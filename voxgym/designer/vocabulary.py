"""What the page's controls offer, read from the package so that the page holds no rules."""

from itertools import product
from typing import Any

from voxgym import registry
from voxgym.envs.gridworld.actions import Actions
from voxgym.envs.gridworld.babyai.clauses import MAX_CLAUSES
from voxgym.envs.voxel.user_world import GOALS
from voxgym.softbody.constants import ACTUATORS
from voxgym.softbody.slopes import OUTLINES
from voxgym.worlds import COLORS, DIRECTIONS, DOOR_STATES, KINDS, MAX_CELLS, MAX_SIDE, Entity, instruction
from voxgym.worlds.cells import CELL_NAMES
from voxgym.worlds.task import GOAL_NEEDS, GOALS_WITH_DEFAULT_TARGET

_WORDS = {"color": (*COLORS, "random"), "state": DOOR_STATES, "direction": (*DIRECTIONS, "random")}
_NESTED = ("contains", "carrying", "on")


def vocabulary() -> dict[str, Any]:
    return {
        "ids": registry.ids(),
        "cellNames": CELL_NAMES,
        "outlines": OUTLINES.transpose(0, 2, 1).tolist(),
        "kinds": {kind: _describe(kind) for kind in KINDS},
        "actions": [action.name for action in Actions],
        "directions": DIRECTIONS,
        "gridGoals": {
            goal: needs._asdict() | {"has_default": goal in GOALS_WITH_DEFAULT_TARGET}
            for goal, needs in GOAL_NEEDS.items()
        },
        "voxelGoals": list(GOALS),
        "actuators": ACTUATORS,
        "grammar": {
            "nouns": instruction.NOUNS_OF_VERB,
            "articles": instruction.ARTICLES,
            "colors": COLORS,
            "locations": instruction.LOCATIONS,
            "links": instruction.LINKS,
            "linkings": _linkings(),
        },
        "maxSide": MAX_SIDE,
        "maxCells": MAX_CELLS,
    }


def _describe(kind: str) -> dict[str, Any]:
    """A kind's default for each field, and the values that `Entity` accepts there."""
    words = {key: [word for word in words if _accepts(kind, key, word)] for key, words in _WORDS.items()}
    samples = [{"kind": inner, "state": "open" if inner == "door" else None} for inner in KINDS]
    return {
        "defaults": {key: getattr(Entity(kind), key) for key in _WORDS},
        "words": {key: choices for key, choices in words.items() if len(choices) > 1},
        "nested": {
            key: accepted
            for key in _NESTED
            if (accepted := [Entity.of(inner).to_dict() for inner in samples if _accepts(kind, key, inner)])
        },
        "cellType": Entity(kind).cell_type,
    }


def _linkings() -> list[tuple[str, ...]]:
    """The sequences of links that an instruction can have."""

    def parses(links: tuple[str, ...]) -> bool:
        clause = instruction.Clause("open", instruction.Description("door"))
        try:
            instruction.Instruction.parse(str(instruction.Instruction((clause,) * (len(links) + 1), links)))
        except ValueError:
            return False
        return True

    every = (links for count in range(MAX_CLAUSES) for links in product(instruction.LINKS, repeat=count))
    return list(filter(parses, every))


def _accepts(kind: str, key: str, value: Any) -> bool:
    try:
        Entity.of({"kind": kind, key: value})
    except ValueError:
        return False
    return True
