"""Settings are read as people type them, and bad ones are refused before anything is compiled or written."""

import dataclasses
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from training_helpers import run

import voxgym
from voxgym.commands import settings
from voxgym.commands.train import default_folder
from voxgym.train import run as training
from voxgym.train.defaults import chosen_settings, default_config
from voxgym.train.ppo import Config
from voxgym.train.settings import batches, label, split_settings

TOML = "# A comment\nlearning_rate = [1e-3, 0.002]\nsteps = 200_000\nrecurrent = true\n"
CHOICES = {"learning_rate": [0.001, 0.002], "steps": [200_000], "recurrent": [True]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--set learning_rat=1", "unknown setting 'learning_rat'; did you mean learning_rate?"),
        ("--set LR=1", "did you mean learning_rate?"),
        ("--set gamma=1", "did you mean discount?"),
        ("--set xyz=1", "the settings are steps, "),
        ("--set seeds=2", "option --seeds"),
        ("--set discount=0.9,1.5", "discount must be a number from 0 to 1, not 1.5"),
        ("--set learning_rate=-1", "from 0 to 1, not -1"),
        ("--set learning_rate=0,001", "not '001'"),
        ("--set learning_rate=nan", "not 'nan'"),
        ("--set learning_rate=true", "not True"),
        ("--set learning_rate=", "not ''"),
        ("--set value_weight=1e999", "not inf"),
        ("--set advantage_floor=0", "from 1e-08"),
        ("--set hidden=1.5", "hidden must be an integer"),
        ("--set steps=200,000", "so write steps=200_000"),
        ("--steps 204,800", "so write steps=204_800"),
        ("--steps 0", "steps must be an integer"),
        ("--steps ''", "steps must be an integer"),
        ("--set temperature=0.3,1", "sweeping temperature changes nothing without --curriculum plr or accel"),
        ("--curriculum plr --set edits=1,2", "without --curriculum accel"),
        ("--set recurrent=1", "true or false"),
        ("--set minibatches=4,7", "must divide into 7 minibatches"),
        ("--set clip", "NAME=VALUE"),
        ("--set clip=0.1,epochs=2", "each --set must be one"),
        ("--set clip=0.1,1e-1", "clip lists a value twice"),
        ("--steps 5 --set steps=6", "steps is set twice"),
        ("--seeds 1024 --set epochs=1,2,3,4,5", "5120 runs, and the limit is 4096"),
        ("--config absent.toml", "absent.toml: No such file"),
    ],
)
def test_a_bad_setting_is_one_line_and_leaves_no_folder(options, message, tmp_path):
    (line,) = run(f"train MiniGrid-Empty-5x5-v0 {options} --out {tmp_path}/run", 1)
    assert message in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("rates", ["learning_rate=1e-3,2e-3", " learning-rate = [.001, 0.002]"])
def test_spellings_on_the_command_line(rates):
    choices = settings.from_assignments([rates, "steps=2e5", "recurrent=True"])
    assert choices == CHOICES
    assert type(choices["steps"][0]) is int


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, tmp_path):
    (tmp_path / "a.toml").write_text(TOML, encoding, newline="\r\n")
    assert settings.from_file(tmp_path / "a.toml") == CHOICES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clip = .1", "line 1"),
        ("[ppo]\nclip = 1", r"\[ppo\]"),
        ("clip = []", "no values"),
        ("clp = 1", "clip"),
    ],
)
def test_a_fault_in_a_file_names_it(text, message, tmp_path):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(ValueError, match=f"a.toml: .*{message}"):
        settings.from_file(tmp_path / "a.toml")


@given(st.lists(st.floats(0, 1), min_size=1, max_size=3, unique=True), st.integers(1, 3))
def test_floats_share_a_batch_and_each_label_reads_back(rates, widths):
    choices = {"learning_rate": rates, "hidden": list(range(1, widths + 1))}
    configs = [Config(steps=1, **chosen) for chosen in settings.crossed(choices, 1)]
    assert [[configs[index].learning_rate for index in batch] for batch in batches(configs)] == [
        rates
    ] * widths
    shared, sweep = split_settings(configs)
    for config, own in zip(configs, sweep, strict=True):
        read = settings.from_assignments(filter(None, label(own).split(",")))
        assert Config(**shared, **settings.crossed(read, 1)[0]) == config


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ("--steps 2e5", [200_000]),
        ("", [1_000_000]),
        ("--set curriculum=none,plr,accel", [4_000_000] * 3),
        ("--set curriculum=none,accel --set edits=1,2 --steps 1_000,2_000", [1000] * 4 + [2000] * 4),
    ],
)
def test_a_sweep_compares_at_equal_steps_unless_it_sweeps_them(options, steps, tmp_path, monkeypatch):
    given = []
    monkeypatch.setattr(training, "train", lambda *args, **_: given.extend(args[2]) or [0] * len(given))
    run(f"train ScatteredWalls-v0 {options} --out {tmp_path}")
    assert [config.steps for config in given] == steps


def test_the_defaults_of_a_curriculum_are_not_taken_for_choices():
    task = voxgym.make("ScatteredWalls-v0")
    assert chosen_settings(*task, [default_config(*task, curriculum="plr")]) == {"curriculum"}
    plain = default_config(*task)
    config = default_config(*task, curriculum="plr", horizon=plain.horizon)
    assert chosen_settings(*task, [plain, config]) == {"curriculum", "horizon"}


def test_the_manual_lists_every_setting():
    docs = Path(__file__).parents[2] / "docs"
    page = "".join((docs / name).read_text(encoding="utf-8") for name in ("training.md", "curricula.md"))
    listed = re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)
    assert {field.name for field in dataclasses.fields(Config)} - set(listed) == set()


def test_the_default_folder_can_be_made_when_every_setting_is_given(tmp_path):
    names = [field.name for field in dataclasses.fields(Config)]
    folder = tmp_path / default_folder("MiniGrid-Dynamic-Obstacles-Random-6x6-v0", 3, names)
    folder.mkdir(parents=True)
    assert folder.name.endswith("-seed3")
