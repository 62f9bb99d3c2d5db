"""Judges whether an instruction has been carried out, with every quirk of MiniGrid's verifier.

The things that a description matches are fixed as the episode starts, and bear its mark from then on. A set
of clauses is a bit mask, with clause 0 in the lowest bit, so all four clauses are judged at once:

    a thing's marks    bits 0-3: the clauses that name it    bits 4-7: those that put something next to it
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from voxgym import grid
from voxgym.core.draws import in_blocks
from voxgym.core.platforms import stored
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.actions import Actions, Move
from voxgym.envs.gridworld.babyai.clauses import (
    DOOR_NOUN,
    GO_TO,
    MAX_CLAUSES,
    NO_VERB,
    OPEN,
    PICK_UP,
    PUT,
    Clauses,
    mark,
    marks,
    noun_of,
    sides,
    traits,
)
from voxgym.envs.gridworld.babyai.sentences import sentence
from voxgym.envs.gridworld.cells import EMPTY, OPEN_DOOR
from voxgym.envs.gridworld.level import Level, Mask
from voxgym.envs.gridworld.rules import Rules, Verdict
from voxgym.envs.gridworld.state import GridState
from voxgym.worlds.task import INSTRUCTION

_ALL = 2**MAX_CLAUSES - 1
_CELLS_IN_A_WORD = 32 // MAX_CLAUSES


class Progress(NamedTuple):
    """The verifier's memory. Each `u8[]` is a set of clauses."""

    go_to: Array  # u8[], the clauses with each verb
    pick_up: Array
    open: Array
    put: Array
    later: Array  # u8[], those that count only once all the others are done
    strict: Array  # u8[]
    done_actions: Array  # bool[], whether a clause must be confirmed with `done`
    unfinished: Array  # u8[]
    watching: Array  # u8[], those that have seen what the agent holds; the rest take its hand to be empty
    matched: Array  # u8[], those that the last action other than `done` carried out, with `done_actions`
    ghosts: Array  # u32[cells / 8], for each cell the go-to clauses whose thing left it since the last `drop`

    @property
    def clauses(self) -> Array:
        return self.go_to | self.pick_up | self.open | self.put


def begin(
    level: Level,
    clauses: Clauses,
    start_room: Mask = True,
    done_actions: ArrayLike = False,
    keeps_ghosts: bool = True,
) -> Array:
    """Marks the things that the clauses describe, and sets the level's mission and memory.

    Args:
        level: a finished level, whose params are `with_marks`.
        clauses: the instruction.
        start_room: the cells that a location word can match, which in BabyAI are the room and its walls.
        done_actions: whether a clause must be confirmed with `done`.
        keeps_ghosts: whether a go-to clause can stay unfinished while the agent faces its thing, as in the
            later group or with `done_actions`. If not, `Progress.ghosts` is a scalar 0, which is quicker.

    Returns:
        How many things each description matches.
    """
    at_locations = [
        side & start_room for side in sides(level.rows, level.cols, level.agent_pos, level.agent_dir)
    ]
    on_map = level.rows < level.height
    found = stored((marks(clauses, traits(level.cells, at_locations)) * on_map).astype(jnp.uint8))
    load = jnp.asarray(level.params.carrying if level.carrying is None else level.carrying, level.cells.dtype)
    held = marks(clauses, traits(load, [])).astype(jnp.uint8)
    level.cells, level.carrying = cells.with_marks(level.cells, found), cells.with_marks(load, held)

    shape = clauses.descriptions.shape
    bits = np.array([mark(*place) for place in np.ndindex(shape)], np.uint8)
    in_each_block = (in_blocks(found)[None] & bits[:, None, None] != 0).sum(axis=2, dtype=jnp.uint8)
    counts = (in_each_block.sum(axis=1, dtype=jnp.int32) + (held & bits != 0)).reshape(shape)
    level.mission = sentence(clauses, counts > 1, len(level.params.mission))

    verbs = jnp.asarray(clauses.verbs)
    used = _set_of(verbs != NO_VERB)
    later = _set_of(clauses.is_later) & used
    words = -(-level.height * level.width // _CELLS_IN_A_WORD)
    level.memory = Progress(
        go_to=_set_of(verbs == GO_TO),
        pick_up=_set_of(verbs == PICK_UP),
        open=_set_of(verbs == OPEN),
        put=_set_of(verbs == PUT),
        later=later,
        strict=_set_of(clauses.is_strict) & used,
        done_actions=jnp.asarray(done_actions, bool),
        unfinished=used,
        watching=used & ~later,
        matched=jnp.uint8(0),
        ghosts=jnp.zeros(words if keeps_ghosts else (), jnp.uint32),
    )
    return counts


def has_instruction(state: GridState) -> bool:
    """Whether one episode, on the host, has an instruction. In a set, only some worlds may."""
    return isinstance(state.memory, Progress) and bool(state.memory.clauses)


class Follow(Rules):
    """Carry out the instruction."""

    @property
    def is_built_in(self) -> bool:
        return type(self) is Follow and not self.kinds

    @property
    def goal(self) -> str:
        return INSTRUCTION if self.is_built_in else super().goal

    def judge(self, move: Move) -> Verdict:
        progress: Progress = move.state.memory
        ghosts, ghost_ahead = _ghosts_after(move, progress)
        succeeds, fails = _attempts(move, progress, ghost_ahead)

        confirms = progress.done_actions & (move.action == Actions.done)
        was_early = progress.unfinished & ~progress.later != 0
        group = jnp.where(was_early, ~progress.later, progress.later) & progress.clauses
        active = group & progress.unfinished
        seen = _if(~confirms, active)
        matched = _if(progress.done_actions, jnp.where(confirms, progress.matched, succeeds & seen))
        succeeds = jnp.where(progress.done_actions, _if(confirms, matched), succeeds)
        fails = jnp.where(progress.done_actions, _if(confirms, ~matched), fails)

        # The step that finishes the first group is shown to the second too, which can win but not lose by it.
        hands_over = was_early & (active & ~succeeds == 0)
        seen |= _if(hands_over & ~confirms, progress.later)
        unfinished = progress.unfinished & ~(succeeds & seen | matched & _if(confirms, active))
        # Two clauses joined by "and" ignore failures, unless `done` fails both at once.
        is_alone = group & group - 1 == 0
        lost = (active & fails == group) & (is_alone | confirms) & (group != 0)
        progress = progress._replace(
            unfinished=unfinished, watching=progress.watching | seen, matched=matched, ghosts=ghosts
        )
        return Verdict(won=unfinished == 0, ended=lost, memory=progress)


def _attempts(move: Move, progress: Progress, ghost_ahead: Array) -> tuple[Array, Array]:
    """The clauses that this step would carry out, and those that it would fail, if they were its judges."""
    state = move.state
    facing = grid.translate(state.agent_pos, state.agent_dir)
    window = lax.dynamic_slice(
        state.padded_cells, facing + (state.margin - 1), (3, 3), allow_negative_indices=False
    )
    around = _marks(window)
    ahead, beside = stored(
        (around[1, 1], (around[0, 1] | around[1, 0] | around[1, 2] | around[2, 1]) >> MAX_CLAUSES)
    )
    went = progress.go_to & (ahead | ghost_ahead)

    picks, toggles = move.action == Actions.pickup, move.action == Actions.toggle
    had_nothing = _if(move.carried == EMPTY, _ALL) | ~progress.watching
    picked = progress.pick_up & _if(picks, _marks(state.carrying) & had_nothing)
    opened = progress.open & _if(toggles & (cells.kind_of(move.ahead_after) == OPEN_DOOR), ahead)
    dropped = _if((move.action == Actions.drop) & (state.carrying == EMPTY), _marks(move.carried))
    succeeds = went | picked | opened | progress.put & dropped & beside & progress.watching

    wrong = _if(toggles & (noun_of(move.ahead_after) == DOOR_NOUN), progress.open)
    wrong |= _if(picks & (state.carrying != EMPTY), progress.pick_up | progress.put & ~_marks(state.carrying))
    return succeeds, wrong & progress.strict & ~succeeds


def _ghosts_after(move: Move, progress: Progress) -> tuple[Array, Array]:
    """The ghosts, and those that the agent faces.

    MiniGrid looks up where things are only after a `drop`, even a failed one.
    """
    left = _marks(move.ahead) & ~_marks(move.ahead_after) & progress.go_to & progress.unfinished
    if progress.ghosts.ndim == 0:
        return progress.ghosts, left
    # An action that takes a thing away leaves the agent facing its place.
    word, shift = _place(move.state, grid.translate(move.state.agent_pos, move.state.agent_dir))
    kept = jnp.where(move.action == Actions.drop, 0, ~np.uint32(0))
    word, new, kept = stored((word, left.astype(jnp.uint32) << shift, kept))
    here = np.arange(len(progress.ghosts), dtype=np.int32) == word
    ghosts = progress.ghosts & kept | jnp.where(here, new, 0)
    return ghosts, stored((ghosts.at[word].get(mode="fill", fill_value=0) >> shift).astype(jnp.uint8))


def _place(state: GridState, position: Array) -> tuple[Array, Array]:
    """The word of `ghosts` and the bit in it. Off the map, the word is out of bounds."""
    height, width = state.cells.shape
    row, col = position.astype(jnp.uint32)
    index = row * width + col
    word = jnp.where((row < height) & (col < width), index // _CELLS_IN_A_WORD, height * width)
    return word.astype(jnp.int32), index % _CELLS_IN_A_WORD * MAX_CLAUSES


def _marks(thing: Array) -> Array:
    return cells.marks_of(thing).astype(jnp.uint8)


def _if(condition: Array, clauses: ArrayLike) -> Array:
    return jnp.where(condition, clauses, np.uint8(0))


def _set_of(flags: ArrayLike) -> Array:
    found: Array = jnp.uint8(0)
    for clause, flag in enumerate(jnp.asarray(flags)):
        found |= flag.astype(jnp.uint8) << clause
    return found
