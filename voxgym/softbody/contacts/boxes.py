"""The bounding box of each voxel."""

import functools
from typing import NamedTuple

from voxgym.core.arrays import AnyArray, Vectors, greater, kernel, lesser, rows
from voxgym.softbody.layout import Layout


class Boxes(NamedTuple):
    """Each field holds x and y, `[n, worlds]`."""

    low: Vectors
    high: Vectors


def voxel_boxes(layout: Layout, x: Vectors) -> Boxes:
    return Boxes((_least(layout, x[0]), _least(layout, x[1])), (_most(layout, x[0]), _most(layout, x[1])))


@kernel
def _least(layout: Layout, values: AnyArray) -> AnyArray:
    return functools.reduce(lesser, [rows(values, slots) for slots in layout.corners])


@kernel
def _most(layout: Layout, values: AnyArray) -> AnyArray:
    return functools.reduce(greater, [rows(values, slots) for slots in layout.corners])
