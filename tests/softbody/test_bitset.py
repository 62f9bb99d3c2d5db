import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from voxgym.core.bitset import BitSet
from voxgym.core.platforms import Schedule, use_schedule


@jax.jit(static_argnums=1)
def list_bits(words, fan):
    found = BitSet.of_words(words, fan)
    return found.size, *found.find(np.arange(32 * words.size, dtype=np.int32))


@pytest.mark.parametrize(("schedule", "fan"), [(Schedule.CPU, 8), (Schedule.ACCELERATOR, 16)])
@given(words=arrays(np.uint32, (25, 37), fill=st.just(0)))
def test_every_set_bit_is_listed_once_column_by_column(words, schedule, fan):
    with use_schedule(schedule):
        size, places, bits = jax.device_get(list_bits(words, fan))
    columns, rows, expected = np.nonzero(words.T[..., None] >> np.arange(32) & 1)
    assert np.array_equal(places[:size], 37 * rows + columns)
    assert np.array_equal(bits[:size], expected)
