"""`voxgym eval`: which task it plays, how it counts levels, and where a checkpoint fits."""

import csv
import dataclasses
import json
import os
import subprocess
import sys
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from training_helpers import FIXTURES, run

import voxgym
from voxgym import EvoWorld
from voxgym.commands.eval import _write_table
from voxgym.commands.run_tasks import NamedTask, tasks_for
from voxgym.core.tracing import pytree
from voxgym.envs.gridworld.missions import encode_mission
from voxgym.envs.gridworld.rules import Rules, Verdict
from voxgym.envs.gridworld.tasks.empty import Empty
from voxgym.evaluation import Scores, level_count, mean_of, score, success_rate
from voxgym.softbody import Physics
from voxgym.train import checkpoints
from voxgym.train.compatibility import check_fit
from voxgym.train.identity import fingerprint
from voxgym.train.saved_task import SavedTask, describe_task
from voxgym.worlds.shipped import shipped_world

EMPTY = "MiniGrid-Empty-Random-5x5-v0"
TRAINED = FIXTURES / "checkpoint-v1.npz"  # It wins on EMPTY.
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def as_if_trained_on(env, params):
    """The fixture's agent, in a checkpoint that names this task."""
    old = checkpoints.load(TRAINED)
    about = {"id": env.name, "env": fingerprint(env, params), "task": describe_task(env, params)}
    checkpoints.save("run.npz", old.run | about, **old.arrays)
    return checkpoints.load("run.npz")


def number(line):
    return float(line.split(": ")[1].split()[0])


def test_a_run_is_scored_on_its_own_worlds_with_its_own_keywords_and_each_counts_equally():
    Path("=levels").mkdir()
    # Ten short wins would fit in the time of one loss.
    for name, drawing in {"2": ">.G", "10": ">#G", "1": "v\n.\nG"}.items():
        EvoWorld.from_ascii(drawing).to_json(f"=levels/{name}.json")
    as_if_trained_on(*voxgym.make("GridWorld-v0", world="=levels", max_steps=40))
    Path("=levels").rename("moved")

    lines = run("eval run.npz --episodes 10 --greedy --csv levels.csv")
    assert lines[1] == "GridWorld-v0: 3 levels x 4 episodes, greedy actions"
    assert lines[-2].startswith("success rate: 0.6667 (95% CI 0.2077 to 0.9385)")
    assert lines[-1].startswith("mean return: 0.6367")
    rows = list(csv.DictReader(Path("levels.csv").read_text().splitlines()))
    assert [row["level"] for row in rows] == [f"'=levels/{name}.json" for name in (1, 2, 10)]
    assert [(row["success_rate"], row["mean_length"]) for row in rows] == [
        ("1", "2"),
        ("1", "2"),
        ("0", "40"),
    ]
    assert run("eval run.npz moved -o max_steps=40 --episodes 10 --greedy")[-2:] == lines[-2:]


def test_the_table_replaces_only_a_table_of_its_own():
    for name, text in {"scores.csv": "seed,score\n0,1\n", "level.txt": "\n>G"}.items():
        Path(name).write_text(text)
        assert "replaces only its own tables" in run(f"eval {TRAINED} {EMPTY} --csv {name}", 1)[0]
        assert Path(name).read_text() == text
    Path("own.csv").write_bytes(b"\xef\xbb\xbftarget,level,episodes,success_rate,mean_return,mean_length\r\n")
    assert "does not fit" in run(f"eval {TRAINED} {EMPTY} -o image_only=true --csv own.csv", 1)[0]


def test_no_name_in_the_table_starts_a_formula():
    names = {" =a": "' =a", "a;@b": "a;'@b", "\n+a": "'\n'+a", "a-b=c": "a-b=c"}
    task = NamedTask("-", None, None, list(names))
    _write_table("a.csv", [(task, Scores(*np.ones((3, 1, len(names), 1))))])
    with Path("a.csv").open() as file:
        assert [row[:2] for row in csv.reader(file)][1:] == [["'-", text] for text in names.values()]


def test_a_held_out_level_is_named_as_its_set_was():
    (task,) = tasks_for(SavedTask(EMPTY, {}), ["held-out/mazes"], {}, None)
    assert Path(task.level_names[0]) == Path("held-out/mazes/mazes-00.json")


def test_a_voxel_world_alone_is_one_level():
    shipped_world("voxel-playground").to_json("a.json")
    saved = SavedTask("Walker-v0", {})
    (task,) = tasks_for(saved, ["a.json"], {}, None)
    assert (level_count(task.env, task.params), task.level_names) == (1, ["a.json"])
    (task,) = tasks_for(saved, ["a.json"], {"body": [[[3, 4]], [[4, 3]]]}, None)
    assert (level_count(task.env, task.params), task.level_names) == (2, ())


def test_a_file_is_not_taken_for_another_module_of_its_name(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("random.py").touch()
    assert "another module is already named random" in run(f"eval {TRAINED} random.py:{EMPTY}", 1)[0]


@pytest.mark.slow
def test_each_seed_of_a_run_is_scored_on_minigrids_own_levels():
    lines = run(f"eval {FIXTURES}/v2-two-seeds --minigrid-seeds 5:25 --episodes 1 --csv seeds.csv")
    assert [line.split(":")[0] for line in lines[2:5]] == ["seed 0", "seed 1", "over seeds"]
    rates = [float(line.split()[4].rstrip(",")) for line in lines[2:4]]
    assert number(lines[-2]) == pytest.approx(np.mean(rates), abs=1e-4)
    rows = list(csv.DictReader(Path("seeds.csv").read_text().splitlines()))
    assert [row["level"] for row in rows] == [f"seed {seed}" for seed in range(5, 25)]
    assert max(float(row["mean_length"]) for row in rows) <= 12  # The run's own `max_steps`.


def test_a_named_target_takes_only_the_runs_way_of_observing():
    saved = SavedTask(EMPTY, {"agent_view_size": 5, "size": 9, "max_steps": 3})
    EvoWorld.from_ascii(">G").to_json("a.json")
    EvoWorld.from_ascii(">G", task={"see_through_walls": True}).to_json("b.json")
    tasks = list(tasks_for(saved, ["MiniGrid-DoorKey-8x8-v0", "a.json", "b.json"], {}, None))
    assert [(task.env.agent_view_size, task.env.max_steps) for task in tasks] == [(5, None)] * 3
    assert [list(task.level_names) for task in tasks] == [[], ["a.json"], ["b.json"]]
    assert tasks[0].env.size == 8


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("MiniGrid-Empty-8x8-v0", {"agent_start_pos": (2, 3), "observation": "full"}),
        ("MiniGrid-Empty-Random-5x5-v0", {"agent_start_pos": (1, 1)}),
        ("GridWorld-v0", {"world": FIXTURES / "room.json"}),
        ("Walker-v0", {"body": FIXTURES / "v1-evolve/robot.json", "physics": Physics(friction=0.5)}),
        ("Walker-v0", {"body": np.array([[3, 4]]), "connections": np.array([[0], [1]])}),
    ],
)
def test_a_task_is_made_again_from_its_checkpoint(name, keywords):
    made = voxgym.make(name, **keywords)
    saved = SavedTask.of(as_if_trained_on(*made))
    assert fingerprint(*voxgym.make(saved.id, **saved.own_keywords())) == fingerprint(*made)


def test_a_task_that_cannot_be_made_again_is_not_guessed():
    env, params = voxgym.make(EMPTY)
    as_if_trained_on(env, params.replace(max_steps_in_episode=7))
    for path in ("run.npz", TRAINED, FIXTURES / "v2-gridworld"):
        assert "name an id, a file or a folder" in run(f"eval {path}", 1)[0]


@pytest.mark.parametrize("options", ["", "--minigrid-seeds 0:2"])
def test_a_checkpoint_imports_nothing(options, monkeypatch, tmp_path):
    Path("unnamed.py").write_text("raise SystemExit(7)")
    monkeypatch.syspath_prepend(tmp_path)
    old = as_if_trained_on(*voxgym.make(EMPTY))
    checkpoints.save("run.npz", old.run | {"id": "unnamed:Task-v0"}, **old.arrays)
    assert "--import MODULE" in run(f"eval run.npz {options}", 1)[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("Walker-v0", "trained on a gridworld, and this is a voxel task"),
        (f"{EMPTY} -o observation=full", "observes 'partial', and this task gives 'full'"),
        (f"{EMPTY} -o agent_view_size=5", "has 7 x 7 x 3 numbers, and this task's has 5 x 5 x 3"),
        (f"{EMPTY} -o image_only=true", "image_only=False"),
        ("MiniGrid-Dynamic-Obstacles-5x5-v0", "it has 7 actions, and this task has 3"),
        (f"{EMPTY} --train-seed 4", "seed must be one of [0]"),
        (f"{FIXTURES}/room.json --minigrid-seeds 0:2", "is a file or a folder"),
        ("GridWorld-v0 --minigrid-seeds 0:2", "MiniGrid cannot make 'GridWorld-v0'"),
        (".", "holds no .json or .txt file"),
        (f"{EMPTY} --csv nowhere/a.csv", "its folder does not exist"),
    ],
)
def test_a_refusal_says_what_differs(arguments, cause):
    (line,) = run(f"eval {TRAINED} {arguments}", 1)
    assert cause in line


def test_robots_must_have_the_same_sensors():
    body = [[3, 4], [3, 4]]
    stored = json.loads(json.dumps({"task": describe_task(*voxgym.make("Pusher-v0", body=body))}))
    check_fit(stored, *voxgym.make("Carrier-v0", body=body))
    with pytest.raises(ValueError, match=r"target_offset.*and this task gives 'velocity\[2\], shape'"):
        check_fit(stored, *voxgym.make("Walker-v0", body=body))


def test_a_policy_gets_missions_in_the_length_that_it_was_trained_with():
    class Echo:
        def act(self, key, obs, memory):
            return obs["mission"]

    env = voxgym.make("BabyAI-GoToRedBall-v0", agent_view_size=3)[0]
    policy = dataclasses.replace(checkpoints.load_policy(FIXTURES / "v2-two-seeds", env), agent=Echo())
    for length in (7, 73):
        seen = policy.act(None, {"mission": encode_mission("get a key", length)}, None)
        np.testing.assert_array_equal(seen, encode_mission("get a key", 20))


@pytree
class Forward:
    def first_memory(self):
        return None

    def act(self, key, obs, memory):
        return jnp.int32(2), None


def test_a_win_is_the_rules_verdict_whatever_the_return():
    class Costly(Rules):
        def judge(self, move):
            return Verdict(won=move.state.step_count == 2, penalty=5)

    class Toll(Empty):
        rules = Costly()

    env = Toll(size=5)
    scores = score(env, env.default_params, Forward(), episodes=3)
    assert scores.won.tolist() == [[True]] * 3
    assert (scores.returns < 0).all()


@given(st.lists(st.booleans(), min_size=2, max_size=50))
def test_the_intervals_are_wilsons_and_students(wins):
    wilson = stats.binomtest(sum(wins), len(wins)).proportion_ci(method="wilson")
    assert success_rate(wins)[1:] == pytest.approx(tuple(wilson), abs=1e-9)
    values = np.arange(len(wins)) * np.array(wins) + np.arange(len(wins)) % 2
    assert mean_of(values)[1:] == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


@pytest.mark.slow
def test_a_task_in_the_current_folder_is_trained_and_scored_through_the_script():
    def voxgym_script(command):
        # Like the installed script, `-P` keeps the current folder off the path.
        arguments = [sys.executable, "-P", "-c", "from voxgym.cli import main; main()", *command.split()]
        settings = os.environ | {"JAX_NUM_CPU_DEVICES": "1"}
        done = subprocess.run(arguments, capture_output=True, text=True, env=settings, check=False)
        return done.stdout + done.stderr

    (EXAMPLES / "coins_on_ice.py").copy("coins.py")
    task = "coins:CoinsOnIce-v0 -o coins=1 -o max_steps=9"
    assert "mean return" in voxgym_script(f"train {task} --steps 2048 --envs 32 --out run")
    assert "--import MODULE" in voxgym_script("eval run")
    assert "mean return" in voxgym_script("eval run --import coins --episodes 20 --csv a.csv")
    assert (
        max(float(row["mean_length"]) for row in csv.DictReader(Path("a.csv").read_text().splitlines())) == 9
    )
    assert "adds are 'coin, teleporter', and this task adds none" in voxgym_script(f"eval run {EMPTY}")


@pytest.mark.slow
def test_an_evolution_is_scored_with_its_best_robot():
    evolved = run("evolve Walker-v0 -o max_steps=20 --population 4 --generations 1 --shape 2 2 --out run")
    assert number(run("eval run --episodes 2")[-1]) == pytest.approx(number(evolved[-1]), abs=2e-4)
