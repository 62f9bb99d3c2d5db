"""Sharded runs. jax 0.11 crashes the process when an empty array enters `shard_map`."""

import jax
import numpy as np

from voxgym import parallel


def test_empty_arrays_pass_through_map_copies():
    def play(copy, shared):
        return copy["number"] + copy["none"].sum() + shared.sum(), copy["none"]

    batch = {"number": np.arange(4), "none": np.zeros((4, 0, 2), np.int32)}
    numbers, none = jax.jit(parallel.map_copies(play))(batch, np.zeros((0, 2), np.int32))
    assert numbers.tolist() == [0, 1, 2, 3]
    assert none.shape == (4, 0, 2)
