"""Writes voxgym/levels/held-out/: `python tools/write_held_out_worlds.py`.

Published scores depend on these files, so add a new set instead of changing one.
"""

from collections.abc import Iterator
from itertools import cycle

import jax
import numpy as np
from numpy.typing import NDArray

import voxgym
from voxgym.envs.voxel.tasks.steps_and_gaps import GAP, HIGHEST, LOWEST
from voxgym.levels.shipped import FOLDER
from voxgym.worlds import EvoWorld

COUNT = 16
SIDES = ((0, 1), (1, 0), (0, -1), (-1, 0))

Map = NDArray[np.str_]
Place = tuple[int, int]


def maze(rng: np.random.Generator, number: int) -> Map:
    """A perfect maze, 9 to 15 cells wide. Even numbers have long passages, and odd ones many forks."""
    size = 9 + 2 * (number // 4)
    drawn, growing = np.full((size, size), "#"), [tuple(1 + 2 * rng.integers(size // 2, size=2))]
    drawn[growing[0]] = "."
    while growing:
        row, col = place = growing[rng.integers(len(growing)) if number % 2 else -1]
        if not (sides := [side for side in SIDES if _is_rock(drawn, row + 2 * side[0], col + 2 * side[1])]):
            growing.remove(place)
            continue
        down, across = sides[rng.integers(len(sides))]
        growing.append((row + 2 * down, col + 2 * across))
        drawn[row + down, col + across] = drawn[growing[-1]] = "."
    return _with_agent_and_goal(rng, drawn, _places(drawn))


def rooms(rng: np.random.Generator, number: int) -> Map:
    """Three to ten rooms, made by dividing the largest again and again with a wall that has one opening."""
    drawn, boxes = np.pad(np.full((13, 13), "."), 1, constant_values="#"), [(1, 1, 13, 13)]
    for _ in range(2 + number // 2):
        boxes.sort(key=lambda box: (box[2] - box[0] + 1) * (box[3] - box[1] + 1))
        top, left, bottom, right = boxes.pop()
        if is_wide := right - left > bottom - top:
            drawn, (top, left, bottom, right) = drawn.T, (left, top, right, bottom)
        # Walls lie on even lines and openings on odd ones, so no wall blocks an opening.
        wall = 2 * int(rng.integers((top + 1) // 2, (bottom + 1) // 2))
        drawn[wall, left : right + 1] = "#"
        drawn[wall, left + 2 * rng.integers((right - left) // 2 + 1)] = "."
        halves = [(top, left, wall - 1, right), (wall + 1, left, bottom, right)]
        if is_wide:
            drawn, halves = drawn.T, [(left, top, right, bottom) for top, left, bottom, right in halves]
        boxes += halves
    return _with_agent_and_goal(rng, drawn, _places(drawn))


def corridors(rng: np.random.Generator, number: int) -> Map:
    """A main corridor with 3 to 10 blind side corridors of uneven length. The goal ends one of them."""
    drawn, spine, ends = np.full((15, 15), "#"), int(rng.integers(5, 10)), []
    drawn[spine, 1:-1] = "."
    for branch in rng.permutation(14)[: 3 + number // 2]:
        col = 1 + 2 * (branch // 2)
        end = int(rng.integers(1, spine - 1) if branch % 2 else rng.integers(spine + 2, 14))
        drawn[min(end, spine) : max(end, spine) + 1, col] = "."
        ends.append((end, col))
    return np.rot90(_with_agent_and_goal(rng, drawn, ends), number)


def terrains(rng: np.random.Generator) -> Iterator[EvoWorld]:
    """Four each of stairs up, stairs down, gaps and a mixture, with their features ever closer together."""
    env, params = voxgym.make("StepsAndGaps-v0")
    level = env.sample_level(jax.random.key(0), params)
    for features in (["up"], ["down", "down", "up", "up"], ["gap"], ["gap", "up", "gap", "down"]):
        for number, spacing in enumerate((14, 11, 9, 7)):
            heights, column = np.array(level.heights), params.fixed_columns + int(rng.integers(1, 6))
            heights[params.fixed_columns :] = ground = heights[1]
            for feature in cycle(features):
                if column >= len(heights) - 3:
                    break
                if feature == "gap":
                    heights[column : column + 1 + (number + 1) // 2] = GAP
                else:
                    heights[column:] = ground = np.clip(
                        ground + (1 if feature == "up" else -1), LOWEST, HIGHEST
                    )
                column += spacing + int(rng.integers(-1, 2))
            yield env.to_world(level.replace(heights=heights), params)


def _is_rock(drawn: Map, row: int, col: int) -> bool:
    return 0 < row < len(drawn) - 1 and 0 < col < len(drawn) - 1 and drawn[row, col] == "#"


def _places(drawn: Map) -> list[Place]:
    return [(row, col) for row, col in np.argwhere(drawn == ".").tolist()]


def _with_agent_and_goal(rng: np.random.Generator, drawn: Map, goals: list[Place]) -> Map:
    """They are at least half the map's width apart, counting rows and columns."""
    pairs = [
        (start, goal)
        for start in _places(drawn)
        for goal in goals
        if np.abs(np.subtract(start, goal)).sum() > len(drawn) // 2
    ]
    start, goal = pairs[rng.integers(len(pairs))]
    drawn[start], drawn[goal] = rng.choice(list(">v<^")), "G"
    return drawn


def _as_world(drawn: Map) -> EvoWorld:
    task = {"goal": "reach", "max_steps": 250, "mission": "get to the green goal square"}
    return EvoWorld.from_ascii("\n".join(map("".join, drawn)), task=task)


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    sets = {
        name: [_as_world(draw(generator, number)) for number in range(COUNT)]
        for name, draw in (("mazes", maze), ("rooms", rooms), ("corridors", corridors))
    }
    for name, worlds in (sets | {"terrain": terrains(generator)}).items():
        (FOLDER / name).mkdir(parents=True, exist_ok=True)
        for number, world in enumerate(worlds):
            world.to_json(FOLDER / name / f"{name}-{number:02}.json")
