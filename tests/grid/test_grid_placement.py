import itertools

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from scipy.stats import chisquare

from voxgym import grid
from voxgym.core import draws
from voxgym.core.bitset import BitSet

# Consecutive seeds are the keys that are hardest on a weak hash.
KEYS = np.stack([np.zeros(200_000, np.uint32), np.arange(200_000, dtype=np.uint32)], axis=1)
ROOM = np.pad(np.zeros((3, 4), np.int32), 1, constant_values=-1)
FLOOR = {(row, col) for row in (1, 2, 3) for col in (1, 2, 3, 4)}
ROOMS = grid.RoomsGrid(np.array([[[0, 0], [0, 4]]]), (2, 3))


def assert_uniform(draw, outcomes):
    drawn = np.asarray(jax.jit(jax.vmap(draw))(KEYS)).reshape(len(KEYS), -1)
    codes = drawn.astype(np.int64) @ 1000 ** np.arange(drawn.shape[1])
    _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    assert set(map(tuple, drawn[firsts].tolist())) == set(outcomes)
    assert chisquare(counts).pvalue > 1e-4


@pytest.mark.parametrize(
    ("draw", "outcomes"),
    [
        (lambda key: grid.random_positions(key, 0 * ROOM), set(np.ndindex(ROOM.shape))),
        (lambda key: grid.random_positions(key, np.zeros((30, 31))), set(np.ndindex(30, 31))),
        (
            lambda key: grid.random_positions(key, ROOM, exclude=np.array([[1, 1], [3, 4]])),
            FLOOR - {(1, 1), (3, 4)},
        ),
        (lambda key: grid.random_positions(key, ROOM, 2), {a + b for a in FLOOR for b in FLOOR}),
        (
            lambda key: grid.random_distinct_positions(key, ROOM, 2),
            {a + b for a in FLOOR for b in FLOOR - {a}},
        ),
        (lambda key: grid.random_position_far_from(key, ROOM, (2, 2), exclude=(1, 4)), {(2, 4), (3, 4)}),
        (lambda key: grid.random_directions(key, 3), set(np.ndindex(4, 4, 4))),
        (lambda key: grid.random_colour(key, 2), set(np.ndindex(6, 6))),
        (lambda key: grid.room_grid_door_position(key, 4, 1, 0, grid.EAST), {(4, 3), (5, 3)}),
        (lambda key: grid.room_grid_door_position(key, 4, 1, 0, grid.NORTH), {(3, 1), (3, 2)}),
        (
            lambda key: ROOMS.position_in_room(0, 1, key=key),
            {(row, col) for row in (1, 2) for col in (5, 6, 7)},
        ),
        (lambda key: ROOMS.position_on_border(0, 1, 0, key=key), {(1, 4), (2, 4)}),
        (lambda key: ROOMS.position_on_border(0, 1, 3, key=key), {(3, 5), (3, 6), (3, 7)}),
        (lambda key: draws.random_ranks(key, 4), set(itertools.permutations(range(4)))),
        (
            lambda key: [draws.random_int(draws.subkey(key, i), 0, 5) for i in range(3)],
            set(np.ndindex(5, 5, 5)),
        ),
    ],
)
def test_every_legal_outcome_is_equally_likely(draw, outcomes):
    assert_uniform(lambda key: jax.numpy.asarray(draw(key)), outcomes)


def test_one_draw_keeps_its_axis():
    key = jax.random.key(0)
    assert (
        grid.random_positions(key, ROOM).shape == grid.random_distinct_positions(key, ROOM, 1).shape == (1, 2)
    )
    assert (grid.random_directions(key).shape, grid.random_directions(key).dtype) == ((1,), np.int32)
    assert (grid.random_colour(key).shape, grid.random_colour(key).dtype) == ((1,), np.uint8)


def test_with_no_legal_cell_the_result_is_nowhere():
    key = jax.random.PRNGKey(0)
    assert_array_equal(grid.random_positions(key, -np.ones((3, 3))), [[-1, -1]])
    assert_array_equal(grid.random_position_far_from(key, ROOM, (2, 2), min_distance=3), [-1, -1])
    positions = grid.random_distinct_positions(key, ROOM, 14).tolist()
    assert (set(map(tuple, positions[:12])), positions[12:]) == (FLOOR, [[-1, -1]] * 2)


@jax.jit
def members(flags):
    found = BitSet.of(flags)
    return found.size, found.nth(np.arange(flags.size))


@given(st.sampled_from([1, 70, 2100]).flatmap(lambda size: arrays(bool, size)))
def test_a_bit_set_lists_its_members(flags):
    size, indices = jax.device_get(members(flags))
    assert_array_equal(indices[:size], np.flatnonzero(flags))
