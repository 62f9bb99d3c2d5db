"""Instructions for a draft: single clauses, their combinations, and random ones from the whole grammar."""

from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from voxgym.core.bitset import nth_set_bit
from voxgym.core.platforms import stored
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.babyai.clauses import (
    DOOR_NOUN,
    GO_TO,
    MAX_CLAUSES,
    NO_VERB,
    OPEN,
    PICK_UP,
    PUT,
    Clauses,
    color_of,
    description,
    marks,
    noun_of,
    sides,
    traits,
)
from voxgym.envs.gridworld.babyai.draft import Draft
from voxgym.worlds import COLORS
from voxgym.worlds.instruction import LOCATIONS

ACTION_KINDS = {"goto": GO_TO, "pickup": PICK_UP, "open": OPEN, "putnext": PUT}
INSTR_KINDS = ("action", "and", "seq")

_TRIES_FOR_A_DESCRIPTION = 101
_COLOR_CHOICES = 1 + len(COLORS)


def clause(verb: ArrayLike, *descriptions: ArrayLike, strict: bool = False) -> Clauses:
    said = jnp.stack([jnp.asarray(one, jnp.int32).reshape(1) for one in descriptions], axis=1)
    return Clauses(jnp.full(1, verb, jnp.int32), said, jnp.zeros(1, bool), jnp.full(1, strict))


def then(first: Clauses, second: Clauses) -> Clauses:
    second = second._replace(is_later=~second.is_later)
    return Clauses(*(jnp.concatenate(pair) for pair in zip(first, second, strict=True)))


def most_clauses(instr_kinds: Sequence[str]) -> int:
    return MAX_CLAUSES if "seq" in instr_kinds else 2 if "and" in instr_kinds else 1


def random_verbs(
    draft: Draft, action_kinds: Sequence[str], instr_kinds: Sequence[str]
) -> tuple[Array, Array]:
    """The verbs of an action, of two joined by "and", or of a sequence of either, and which come later."""
    count = most_clauses(instr_kinds)
    verbs = draft.rand_elem(np.array([ACTION_KINDS[kind] for kind in action_kinds]), (count,))
    shape = draft.rand_elem(np.array([INSTR_KINDS.index(kind) for kind in instr_kinds]))
    is_pair, is_sequence = shape == INSTR_KINDS.index("and"), shape == INSTR_KINDS.index("seq")
    first_has_two, second_has_two, is_reversed = draft.rand_bool(np.full(3, 0.5))
    used = jnp.stack([True, is_pair | is_sequence & first_has_two, is_sequence, is_sequence & second_has_two])
    is_later = is_sequence & ((np.arange(count) >= 2) ^ is_reversed)
    return stored((jnp.where(used[:count], verbs, NO_VERB), is_later))


def describe_at_random(draft: Draft, clauses: Clauses, locations: bool, implicit_unlock: bool) -> Clauses:
    """Fills in descriptions that each match something, outside the locked room unless `implicit_unlock`.

    MiniGrid draws descriptions until one matches, and gives the level up after 101 misses. This lists those
    that match and draws one of them, after deciding with the same probability whether to give up.
    """
    options = _matching_descriptions(draft, locations, implicit_unlock)
    verbs, is_first = clauses.verbs[:, None], np.arange(clauses.descriptions.shape[1])[None] == 0
    lowest = jnp.where(verbs == OPEN, DOOR_NOUN, 1)
    highest = jnp.where(((verbs == PICK_UP) | (verbs == PUT)) & is_first, DOOR_NOUN - 1, DOOR_NOUN)
    allowed = ((1 << highest * _COLOR_CHOICES) - (1 << (lowest - 1) * _COLOR_CHOICES)).astype(jnp.uint32)

    # No location is as likely as the four locations together.
    weights = [len(LOCATIONS) if locations else 1] + [1] * (len(options) - 1)
    ends = [jnp.zeros(allowed.shape, jnp.int32)]
    for option, weight in zip(options, weights, strict=True):
        ends.append(ends[-1] + weight * lax.population_count(option & allowed).astype(jnp.int32))
    share = ends[-1] / (sum(weights) * lax.population_count(allowed).astype(jnp.float32))
    gives_up = draft.rand_bool(_power(1 - share, _TRIES_FOR_A_DESCRIPTION))
    draft.require(~(gives_up & clauses.is_used).any())

    rank = draft.rand_int(0, ends[-1])
    location, bits, own_rank = jnp.zeros_like(rank), options[0] & allowed, rank // weights[0]
    for number in range(1, len(options)):
        is_past = rank >= ends[number]
        location, bits = location + is_past, jnp.where(is_past, options[number] & allowed, bits)
        own_rank = jnp.where(is_past, rank - ends[number], own_rank)
    noun, color = jnp.divmod(nth_set_bit(*stored((bits, own_rank))), _COLOR_CHOICES)
    return clauses._replace(descriptions=stored(description(noun + 1, color, location)))


def require_work_for_each_put(draft: Draft, clauses: Clauses) -> None:
    """Rejects a `put` that is already done, or whose two descriptions match the same thing."""
    things = draft.objects + draft.doors
    found = stored(marks(clauses, traits(things.cells, _at_locations(draft, things.positions))))
    rows, cols = things.positions.T
    is_near = abs(rows[:, None] - rows[None]) + abs(cols[:, None] - cols[None]) <= 1
    clashes = jnp.where(is_near, found[:, None] >> MAX_CLAUSES & found[None], 0)
    draft.require(~stored(clashes.max(axis=0)).any())


def require_no_needed_key(draft: Draft, clauses: Clauses) -> None:
    """Rejects a description of keys by the colour of the locked door."""
    doors = draft.doors.cells
    color = jnp.where(cells.kind_of(doors) == cells.LOCKED_DOOR, color_of(doors), 0).max()
    needed = description(noun_of(cells.KEY), color) & ~description()
    draft.require((color == 0) | ~((clauses.descriptions & needed == needed) & clauses.is_used).any())


def _power(base: Array, exponent: int) -> Array:
    """By squaring, since `**` would keep a single env's reset from compiling to one kernel."""
    if exponent == 1:
        return base
    even = _power(base * base, exponent // 2)
    return even * base if exponent % 2 else even


def _at_locations(draft: Draft, positions: Array) -> list[Array]:
    in_room = draft.is_in_room(positions, draft.room_of(draft.agent_pos))
    return [
        side & in_room for side in sides(positions[:, 0], positions[:, 1], draft.agent_pos, draft.agent_dir)
    ]


def _matching_descriptions(draft: Draft, locations: bool, implicit_unlock: bool) -> Array:
    """For no location and then each one, a bit for each noun and choice of colour that matches something."""
    positions, things = draft.objects + draft.doors
    counts = noun_of(things) > 0
    if not implicit_unlock:
        counts &= ~draft.is_in_room(positions, draft.locked_room) | (jnp.asarray(draft.locked_room) < 0)
    first_bit = jnp.maximum(noun_of(things) - 1, 0) * _COLOR_CHOICES
    bits = jnp.where(counts, (1 | 1 << color_of(things)) << first_bit, 0).astype(jnp.uint32)
    by_location = [bits] + [bits * there for there in (_at_locations(draft, positions) if locations else ())]
    return stored(jnp.bitwise_or.reduce(jnp.stack(by_location), axis=1))
