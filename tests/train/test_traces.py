"""A stored trace is used again for the same program, and for no other."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from training_helpers import Treadmill

import voxgym
from voxgym.train import ppo, traces
from voxgym.train.trainer import Trainer, default_config


def doubled(folder, purpose="double", size=2):
    """Doubles an array through the store, and returns whether that took a trace."""
    calls, array = [], jnp.ones(size)

    def double(array):
        calls.append(array)
        return [2 * array]

    assert traces.traced_once(double, [array], purpose, folder)(array)[0].tolist() == [2] * size
    return bool(calls)


def test_only_the_same_purpose_shapes_settings_and_source_share_a_trace(tmp_path, monkeypatch):
    source = tmp_path / "package/train/traces.py"
    source.parent.mkdir(parents=True)
    source.write_text("as released")
    monkeypatch.setattr(traces, "_SOURCE_DIGEST", traces.source_digest(tmp_path / "package"))
    assert [doubled(tmp_path), doubled(tmp_path)] == [True, False]
    assert doubled(tmp_path, purpose="other")
    assert doubled(tmp_path, size=3)
    with jax.default_matmul_precision("bfloat16"):
        assert doubled(tmp_path)
    source.write_text("edited")
    monkeypatch.setattr(traces, "_SOURCE_DIGEST", traces.source_digest(tmp_path / "package"))
    assert doubled(tmp_path)


def test_a_damaged_trace_is_replaced_and_an_unwritable_folder_is_passed_over(tmp_path):
    doubled(tmp_path)
    (path,) = tmp_path.iterdir()
    content = path.read_bytes()
    path.write_bytes(content[:200] + bytes([content[200] ^ 1]) + content[201:])
    assert [doubled(tmp_path), doubled(tmp_path)] == [True, False]
    assert doubled(path / "inside a file")


def test_the_folder_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(traces, "MOST_TRACES", 2)
    for purpose in "abc":
        doubled(tmp_path, purpose)
    assert len(list(tmp_path.iterdir())) == 2


def test_configs_share_a_trace_only_if_they_differ_in_no_more_than_values(tmp_path, monkeypatch):
    purposes = []
    monkeypatch.setattr(
        Trainer, "_traced_once", lambda _, update, purpose, __: purposes.append(purpose) or update
    )
    env, params = voxgym.make("MiniGrid-Empty-5x5-v0")
    for changes in ({}, {"steps": 5, "learning_rate": 0.5}, {"epochs": 3}):
        Trainer(env, params, default_config(env, params, **changes), [0], tmp_path)
    assert purposes[0] == purposes[1] != purposes[2]


def test_a_users_own_task_is_never_stored(tmp_path):
    env = Treadmill()
    Trainer(env, env.default_params, default_config(env, env.default_params), [0], tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_another_seed_trains_from_the_trace_exactly_as_without_it(tmp_path, monkeypatch):
    env, params = voxgym.make("MiniGrid-Empty-5x5-v0")
    config = default_config(env, params, num_envs=32, horizon=4, hidden=4)
    Trainer(env, params, config, [0], tmp_path)
    plain = Trainer(env, params, config, [1])
    metrics = [plain.update() for _ in range(2)]
    monkeypatch.setattr(ppo, "_collect_step", None)
    stored = Trainer(env, params, config, [1], tmp_path)
    np.testing.assert_equal([stored.update() for _ in range(2)], metrics)
    jax.tree.map(np.testing.assert_array_equal, stored.learner, plain.learner)
    assert stored._update._cache_size() == 1
    with pytest.raises(TypeError, match="not callable"):
        Trainer(*voxgym.make("MiniGrid-Empty-5x5-v0", see_through_walls=False), config, [1], tmp_path)
