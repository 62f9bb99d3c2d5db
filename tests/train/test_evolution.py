import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from training_helpers import FIXTURES, files_in, interrupt, run

import voxgym
from voxgym import H_ACT, V_ACT, EvoWorld
from voxgym.softbody import has_actuator, is_connected
from voxgym.train import checkpoints, evolve
from voxgym.train.genetics import Population, first_population, next_population

TASK = "Walker-v0 -o max_steps=60"
EVOLVE = f"evolve {TASK} --population 15 --generations 5 --shape 2 2 --out"

pytestmark = pytest.mark.xdist_group("evolution")


def last_number(line):
    return float(line.split()[-1])


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 4))
def test_offspring_are_valid_and_the_best_survives(seed, rows, cols):
    rng = np.random.default_rng(seed)
    parents, returns = first_population(rng, 9, (rows, cols)), rng.random(9)
    children = next_population(rng, parents, returns)
    assert all(is_connected(body) and has_actuator(body) for body in children.bodies)
    np.testing.assert_equal(children.take(0), parents.take(returns.argmax()))
    own_phases = children.phases[3][np.isin(children.bodies[3], (H_ACT, V_ACT))]
    np.testing.assert_equal(children.gaits(rows * cols).phases[3, : len(own_phases)], own_phases)


def test_every_robot_starts_where_its_file_puts_it():
    rng = np.random.default_rng(0)
    parents = first_population(rng, 40, (2, 2))
    for body in (*parents.bodies, *next_population(rng, parents, rng.random(40)).bodies):
        world = EvoWorld()
        world.add_from_array("robot", body, 0, 0)
        assert world.objects["robot"].get_pos() == (0, 0)


def test_a_robot_keeps_its_gait_when_it_moves_to_the_corner():
    bodies = np.array([[[0, 3, 4], [0, 0, 4], [0, 0, 0]]])
    moved = Population(bodies, np.arange(9.0).reshape(1, 3, 3), np.ones(1)).in_corners()
    assert moved.bodies.tolist() == [[[0, 0, 0], [3, 4, 0], [0, 4, 0]]]
    assert moved.gaits(3).phases.tolist() == [[1, 2, 5]]


@pytest.mark.slow
def test_evolution_improves_resumes_and_saves_a_robot_that_replays(tmp_path, monkeypatch):
    evolve._returns.clear_cache()
    score = last_number(run(f"{EVOLVE} {tmp_path}/whole")[-1])
    assert evolve._returns._cache_size() == 1
    returns = checkpoints.load(tmp_path / "whole").arrays["returns"]
    assert np.median(returns[-1]) > np.median(returns[0])
    assert score == pytest.approx(returns[-1].max(), rel=0.1)
    assert has_actuator(EvoWorld.from_json(tmp_path / "whole/robot.json").objects["robot"].types)
    replay = run(f"rollout {TASK} -o body={tmp_path}/whole/robot.json --policy {tmp_path}/whole --envs 1")
    assert last_number(replay[2]) == pytest.approx(score, rel=0.1)

    (tmp_path / "whole/robot.json").write_text("edited")
    before = files_in(tmp_path / "whole")
    first, last = run(f"{EVOLVE} {tmp_path}/whole")
    assert "already finished" in first
    assert last_number(last) == score
    assert files_in(tmp_path / "whole") == before

    with monkeypatch.context() as patch:
        patch.setattr(evolve, "next_population", interrupt)
        run(f"{EVOLVE} {tmp_path}/cut", 1)
    run(f"{EVOLVE} {tmp_path}/cut")
    np.testing.assert_equal(checkpoints.load(tmp_path / "cut").arrays["returns"], returns)


def test_resuming_replaces_no_edited_robot(tmp_path):
    shutil.copytree(FIXTURES / "v1-evolve", tmp_path, dirs_exist_ok=True)
    edited = (tmp_path / "robot.json").read_text().replace("[4, 3, 4]", "[4, 3, 1]")
    (tmp_path / "robot.json").write_text(edited)
    assert "robot.json has been edited" in run(f"{EVOLVE} {tmp_path}", 1)[-1]
    assert (tmp_path / "robot.json").read_text() == edited


@pytest.mark.slow
def test_an_unfinished_run_of_format_version_1_resumes(tmp_path):
    shutil.copytree(FIXTURES / "v1-evolve", tmp_path, dirs_exist_ok=True)
    env, _ = voxgym.make("Walker-v0", body=tmp_path / "robot.json")
    gait, stored = checkpoints.load_policy(tmp_path, env), checkpoints.load(tmp_path).arrays["returns"]
    assert [*gait.phases, gait.period] == pytest.approx([-0.04471923, 0.7234395, 0.56527275, 23.870314])
    assert last_number(run(f"{EVOLVE} {tmp_path}")[-1]) > 0.16
    returns = checkpoints.load(tmp_path).arrays["returns"]
    assert len(returns) == 5
    np.testing.assert_equal(returns[:2], stored)
    # The best robot survives, and walks as far as it did.
    assert returns[2, 0] == pytest.approx(stored[1].max(), rel=0.02)


def test_a_finished_run_of_format_version_1_is_left_alone(tmp_path):
    shutil.copytree(FIXTURES / "v1-evolve-finished", tmp_path, dirs_exist_ok=True)
    before = files_in(tmp_path)
    *_, message, last = run(f"{EVOLVE} {tmp_path}")
    assert "already finished" in message
    assert last_number(last) == pytest.approx(0.1857, rel=0.02)
    assert files_in(tmp_path) == before


def test_a_gridworld_is_refused():
    assert "needs a voxel task" in run("evolve MiniGrid-Empty-5x5-v0", 1)[0]
