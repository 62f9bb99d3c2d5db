import json
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from PIL import Image

import voxgym
from voxgym import EvoWorld
from voxgym.cli import main


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, status=0, keys=None):
    result = CliRunner().invoke(main, command, input=keys, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return click.unstyle(result.output).splitlines()


def test_list():
    assert run("list") == voxgym.ids()


def test_check_reports_each_file_on_one_line():
    EvoWorld.from_ascii(">KXG").to_json("good.json")
    EvoWorld.from_ascii(">XKG").to_json("locked.json")
    EvoWorld.from_ascii(">XKG", {"K": {"kind": "key", "region": [0, 0, 2, 0]}}).to_json("random.json")
    Path("broken.json").write_text("{")
    assert run("check good.json") == ["good.json: ok (gridworld, 4 x 1), solvable in 5 steps"]
    lines = run("check locked.json random.json broken.json absent.json good.json", status=1)
    starts = [
        "locked.json: unsolvable: ",
        "random.json: unsolvable from 16 of 16",
        "broken.json: not valid JSON",
    ]
    assert all(
        map(str.startswith, lines, [*starts, "absent.json: No such file", "good.json: ok"], strict=False)
    )
    assert len(lines) == 5


def test_check_repairs_a_short_height_only_when_asked():
    cell = {"indices": [4], "types": [5], "neighbors": {"4": []}}
    data = {"grid_width": 2, "grid_height": 2, "objects": {"rock": cell}, "metadata": {"direction": "west"}}
    Path("short.json").write_text(json.dumps(data))
    assert "voxgym check --fix" in run("check short.json", status=1)[0]
    assert json.loads(Path("short.json").read_text()) == data
    assert "fixed" in run("check --fix short.json")[0]
    assert json.loads(Path("short.json").read_text()) == data | {"grid_height": 3}


def test_rollout_counts_episodes_and_films_one():
    EvoWorld.from_ascii(">.", task={"max_steps": 5}).to_json("idle.json")
    lines = run("rollout idle.json --envs 7 --steps 16 --gif idle.gif")
    assert lines[2:4] == ["episodes: 21", "mean return: 0.0000"]
    assert float(lines[4].removeprefix("steps/s: ")) > 0
    with Image.open("idle.gif") as film:
        assert film.size == (64, 32)
        assert film.n_frames > 1


def test_rollout_does_not_favour_short_episodes():
    # In one world six of the seven actions win at once. In the other, time runs out.
    for name, text in (("easy", "K>.O"), ("hard", ">#KO")):
        EvoWorld.from_ascii(text, task={"goal": "match", "landmarks": ["K", "O"], "max_steps": 20}).to_json(
            f"{name}.json"
        )
    lines = run("rollout GridWorld-v0 -o \"world=['easy.json','hard.json']\" --envs 20000")
    assert float(lines[2].removeprefix("mean return: ")) == pytest.approx(0.955 * 6 / 7 / 2, abs=0.015)


def test_rollout_gives_no_mean_return_unless_every_copy_finished():
    lines = run("rollout MiniGrid-Dynamic-Obstacles-5x5-v0 --envs 64 --steps 2")
    assert int(lines[1].removeprefix("episodes: ")) > 0
    assert lines[2] == "mean return: nan"
    assert "copies finished no episode" in lines[4]


def test_rollout_refuses_a_films_path_before_it_plays(monkeypatch):
    monkeypatch.setattr("voxgym.commands.rollout.measure", None)
    assert "end its name with .gif" in run("rollout MiniGrid-Empty-5x5-v0 --gif v.mp4", status=1)[0]


def test_rollout_averages_returns():
    lines = run("rollout MiniGrid-Dynamic-Obstacles-5x5-v0 --envs 64")
    assert -1 < float(lines[2].removeprefix("mean return: ")) < -0.9


def test_show():
    assert run("show MiniGrid-Empty-5x5-v0 -o size=4")[:4] == ["# # # #", "# > . #", "# . G #", "# # # #"]
    run("show voxgym/MiniGrid-Empty-5x5-v0 --png empty.png")
    with Image.open("empty.png") as picture:
        assert picture.size == (160, 160)


def test_play():
    lines = run("play MiniGrid-Empty-5x5-v0", keys="wwdW?wwrq")
    assert lines.count("step 5: won, with reward 0.955") == 2
    assert lines[-2] == "step 0"


def test_a_mission_cannot_steer_the_terminal():
    EvoWorld.from_ascii(">G", task={"mission": "a\x1b]0;b\x07\nc"}).to_json("world.json")
    assert run("show world.json")[1:] == ["a ]0;b  c"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("rollout MiniGrid-DorKey-8x8-v0", "did you mean MiniGrid-DoorKey-8x8-v0"),
        ("show absent.json", "absent.json: No such file"),
        ("show MiniGrid-Empty-5x5-v0 -o size=2", "size must be"),
        ("show MiniGrid-Empty-5x5-v0 --png nowhere/a.png", "its folder does not exist"),
        ("show MiniGrid-Empty-5x5-v0 -o render_mode=ansi", "unknown keyword 'render_mode'"),
        ("play MiniGrid-Empty-5x5-v0 -o size", "NAME=VALUE"),
        ("--coordinator localhost list", "HOST:PORT"),
    ],
)
def test_a_fault_is_one_line(command, cause):
    (line,) = run(command, status=1)
    assert cause in line
