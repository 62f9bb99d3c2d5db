"""An instruction as arrays.

A description is the set of traits that it asks for, one from each of three groups. A thing has the "any"
trait of each group as well as its own, and it matches a description if it has every trait asked for.

    bits 0-4    any kind, key, ball, box, door
    bits 5-11   any colour, then the six colours
    bits 12-16  anywhere, left, right, in front, behind
"""

from typing import Any, NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from voxgym import grid
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.cells import CLOSED_DOOR, EMPTY, KEY, LOCKED_DOOR, OPEN_DOOR
from voxgym.worlds import COLORS
from voxgym.worlds.instruction import LOCATIONS, NOUNS, VERBS, Description, Instruction

MAX_CLAUSES = 4

NO_VERB, GO_TO, PICK_UP, OPEN, PUT = range(1 + len(VERBS))
ANY = 0
"""In place of a noun, a colour or a location, which otherwise count from 1."""

DOOR_NOUN = NOUNS.index("door")

_FIRST_COLOR = len(NOUNS)
_FIRST_LOCATION = _FIRST_COLOR + 1 + len(COLORS)


class Clauses(NamedTuple):
    """The clauses in the order in which they are said. Any but the first may be unused, with `NO_VERB`."""

    verbs: Array  # i32[n], with n at most 4
    descriptions: Array  # i32[n, 2], of the thing and of what to put it next to; [n, 1] if nothing is put
    is_later: Array  # bool[n], whether the clause counts only once the other group is done
    is_strict: Array  # bool[n], whether a wrong toggle or pickup loses

    @classmethod
    def of(cls, instruction: Instruction, is_strict: ArrayLike = False) -> Self:
        """Four clauses as NumPy arrays. `is_strict` is one flag, or one for each clause said."""
        said = instruction.clauses
        strict = np.broadcast_to(np.asarray(is_strict, bool), len(said))
        columns = (
            np.int32([1 + VERBS.index(clause.verb) for clause in said]),
            np.int32([(_encode(clause.thing), _encode(clause.next_to or clause.thing)) for clause in said]),
            np.array(instruction.is_later),
            strict,
        )
        rows = np.minimum(np.arange(MAX_CLAUSES), len(said) - 1)
        verbs, *rest = (np.asarray(column)[rows] for column in columns)
        arrays: list[Any] = [verbs * (np.arange(MAX_CLAUSES) < len(said)), *rest]
        return cls(*arrays)

    @property
    def is_used(self) -> Array:
        """A flag for each of `descriptions`."""
        verbs = jnp.asarray(self.verbs)
        return jnp.stack([verbs != NO_VERB, verbs == PUT][: self.descriptions.shape[1]], axis=1)


def description(noun: Any = ANY, color: Any = ANY, location: Any = ANY) -> Any:
    """Takes Python integers and arrays alike."""
    return 1 << noun | 1 << _FIRST_COLOR + color | 1 << _FIRST_LOCATION + location


def parts(descriptions: Array) -> tuple[Array, Array, Array]:
    """The nouns, colours and locations."""
    noun, color, location = (
        lax.population_count((bits & -bits) - 1)
        for bits in (descriptions, descriptions >> _FIRST_COLOR, descriptions >> _FIRST_LOCATION)
    )
    return noun, color, location


def noun_of(things: ArrayLike) -> Array:
    """`ANY` for a cell that no noun names, such as a wall."""
    things = jnp.asarray(things, jnp.int32)
    is_door = cells.is_any(things, OPEN_DOOR, CLOSED_DOOR, LOCKED_DOOR)
    return jnp.where(cells.is_carriable(things), cells.kind_of(things) - KEY + 1, is_door * DOOR_NOUN)


def color_of(things: ArrayLike) -> Array:
    return cells.color_of(jnp.asarray(things, jnp.int32)) + 1


def named(things: ArrayLike) -> Array:
    """The description of each cell by its colour and its kind."""
    described: Array = description(noun_of(things), color_of(things))
    return described


def sides(rows: ArrayLike, cols: ArrayLike, agent_pos: Array, agent_dir: ArrayLike) -> list[Array]:
    """Whether each place is at each of `LOCATIONS`. They are half-planes, so a place can be at two."""
    down, east = rows - agent_pos[0], cols - agent_pos[1]
    step_down, step_east = grid.translate(np.zeros(2, np.int32), agent_dir)
    ahead, right = down * step_down + east * step_east, down * step_east - east * step_down
    return [right < 0, right > 0, ahead > 0, ahead < 0]


def traits(things: Array, at_locations: list[Array]) -> Array:
    """Each cell's traits. An empty one has none."""
    found: Array = description() | named(things)
    for location, is_there in enumerate(at_locations, start=1):
        found |= is_there.astype(jnp.int32) << _FIRST_LOCATION + location
    return jnp.where(things == EMPTY, 0, found)


def mark(clause: int, role: int) -> int:
    """The bit that the things matching `descriptions[clause, role]` bear."""
    return 1 << clause + MAX_CLAUSES * role


def marks(clauses: Clauses, their_traits: Array) -> Array:
    """For each thing, the marks of all the descriptions that it matches."""
    wanted = jnp.where(clauses.is_used, clauses.descriptions, -1)
    found = jnp.zeros_like(their_traits)
    for clause, role in np.ndindex(wanted.shape):
        found |= jnp.where(wanted[clause, role] & ~their_traits == 0, mark(clause, role), 0)
    return found


def _encode(said: Description) -> int:
    color, location = (None, *COLORS).index(said.color), (None, *LOCATIONS).index(said.location)
    return int(description(NOUNS.index(said.noun), color, location))
