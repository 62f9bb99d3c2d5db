"""The bounding box of each voxel."""

import functools
from typing import NamedTuple

from voxgym.softbody.arrays import AnyArray, greater, kernel, lesser, rows
from voxgym.softbody.layout import Layout

Pair = tuple[AnyArray, AnyArray]


class Boxes(NamedTuple):
    """Each field holds x and y, `[n, worlds]`."""

    low: Pair
    high: Pair


def voxel_boxes(layout: Layout, x: Pair) -> Boxes:
    return Boxes((_least(layout, x[0]), _least(layout, x[1])), (_most(layout, x[0]), _most(layout, x[1])))


@kernel
def _least(layout: Layout, values: AnyArray) -> AnyArray:
    return functools.reduce(lesser, [rows(values, slots) for slots in layout.corners])


@kernel
def _most(layout: Layout, values: AnyArray) -> AnyArray:
    return functools.reduce(greater, [rows(values, slots) for slots in layout.corners])
