"""Instructions as data: from a world into an episode, and back."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.babyai.clauses import MAX_CLAUSES, Clauses, mark
from voxgym.envs.gridworld.babyai.verifier import begin
from voxgym.envs.gridworld.export import Snapshot, to_world
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.state import GridState
from voxgym.worlds import EvoWorld, Task
from voxgym.worlds.instruction import Instruction
from voxgym.worlds.referents import Place, instruction_of, referents, start_room

UNDER_WAY = "part of the instruction is done or under way, which a world cannot hold"


class CompiledInstruction(NamedTuple):
    """The fields of `Clauses`, and the rest of what the verifier starts from. All zeros is no instruction."""

    verbs: Any
    descriptions: Any
    is_later: Any
    is_strict: Any
    done_actions: Any  # bool[]
    start_room: Any  # bool[H, W]
    own_cells: Any  # bool[H, W], false where a set pads the map

    @classmethod
    def of(cls, world: EvoWorld, task: Task) -> Self:
        clauses = Clauses.of(instruction_of(task), np.array(task.strict or False))
        room = start_room(world).T[::-1]
        return cls(*clauses, np.array(bool(task.done_actions)), room, np.ones_like(room))

    @classmethod
    def blank(cls, shape: tuple[int, ...]) -> Self:
        """No instruction, for each of the maps `[N, H, W]`."""
        sample = Clauses.of(Instruction.parse("go to a key"))
        clauses = (np.zeros((shape[0], *part.shape), part.dtype) for part in sample)
        arrays: list[Any] = [*clauses, np.zeros(shape[0], bool), np.zeros(shape, bool), np.zeros(shape, bool)]
        return cls(*arrays)

    def begin(self, level: Level) -> None:
        """Gives the instruction to a finished level. The mission stays as its author worded it."""

        def as_mask(flags: Any) -> Any:
            return jnp.pad(jnp.ravel(flags), (0, len(level.cells) - flags.size))

        mission, unmarked, level.carrying = level.mission, level.cells, level.load()
        begin(level, Clauses(*self[: len(Clauses._fields)]), as_mask(self.start_room), self.done_actions)
        level.mission, level.cells = mission, jnp.where(as_mask(self.own_cells), level.cells, unmarked)


def without_padding(state: GridState, own_cells: NDArray[np.bool_]) -> GridState:
    """The state less the walls that a set added, which "a grey object" would name in an exported world."""
    if not own_cells.any() or (np.asarray(state.cells)[~own_cells] != cells.GREY_WALL).any():
        return state  # The set has changed since the episode began.
    height, width = np.argwhere(own_cells)[-1] + 1 + 2 * state.margin
    return state.replace(padded_cells=np.asarray(state.padded_cells)[:height, :width])


def export(state: GridState, task: Task) -> EvoWorld:
    """The level as a world whose task is `task`, with the settings of the verifier added."""
    progress, clauses = jax.device_get(state.memory), instruction_of(task).clauses
    level = Snapshot.of(state)
    if progress.unfinished != progress.clauses or progress.matched or progress.ghosts.any():
        raise ValueError(f"{UNDER_WAY}; export it after a reset, or use save_episode")
    marks, held = cells.marks_of(np.asarray(state.cells)), cells.marks_of(np.asarray(state.carrying))

    def marked(bit: int) -> set[Place]:
        return places_of(marks & bit != 0, bool(held & bit))

    things = [
        [marked(mark(number, role)) for role in range(1 + (clause.next_to is not None))]
        for number, clause in enumerate(clauses)
    ]
    strict = [bool(progress.strict >> number & 1) for number in range(MAX_CLAUSES)][: len(clauses)]
    return instructed_world(level, task, things, strict, bool(progress.done_actions))


def places_of(on_map: NDArray[np.bool_], in_hand: bool) -> set[Place]:
    """The places in a world of the cells of a mask `[H, W]`, and of the agent's load."""
    places: set[Place] = {(x, y) for y, x in np.argwhere(on_map[::-1]).tolist()}
    return places | {None} if in_hand else places


def instructed_world(
    level: Snapshot,
    task: Task,
    things: Sequence[Sequence[set[Place]]],
    strict: Sequence[bool],
    done_actions: bool,
) -> EvoWorld:
    """The level as a world, if each description of each clause would refer there to its `things`."""
    flags = (strict[0] or None) if len(set(strict)) == 1 else list(strict)
    world = to_world(level, Task.of(task.to_dict() | {"strict": flags, "done_actions": done_actions or None}))
    for clause, places in zip(instruction_of(task).clauses, things, strict=True):
        for said, meant in zip((clause.thing, clause.next_to), places, strict=False):
            if said is not None and referents(world, said) != meant:
                raise ValueError(
                    f"{str(said)!r} refers to other things than when the episode began, so a world would "
                    "play differently; take the level after a reset"
                )
    return world
