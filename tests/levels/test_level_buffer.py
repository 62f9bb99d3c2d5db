"""The buffer and the scores, against small cases that are worked out from their definitions."""

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxgym import levels
from voxgym.levels import LevelBuffer, buffer

NONE = -np.inf
_add = jax.jit(LevelBuffer.add)


def add(held, entries, temperature=1.0, staleness=0.0):
    """Here a level is a number. Entries are `(level, score[, best return])`, padded to share a program."""
    rows = [(*entry, 0)[:3] for entry in entries] + [(0, NONE, 0)] * (3 - len(entries))
    names, scores, best = np.array(rows, np.float32).T
    return _add(held, names.astype(np.int32), scores, best, temperature, staleness)


def filled(*batches):
    held = LevelBuffer.empty(np.int32(0), 4)
    for batch in batches:
        held = add(held, batch)
    return jax.device_get(held)


def content(held):
    return dict(zip(held.levels[: held.size].tolist(), held.scores.tolist(), strict=False))


def test_replay_odds_mix_rank_and_staleness():
    held = filled([(10, 0.5)], [(11, 2.0)], [(12, 1.0)])
    odds = jax.jit(held.odds)
    # The ranks are 3, 1, 2, and the levels were played 2, 1 and 0 batches ago.
    by_rank, squared, by_age = (
        np.array([2, 6, 3, 0]) / 11,
        np.array([4, 36, 9, 0]) / 49,
        np.array([2, 1, 0, 0]) / 3,
    )
    np.testing.assert_allclose(odds(1.0, 0.0), by_rank, rtol=1e-6)
    np.testing.assert_allclose(odds(0.5, 0.0), squared, rtol=1e-6)
    np.testing.assert_allclose(odds(1.0, 1.0), by_age, atol=1e-7)
    np.testing.assert_array_equal(held.odds(0.0, 0.0), [0, 1, 0, 0])
    np.testing.assert_allclose(odds(0.5, 0.3), 0.7 * squared + 0.3 * by_age, rtol=1e-6)

    drawn = jax.jit(lambda key: held.sample(key, 20_000, 0.5, 0.3))(jax.random.key(0))
    np.testing.assert_allclose(np.bincount(drawn)[10:] / 20_000, odds(0.5, 0.3)[:3], atol=0.01)


def test_levels_that_were_all_just_played_are_equally_stale():
    np.testing.assert_allclose(jax.jit(filled([(1, 1), (2, 2)]).odds)(1.0, 1.0), [0.5, 0.5, 0, 0])


def test_a_new_level_replaces_that_of_lowest_odds_if_it_scores_higher():
    full = filled([(1, 1.0)], [(2, 2.0), (3, 3.0)], [(4, 4.0)])
    assert content(add(full, [(5, 1.5)])) == {5: 1.5, 2: 2, 3: 3, 4: 4}
    assert content(add(full, [(5, 1.0)])) == content(full)
    # By staleness alone, level 4 has the lowest odds, so it is the one to beat.
    assert content(add(full, [(5, 3.5)], staleness=1.0)) == content(full)
    assert content(add(full, [(5, 4.5)], staleness=1.0)) == {1: 1, 2: 2, 3: 3, 5: 4.5}
    # In a batch, 7 meets level 1, 6 meets level 2, and 5 loses to level 3.
    assert content(add(full, [(5, 2.25), (6, 2.5), (7, 9)])) == {7: 9, 6: 2.5, 3: 3, 4: 4}


def test_a_repeated_level_has_one_slot_its_latest_score_and_its_best_return():
    held = filled([(1, 1.0, 0.75), (1, 2.0, 0.25), (2, 5.0)])
    assert content(held) == {1: 1.5, 2: 5}
    held = add(held, [(1, 0.5, 0.5), (2, np.nan), (3, NONE)])
    assert content(held) == {1: 0.5, 2: 5}
    assert jax.jit(held.best_return_of)(np.array([1, 3], np.int32)).tolist() == [0.75, NONE]
    assert held.last_played[:2].tolist() == [1, 2]


def test_levels_that_share_a_checksum_stay_apart(monkeypatch):
    monkeypatch.setattr(buffer, "checksum", lambda level: np.uint32(0) * level.astype(np.uint32))
    held = jax.jit(lambda held: held.add(np.arange(3), np.arange(3.0)))(LevelBuffer.empty(np.int32(0), 2))
    assert content(held) == {2: 2, 1: 1}


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(-5, 5)), max_size=12, unique_by=lambda row: row[1]))
def test_one_at_a_time_it_keeps_what_a_plain_dict_would(entries):
    expected = {}
    for name, score in entries:
        worst = min(expected, key=expected.get, default=None)
        if name in expected or len(expected) < 4:
            expected[name] = score
        elif score > expected[worst]:
            del expected[worst]
            expected[name] = score
    assert content(filled(*([entry] for entry in entries))) == expected


def test_both_scores_count_whole_episodes_alone():
    # Copy 0 has episodes of 2 and 1 steps, and begins a third. Copy 1 finishes none.
    ended = np.array([[0, 1, 1, 0], [0, 0, 0, 0]], bool).T
    rewards = np.array([[0.25, 0.5, 0.5, 9], [1, 1, 1, 1]]).T
    values = np.array([[0.25, 0.5, 0.0, 9], [0, 0, 0, 0]]).T
    advantages = np.array([[0.5, -1, 0.25, 9], [1, 1, 1, 1]]).T
    assert jax.jit(levels.best_return)(rewards, ended).tolist() == [0.75, NONE]
    max_mc = jax.jit(levels.max_monte_carlo)(values, ended, np.ones(2))
    assert max_mc.tolist() == pytest.approx([(0.75 + 0.5 + 1) / 3, NONE])
    loss = jax.jit(levels.positive_value_loss)(advantages, ended)
    assert loss.tolist() == pytest.approx([(0.5 + 0 + 0.25) / 3, NONE])
