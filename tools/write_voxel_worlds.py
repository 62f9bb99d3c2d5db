"""Writes the voxel tasks' world files from their geometry: `python tools/write_voxel_worlds.py`.

`2x3@4,1` is a rectangle 2 voxels wide and 3 high whose bottom left cell is (4, 1). A leading `s` makes it
soft, `r` rigid, and `h` or `v` an actuator; otherwise it is fixed. Adjacent cells of an object are linked.
"""

import re
from pathlib import Path

import numpy as np

from voxgym import FIXED, H_ACT, RIGID, SOFT, V_ACT, EvoWorld

FOLDER = Path(__file__).resolve().parent.parent / "voxgym" / "worlds"
KINDS = {"": FIXED, "s": SOFT, "r": RIGID, "h": H_ACT, "v": V_ACT}


def numbered(name: str, parts: str, first: int = 1) -> dict[str, str]:
    return {f"{name}{number}": part for number, part in enumerate(parts.split(), first)}


def blocks(y: int, sizes_by_x: dict[int, int]) -> str:
    return " ".join(f"r{size}x{size}@{x},{y}" for x, size in sizes_by_x.items())


PIT_BLOCKS = (
    blocks(1, {20: 3, 24: 3, 27: 2, 31: 3, 34: 3, 38: 2, 41: 3, 45: 3}),
    blocks(4, {21: 3, 24: 2, 26: 1, 29: 2, 31: 3, 34: 2, 36: 2, 40: 3, 43: 2, 46: 3}),
    blocks(7, dict.fromkeys(range(20, 45, 3), 2)),
)

WORLDS = {
    "track": {"ground": "100x1@0,0"},
    "short-track": {"ground": "70x1@0,0"},
    "bridge": {
        "ground": "60x1@0,0 1x4@0,1 1x4@5,1 1x4@10,1 1x4@18,1 1x4@29,1 1x4@46,1 2x4@58,1 "
        "s4x2@1,3 s4x2@6,3 s7x2@11,3 s10x2@19,3 s16x2@30,3 s11x2@47,3"
    },
    "cave": {
        "terrain": "70x1@0,0 1x9@69,1 1x4@59,4 1x3@60,5 1x2@58,6 1x7@20,7 1x1@21,7 35x1@34,7 "
        "s14x1@21,6 s10x1@23,5 s6x1@25,4 s15x1@39,6 s10x1@42,5 s5x1@46,1"
    },
    "carry": {"ground": "100x1@0,0", "package": "s3x2@3,6"},
    "carry-to-table": {"ground": "24x1@0,3 4x1@23,2 34x1@26,1 2x3@48,2", "package": "r3x2@3,10"},
    "push-soft": {"ground": "100x1@0,0", "package": "s3x2@8,1"},
    "push-rigid": {"ground": "100x1@0,0", "package": "r3x2@8,1"},
    "throw": {
        "ground": "70x1@0,0 1x2@10,1 1x3@14,1 1x4@18,1 1x6@23,1 1x7@28,1 1x9@39,1 1x9@69,1",
        "package": "s3x2@3,7",
    },
    "catch": {"ground": "100x1@0,0", "package": "s3x2@21,41", **numbered("peg", "5x1@17,39 5x1@19,25")},
    "topple-beam": {"ground": "70x1@0,0", "beam": "r10x2@29,5", **numbered("peg", "5x1@27,4 5x1@36,4")},
    "slide-beam": {
        "ground": "70x1@0,0",
        "beam": "r10x2@22,5",
        **numbered("peg", "5x1@20,4 3x1@29,4 3x1@35,4 3x1@41,4 3x1@49,4"),
    },
    "lift": {"ground": "5x1@3,0 1x2@3,1 1x2@7,1 3x1@0,2 3x1@8,2 1x2@0,3 1x2@10,3", "package": "r1x2@5,1"},
    "pipe": {"pipe": "7x1@0,0 1x88@0,1 1x88@6,1 7x1@0,89"},
    "soft-pipe": {
        "pipe": "7x1@0,0 1x68@0,1 1x68@6,1 7x1@0,69 "
        "s1x2@0,11 s1x2@0,21 s1x2@0,27 s1x2@0,31 s1x1@0,35 s1x3@0,39 s1x2@0,45 s1x3@0,51 s1x5@0,60 "
        "s1x1@6,8 s1x3@6,15 s1x2@6,23 s1x2@6,28 s1x3@6,35 s1x2@6,45 s1x3@6,51 s1x4@6,56"
    },
    "bent-pipe": {
        "pipe": "7x1@0,0 1x24@0,0 1x8@1,23 1x5@2,30 1x4@3,34 1x2@4,37 1x2@5,38 1x2@6,39 1x2@7,40 18x1@8,41 "
        "1x19@6,1 1x9@7,19 1x6@8,27 1x2@9,32 1x2@10,33 1x2@11,34 15x1@12,35 1x6@26,36"
    },
    "stairs-up": {
        "ground": "21x1@0,0 10x1@20,1 8x1@29,2 7x1@36,3 6x1@42,4 5x1@47,5 5x1@51,6 7x1@55,7 9x1@61,8"
    },
    "stairs-down": {
        "ground": "21x1@0,9 9x1@20,8 8x1@28,7 7x1@35,6 7x1@41,5 6x1@47,4 6x1@52,3 5x1@57,2 5x1@61,1 10x1@65,0"
    },
    "bumps": {
        "ground": "80x1@0,0 1x1@22,1 1x1@28,1 2x1@33,1 1x1@39,1 2x1@42,1 1x1@45,1 1x1@47,1 2x1@50,1 4x1@54,1 "
        "2x1@59,1 4x1@62,1 2x1@67,1 1x1@72,1 1x1@55,2 1x1@60,2 1x1@64,2"
    },
    "rubble": {
        "ground": "60x1@0,0 16x1@0,1 43x1@17,1 8x1@0,2 1x1@9,2 2x1@12,2 3x1@17,2 4x1@21,2 1x1@26,2 2x1@28,2 "
        "3x1@31,2 6x1@35,2 9x1@42,2 3x1@53,2 3x1@57,2 1x1@2,3 1x1@4,3 1x1@18,3 1x1@23,3 2x1@32,3 1x1@36,3 "
        "3x1@38,3 3x1@43,3 1x1@47,3 1x1@49,3 1x1@54,3 2x7@58,3 1x1@44,4"
    },
    "hurdles": {"ground": "70x1@0,0 1x1@12,1 1x2@20,1 1x1@28,1 2x2@36,1 1x1@45,1 1x2@52,1 1x2@58,1 1x5@69,1"},
    "platforms": numbered(
        "platform_", "20x1@0,5 10x1@21,7 10x1@33,8 10x1@46,6 10x1@57,5 10x1@70,6 10x1@81,3"
    ),
    "gaps": numbered("platform_", "20x1@0,5 10x1@25,5 10x1@40,5 10x1@55,5 10x1@70,5"),
    "block-pit": {
        "ground": "19x1@0,8 1x8@19,1 31x1@19,0 1x6@49,1 10x1@50,6",
        **numbered("block_", " ".join(PIT_BLOCKS), first=0),
    },
    "tub": {"ground": "20x1@0,0 2x9@0,1 2x9@18,1"},
    "yard": {"ground": "60x1@0,0 1x7@0,1 1x7@59,1"},
    "pole": {"ground": "30x1@0,0 1x4@0,1 1x2@17,1 1x4@29,1"},
    "tall-pole": {"ground": "30x1@0,0 1x4@0,1 1x3@17,1 1x4@29,1"},
    "playground": {
        "ground": "40x1@0,0 1x3@0,1 6x1@20,1",
        "crate": "s2x2@9,1",
        "robot": "h4x1@2,2 v1x1@2,1 r1x1@5,1",
    },
}


def build(objects: dict[str, str]) -> EvoWorld:
    world = EvoWorld()
    for name, rectangles in objects.items():
        cells = np.zeros((128, 128), int)
        for kind, *numbers in re.findall(r"([a-z]?)(\d+)x(\d+)@(\d+),(\d+)", rectangles):
            width, height, x, y = map(int, numbers)
            cells[y : y + height, x : x + width] = KINDS[kind]
        world.add_from_array(name, cells[::-1], x=0, y=0)
    world.resize(*(np.max([obj.positions.max(axis=0) for obj in world.objects.values()], axis=0) + 1))
    return world


if __name__ == "__main__":
    for name, objects in WORLDS.items():
        build(objects).to_json(FOLDER / f"voxel-{name}.json")
