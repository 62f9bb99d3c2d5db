from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxgym.designer.evogym_order import evogym_order
from voxgym.worlds import WorldError, WorldObject


def is_accepted(objects):
    taken = np.zeros((3, 4), bool)
    for obj in objects:
        (x, y), (right, top) = obj.positions.min(axis=0), obj.positions.max(axis=0) + 1
        if taken[x:right, y:top].any():
            return False
        taken[*obj.positions.T] = True
    return True


@settings(max_examples=200)
@given(st.lists(st.sampled_from([0, 0, 0, 1, 2, 3, 4]), min_size=12, max_size=12))
def test_an_order_is_found_whenever_there_is_one(owners):
    grid = np.reshape(owners, (4, 3))
    objects = [WorldObject.from_array(str(owner), grid == owner) for owner in sorted(set(owners) - {0})]
    if any(map(is_accepted, permutations(objects))):
        ordered = evogym_order(objects)
        assert is_accepted(ordered)
        assert sorted(ordered, key=lambda obj: obj.name) == objects
        assert evogym_order(ordered) == ordered
    else:
        with pytest.raises(WorldError, match="bounding boxes"):
            evogym_order(objects)
