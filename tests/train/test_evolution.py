import signal

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from voxgym import H_ACT, V_ACT, EvoWorld
from voxgym.cli import main
from voxgym.softbody import has_actuator, is_connected
from voxgym.train import checkpoints, evolve
from voxgym.train.genetics import first_population, next_population

TASK = "Walker-v0 -o max_steps=60"
EVOLVE = f"evolve {TASK} --population 15 --generations 5 --shape 2 2 --out"


def run(command):
    return CliRunner().invoke(main, command, catch_exceptions=False)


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


def test_evolution_improves_resumes_and_saves_a_robot_that_replays(tmp_path, monkeypatch):
    programs = evolve._returns._cache_size()
    score = float(run(f"{EVOLVE} {tmp_path}/whole").stdout.split()[-1])
    assert evolve._returns._cache_size() == programs + 1
    returns = checkpoints.load(tmp_path / "whole").arrays["returns"]
    assert np.median(returns[-1]) > np.median(returns[0])
    assert score == pytest.approx(returns[-1].max(), rel=0.1)
    assert has_actuator(EvoWorld.from_json(tmp_path / "whole/robot.json").objects["robot"].types)
    replay = run(
        f"rollout {TASK} -o body={tmp_path}/whole/robot.json --policy {tmp_path}/whole --envs 2"
    ).stdout
    assert float(replay.splitlines()[2].split()[-1]) == pytest.approx(score, rel=0.1)

    with monkeypatch.context() as patch:
        patch.setattr(evolve, "next_population", lambda *_: signal.raise_signal(signal.SIGINT))
        assert run(f"{EVOLVE} {tmp_path}/cut").exit_code == 1
    run(f"{EVOLVE} {tmp_path}/cut")
    np.testing.assert_equal(checkpoints.load(tmp_path / "cut").arrays["returns"], returns)


def test_a_gridworld_is_refused():
    assert "needs a voxel task" in run("evolve MiniGrid-Empty-5x5-v0").stderr
