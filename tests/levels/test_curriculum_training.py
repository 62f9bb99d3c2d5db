"""`voxgym train --curriculum`."""

import csv
import dataclasses

import jax
import numpy as np
import pytest
from click.testing import CliRunner

import voxgym
from voxgym import EvoWorld
from voxgym.cli import main
from voxgym.core.tracing import pytree
from voxgym.envs.base import Environment
from voxgym.envs.gridworld.solver import solve
from voxgym.envs.spaces import Discrete
from voxgym.envs.state import Params, State
from voxgym.train import checkpoints, folder
from voxgym.train.defaults import default_config
from voxgym.train.trainer import Trainer

pytestmark = pytest.mark.xdist_group("curriculum")


def train(*arguments, status=0):
    result = CliRunner().invoke(main, ["train", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("MiniGrid-Fetch-5x5-N2-v0 --curriculum accel", "add a method edit_level(self, key, level, params)"),
        ("Walker-v0 --set curriculum=none,accel", "Walker cannot mutate its levels"),
        ("ScatteredWalls-v0 --curriculum plr --envs 4", "at least 8 copies"),
        ("ScatteredWalls-v0 --curriculum plr --set staleness=2", "staleness"),
    ],
)
def test_what_cannot_work_is_refused_before_training(arguments, cause, tmp_path):
    assert cause in train(*arguments.split(), "--out", tmp_path / "run", status=1)
    assert not (tmp_path / "run").exists()


def test_copies_with_worlds_of_their_own_are_refused():
    env, params = voxgym.make("GridWorld-v0", world=[EvoWorld.from_ascii(">G")] * 64, world_per_copy=True)
    with pytest.raises(ValueError, match="own bodies or worlds"):
        Trainer(env, params, default_config(env, params, curriculum="plr"), [0])


@pytree
class Paying(State):
    pay: jax.Array


class Lottery(Environment):
    """Pays a level's own amount, below 1, at each of two steps. An edit adds 1 to it."""

    def compile_world(self):
        return Params(max_steps_in_episode=2)

    def start(self, key, params):
        return Paying(np.int32(0), jax.random.uniform(key))

    def edit_level(self, key, level, params):
        return level.replace(pay=level.pay + 1)

    def advance(self, key, state, action, params):
        return state.replace(step_count=state.step_count + 1), state.pay, np.False_, {}

    def get_obs(self, state, params=None):
        return state.pay[None]

    def action_space(self, params=None):
        return Discrete(2)

    def observation_space(self, params=None):
        return voxgym.envs.spaces.Box(0, 1e3, (1,), np.float32)


def test_accel_learns_from_replays_alone_and_keeps_the_best_mutants():
    env, params = Lottery(), Lottery().default_params
    # With no learning every value is 0, so MaxMC is the return of an episode.
    settings = {"num_envs": 16, "minibatches": 1, "horizon": 4, "hidden": 2, "learning_rate": 0, "edits": 1}
    settings |= {"buffer_size": 20, "temperature": 0.01, "staleness": 0, "level_score": "max_mc"}
    config = default_config(env, params, curriculum="accel", **settings)
    trainer = Trainer(env, params, [dataclasses.replace(config, mutation_share=x) for x in (0.0, 1.0)], [0])
    trainer.update()
    for _ in range(19):
        before, metrics = trainer.learner.curriculum.buffer, trainer.update()
        # Eight copies, on two devices, each replay the top level twice.
        assert metrics.episodes.tolist() == [16, 16]
        np.testing.assert_allclose(metrics.mean_return, before.scores.max(axis=1), rtol=1e-6)
    buffer, snapshots = trainer.learner.curriculum
    np.testing.assert_allclose(buffer.scores, 2 * buffer.levels.pay, rtol=1e-6)
    assert buffer.levels.pay.max(axis=1).astype(int).tolist() == [0, 19]
    assert buffer.levels.pay[0].min() > 0.75  # about the best 20 of 168
    assert {4, 8, 12, 16, 20} <= set(snapshots.update[0].tolist())


@pytest.mark.slow
def test_a_run_resumes_exactly_and_shows_its_levels(tmp_path, monkeypatch):
    task = [
        "ScatteredWalls-v0",
        "-o",
        "size=6",
        "-o",
        "max_steps=16",
        "-o",
        "agent_view_size=3",
        "-o",
        "doors=True",
    ]
    command = [*task, "--curriculum", "accel", "--seeds", 2, "--steps", 3 * 1024, "--set", "buffer_size=8"]
    train(*command, "--out", whole := tmp_path / "whole")

    def save_and_stop(self, save=folder.RunFolder.save, **trees):
        save(self, **trees)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(folder.RunFolder, "save", save_and_stop)
        train(*command, "--out", resumed := tmp_path / "resumed", status=1)
    assert checkpoints.load(resumed).updates == 1
    train(*command, "--out", resumed)
    first, second = (
        dict(checkpoints.load(run).arrays) | {"history/wall_time": 0} for run in (whole, resumed)
    )
    np.testing.assert_equal(first, second)
    assert not np.array_equal(*first["learner/curriculum/buffer/checksums"])

    result = CliRunner().invoke(main, ["eval", str(whole), "held-out/rooms", "--episodes", "16"])
    assert "held-out/rooms: 16 levels" in result.output
    assert (whole / "levels.png").read_bytes().startswith(b"\x89PNG")
    rows = list(csv.DictReader((whole / "levels.csv").read_text().splitlines()))
    assert [(int(row["steps"]), int(row["rank"])) for row in rows] == [
        (1024 * update, rank) for update in (1, 2, 3) for rank in range(1, 9)
    ]
    env, params = voxgym.make("GridWorld-v0", world=[whole / row["file"] for row in rows])
    for index, row in enumerate(rows):
        found = solve(
            env, env.sample_level(jax.random.key(0), params.replace(world_index=np.int32(index))), params
        )
        assert (found.status, len(found.actions)) == (row["status"], int(row["path_length"] or 0))
