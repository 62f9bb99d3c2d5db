"""Worlds such as users make, drawn at random at any size and saved as files."""

from pathlib import Path

import numpy as np

from voxgym import FIXED, H_ACT, RIGID, SOFT, EvoWorld


def large_map(side: int) -> EvoWorld:
    """A square of scattered walls and things, with the agent and the goal placed anew in each episode."""
    return _gridworld(side, np.random.default_rng(0))


def levels(count: int) -> list[EvoWorld]:
    rng = np.random.default_rng(0)
    return [_gridworld(9, rng) for _ in range(count)]


def terrain(width: int) -> EvoWorld:
    """Uneven fixed ground, with a loose 2 x 2 object on every ten cells of it."""
    heights = np.repeat(np.random.default_rng(0).integers(1, 3, width // 10), 10)
    world = EvoWorld()
    world.add_from_array("ground", FIXED * (heights >= np.array([[2], [1]])), x=0, y=0)
    world.add_from_array("robot", [[H_ACT]], x=1, y=int(heights[0]))
    for x in range(7, width, 10):
        world.add_from_array(f"box {x}", [[RIGID, SOFT], [SOFT, RIGID]], x=x, y=int(heights[x]))
    return world


def write(kind: str, size: int, folder: Path) -> Path | list[Path]:
    """Saves what one of the functions above makes."""
    made = {"large_map": large_map, "levels": levels, "terrain": terrain}[kind](size)
    paths = []
    for index, world in enumerate(made if isinstance(made, list) else [made]):
        paths.append(folder / f"{index}.json")
        world.to_json(paths[-1])
    return paths if isinstance(made, list) else paths[0]


def _gridworld(side: int, rng: np.random.Generator) -> EvoWorld:
    cells = rng.choice(list(".#LKOD"), (side, side), p=[0.8, 0.14, 0.01, 0.02, 0.02, 0.01])
    cells[0, 0], cells[-1, -1] = "A", "G"
    anywhere = (0, 0, side - 1, side - 1)
    legend = {
        "A": {"kind": "agent", "direction": "random", "region": anywhere},
        "G": {"kind": "goal", "region": anywhere},
    }
    return EvoWorld.from_ascii("\n".join(map("".join, cells)), legend)
