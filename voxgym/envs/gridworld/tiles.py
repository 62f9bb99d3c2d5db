"""The picture of each cell, equal to MiniGrid's byte for byte. All of this runs on the host, once."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.kinds import NO_KINDS, SHAPES, Kinds
from voxgym.grid.tiles import GRID_LINE_WIDTH

Region = NDArray[np.bool_]
Point = tuple[float, float]
Paint = tuple[Region, NDArray[np.float64]]

NUM_LOOKS = cells.TARGET
"""The mark on a target is the byte's top bit, and is never drawn."""

NO_AGENT = 4

_SUPERSAMPLING = 3
_HIGHLIGHT = 0.3
_RGB = np.array(
    [(255, 0, 0), (0, 255, 0), (0, 0, 255), (112, 39, 195), (255, 255, 0), (100, 100, 100)], float
)
_BLACK, _ORANGE = np.zeros(3), np.array([255.0, 128.0, 0.0])


class _Shapes:
    """Masks over the centres of a tile's samples, with x rightward and y downward, both from 0 to 1."""

    def __init__(self, samples: int) -> None:
        self.y, self.x = (np.indices((samples, samples)) + 0.5) / samples

    def rect(self, left: float, right: float, top: float, bottom: float) -> Region:
        return np.asarray((left <= self.x) & (self.x <= right) & (top <= self.y) & (self.y <= bottom))

    def inset(self, near: float, far: float) -> Region:
        return self.rect(near, far, near, far)

    def disc(self, x: float, y: float, radius: float) -> Region:
        return np.asarray((self.x - x) ** 2 + (self.y - y) ** 2 <= radius * radius)

    def stroke(self, start: Point, end: Point, radius: float) -> Region:
        # MiniGrid rounds corners to float32, which decides the samples that lie on an edge.
        first, last = np.array([start, end], np.float32)
        length = np.linalg.norm(last - first)
        heading, points = (last - first) / length, np.stack([self.x, self.y], axis=-1)
        nearest = first + np.clip((points - first) @ heading, 0, length)[..., None] * heading
        (left, right), (top, bottom) = sorted((start[0], end[0])), sorted((start[1], end[1]))
        bounds = self.rect(left - radius, right + radius, top - radius, bottom + radius)
        return np.asarray(bounds & (np.linalg.norm(points - nearest, axis=-1) <= radius))

    def arrow(self, direction: int) -> Region:
        angle, x, y = -0.5 * math.pi * direction, self.x - 0.5, self.y - 0.5
        cos, sin = math.cos(angle), math.sin(angle)
        corner, tip, other = np.array([(0.12, 0.19), (0.87, 0.5), (0.12, 0.81)], np.float32)
        back, side = other - corner, tip - corner
        points = np.stack([0.5 + x * cos - y * sin, 0.5 + y * cos + x * sin], axis=-1) - corner
        scale = 1 / ((back @ back) * (side @ side) - (back @ side) * (back @ side))
        along_back = ((side @ side) * (points @ back) - (back @ side) * (points @ side)) * scale
        along_side = ((back @ back) * (points @ side) - (back @ side) * (points @ back)) * scale
        return np.asarray((along_back >= 0) & (along_side >= 0) & (along_back + along_side < 1))


def _paints(shapes: _Shapes, kind: int, color: NDArray[np.float64]) -> list[Paint]:
    """What to paint for a kind of cell, from the bottom up."""
    whole, rect, inset, disc = shapes.inset(0, 1), shapes.rect, shapes.inset, shapes.disc
    match kind:
        case cells.WALL | cells.GOAL:
            return [(whole, color)]
        case cells.FLOOR:
            return [(inset(GRID_LINE_WIDTH, 1), color / 2)]
        case cells.LAVA:
            waves = np.zeros_like(whole)
            for wave in range(3):
                zigzag = [
                    (x, (0.3, 0.4)[i % 2] + 0.2 * wave) for i, x in enumerate((0.1, 0.3, 0.5, 0.7, 0.9))
                ]
                for start, end in pairwise(zigzag):
                    waves |= shapes.stroke(start, end, 0.03)
            return [(whole, _ORANGE), (waves, _BLACK)]
        case cells.OPEN_DOOR:
            return [(rect(0.88, 1, 0, 1), color), (rect(0.92, 0.96, 0.04, 0.96), _BLACK)]
        case cells.CLOSED_DOOR:
            frames = ~inset(0.04, 0.96) | inset(0.08, 0.92) & ~inset(0.12, 0.88)
            return [(whole, _BLACK), (frames | disc(0.75, 0.5, 0.08), color)]
        case cells.LOCKED_DOOR:
            return [(whole, color), (inset(0.06, 0.94) & ~rect(0.52, 0.75, 0.5, 0.56), 0.45 * color)]
        case cells.KEY:
            blade = rect(0.5, 0.63, 0.31, 0.88) | rect(0.38, 0.5, 0.59, 0.66) | rect(0.38, 0.5, 0.81, 0.88)
            return [(blade | disc(0.56, 0.28, 0.19), color), (disc(0.56, 0.28, 0.064), _BLACK)]
        case cells.BALL:
            return [(disc(0.5, 0.5, 0.31), color)]
        case cells.BOX:
            return [(inset(0.12, 0.88), color), (inset(0.18, 0.82) & ~rect(0.16, 0.84, 0.47, 0.53), _BLACK)]
    return []


def _looks(shapes: _Shapes, kinds: Kinds) -> Iterator[tuple[int, list[Paint]]]:
    """Each cell that has a picture, and what to paint for it."""
    for kind, color in product(range(cells.LOCKED_DOOR + 1), range(len(_RGB))):
        yield cells.cell(kind, color), _paints(shapes, kind, _RGB[color])
    for code, new in kinds.items():
        rgb = _RGB[cells.color_of(code)]
        if new.look in SHAPES:
            yield code, _paints(shapes, SHAPES[new.look], rgb)
        else:
            picture = np.array([[mark == "#" for mark in row] for row in new.look.split()])
            rows, cols = shapes.y * picture.shape[0], shapes.x * picture.shape[1]
            yield code, [(picture[rows.astype(int), cols.astype(int)], rgb)]


@cache
def tile_table(tile_size: int, kinds: Kinds = NO_KINDS) -> NDArray[np.uint8]:
    """`u8[highlighted, agent's direction or NO_AGENT, cell, y, x, 3]`."""
    shapes = _Shapes(tile_size * _SUPERSAMPLING)
    lines = (shapes.x <= GRID_LINE_WIDTH) | (shapes.y <= GRID_LINE_WIDTH)
    arrows = np.stack([*map(shapes.arrow, range(4)), np.zeros_like(lines)])
    highlighted = (np.arange(256) + _HIGHLIGHT * (255 - np.arange(256))).astype(np.uint8)
    table = np.zeros((2, len(arrows), NUM_LOOKS, tile_size, tile_size, 3), np.uint8)
    for code, paints in _looks(shapes, kinds):
        samples = np.zeros((len(arrows), *lines.shape, 3), np.uint8)
        for mask, rgb in [(lines, _RGB[cells.GREY]), *paints]:
            samples[:, mask] = rgb
        samples[arrows] = _RGB[cells.RED]
        blocks = np.stack([samples, highlighted[samples]])
        blocks = blocks.reshape(2, len(arrows), tile_size, _SUPERSAMPLING, tile_size, _SUPERSAMPLING, 3)
        # Two means and then truncation, since one mean over both axes rounds differently.
        table[:, :, code] = blocks.mean(axis=5).mean(axis=3)
    return table
