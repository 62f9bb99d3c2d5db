"""Worlds of different sizes and goals, padded to one shape so that they run in one program."""

import dataclasses
from collections.abc import Sequence
from dataclasses import field
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from voxgym.core.tracing import pytree
from voxgym.envs.gridworld.babyai.in_worlds import CompiledInstruction
from voxgym.envs.gridworld.cells import EMPTY, GREY_WALL
from voxgym.envs.gridworld.state import GridParams, GridState
from voxgym.envs.world_choice import WorldChoice, equal_odds
from voxgym.worlds import GRIDWORLD_GOALS
from voxgym.worlds.limits import MAX_STEPS
from voxgym.worlds.task import INSTRUCTION

MAX_SET_CELLS = 2**28

_PADDING = {
    "cells": GREY_WALL,
    "agent_pos": 0,
    "agent_dir": 0,
    "carrying": EMPTY,
    "scattered": EMPTY,
    "regions": 0,
    "mission": 0,
    "landmarks": 0,
}
# Every set has room for these, so that most sets of one size and count have the same shapes.
_USUAL_GOALS = ("reach", "pickup", "open", "go_to")
_USUAL_SCATTERED = 4


@pytree
class InstructedParams(GridParams):
    """One world of a set that has instructions."""

    instruction: CompiledInstruction


@pytree
class WorldSet(GridParams, WorldChoice):
    """Compiled worlds. Each array of `GridParams` gains a leading axis, one entry for each of N worlds."""

    goal_indices: NDArray[np.int32]  # [N], into `goals`
    goals: tuple[str, ...] = field(metadata={"static": True})
    instructions: CompiledInstruction | None = None  # with the leading axis, if `goals` allows them

    def world(self, index: Array) -> GridParams:
        whole = {field.name: getattr(self, field.name) for field in dataclasses.fields(GridParams)}
        whole.update({name: jnp.asarray(whole[name])[index] for name in _PADDING})
        if self.instructions is None:
            return GridParams(**whole)
        instruction = jax.tree.map(lambda rows: jnp.asarray(rows)[index], self.instructions)
        return InstructedParams(**whole, instruction=instruction)


@pytree
class WorldSetState(GridState):
    world_index: Array  # i32[], the world being played
    # Kept here, so that running episodes outlast a change of set.
    goal_index: Array  # i32[], into `WorldSet.goals`
    step_limit: Array  # i32[]


class Member(NamedTuple):
    params: GridParams
    goal: str
    instruction: CompiledInstruction | None = None


def stack(members: Sequence[Member], *, exact: bool, like: WorldSet | None = None) -> WorldSet:
    """Pads compiled worlds to one shape. Maps gain walls below and to the right, which no view can tell.

    Args:
        members: the worlds.
        exact: leave no spare room, as suits one world alone.
        like: take this set's shapes, and refuse worlds that do not fit in them.
    """
    goals = _goals(members, exact, like)
    has_marks = INSTRUCTION in goals
    worlds = [member.params if exact else member.params.with_full_boxes() for member in members]
    worlds = [world.with_marks() for world in worlds] if has_marks else worlds
    if len({world.see_through_walls for world in worlds}) > 1:
        raise ValueError("the worlds differ in task.see_through_walls; pass see_through_walls= to choose one")
    if like is not None and like.see_through_walls != worlds[0].see_through_walls:
        raise ValueError("the worlds differ from the env's in task.see_through_walls")
    arrays = {
        name: _stacked(name, [getattr(world, name) for world in worlds], exact, like) for name in _PADDING
    }
    random_colors = not exact or any(world.has_random_colors for world in worlds)
    if like is not None and random_colors and not like.has_random_colors:
        raise ValueError("the env was made with no random colours; make it from a list of worlds")
    capacity = len(arrays["cells"])
    limits = [world.max_steps_in_episode for world in worlds]
    return WorldSet(
        **arrays,
        max_steps_in_episode=max(limits),
        **equal_odds([MAX_STEPS] if exact else limits, capacity),
        goal_indices=np.resize(
            np.array([goals.index(member.goal) for member in members], np.int32), capacity
        ),
        goals=goals,
        see_through_walls=worlds[0].see_through_walls,
        has_random_colors=random_colors if like is None else like.has_random_colors,
        has_marks=has_marks,
        instructions=_instructions(members, arrays["cells"].shape) if has_marks else None,
    )


def _instructions(members: Sequence[Member], shape: tuple[int, ...]) -> CompiledInstruction:
    """The members' instructions, for maps stacked in this shape."""
    stacked = CompiledInstruction.blank(shape)
    for index, member in enumerate(members):
        for rows, array in zip(stacked, member.instruction or (), strict=False):
            rows[index, ...][tuple(map(slice, array.shape))] = array
    return stacked


def _goals(members: Sequence[Member], exact: bool, like: WorldSet | None) -> tuple[str, ...]:
    present = {member.goal for member in members}
    if "dodge" in present:
        counts = {len(member.params.landmarks) for member in members}
        if len(present) > 1 or len(counts | ({like.landmarks.shape[1]} if like else set())) > 1:
            raise ValueError("worlds whose goal is dodge go only with others that have as many obstacles")
    elif not exact:
        present.update(_USUAL_GOALS)
    if like is not None and not present <= set(like.goals):
        raise ValueError(
            f"the env was made for the goals {', '.join(like.goals)}, not {min(present - set(like.goals))}"
        )
    return like.goals if like else tuple(goal for goal in GRIDWORLD_GOALS if goal in present)


def _stacked(name: str, arrays: list[NDArray[Any]], exact: bool, like: WorldSet | None) -> NDArray[Any]:
    shape = (len(arrays), *np.max([array.shape for array in arrays], axis=0).astype(int).tolist())
    dtype = np.result_type(*{array.dtype for array in arrays})
    if not exact and name in ("scattered", "regions"):
        shape = (shape[0], max(shape[1], _USUAL_SCATTERED), *shape[2:])
    if like is not None:
        room = getattr(like, name)
        if np.any(np.greater(shape, room.shape)) or dtype.itemsize > room.dtype.itemsize:
            raise ValueError(
                f"the worlds need {name} of {dtype}{list(shape)}, and the env has room for {room.dtype}"
                f"{list(room.shape)}; make it from as many worlds, as large, as any set that it will play"
            )
        shape, dtype = room.shape, room.dtype
    if np.prod(shape) > MAX_SET_CELLS:
        raise ValueError(
            f"the padded set would have {np.prod(shape)} cells; at most {MAX_SET_CELLS} are accepted"
        )
    stacked = np.full(shape, _PADDING[name], dtype)
    for index, array in enumerate(arrays):
        stacked[index, ...][tuple(map(slice, array.shape))] = array
    return stacked
