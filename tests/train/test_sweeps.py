"""A sweep's members are independent runs, which can be picked, resumed and extended."""

import re
import shutil
import sys

import av
import jax
import numpy as np
import pytest
from scipy import stats
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_helpers import Treadmill, files_in, interrupt, run, table

import voxgym
from voxgym.render.video import save_mp4
from voxgym.train import checkpoints, reports
from voxgym.train import run as training
from voxgym.train.defaults import default_config
from voxgym.train.folder import RunFolder
from voxgym.train.trainer import Trainer

pytestmark = pytest.mark.xdist_group("sweep")

ID, KEYWORDS = "MiniGrid-Empty-Random-5x5-v0", {"agent_view_size": 3, "max_steps": 8}
TASK = f"{ID} -o agent_view_size=3 -o max_steps=8"
TRAIN = f"train {TASK} --envs 16 --set horizon=16 --set minibatches=2"
SWEEP = f"{TRAIN} --set hidden=8 --set learning_rate=0,0.05 --seeds 2"


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    out = tmp_path_factory.mktemp("swept")
    return out, run(f"{SWEEP} --steps 4096 --tensorboard --mp4 --out {out}")


def log(folder, **only):
    rows = table(folder, without="wall_time")
    return [row for row in rows if only.items() <= row.items()]


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def events(folder, tag):
    return [(event.step, event.value) for event in EventAccumulator(str(folder)).Reload().Scalars(tag)]


def weights(policy):
    return np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(policy)])


def test_the_tables_give_each_settings_mean_and_interval(swept):
    out, lines = swept
    scores, summary = column(table(out, "scores.csv"), "mean_return").reshape(2, 2), table(out, "summary.csv")
    assert [row["learning_rate"] for row in summary] == ["0.0", "0.05"]
    for row, own in zip(summary, scores, strict=True):
        interval = stats.ttest_1samp(own, 0).confidence_interval()
        figures = [float(row[name]) for name in ("mean_return", "ci_low", "ci_high")]
        assert figures == pytest.approx([own.mean(), *interval], abs=2e-4)
    assert scores[1].mean() > scores[0].mean() + 0.2
    assert lines[-3].split() == list(summary[1].values())
    assert lines[-2:] == ["best: learning_rate=0.05", f"mean return: {summary[1]['mean_return']}"]


def test_the_log_has_lengths_kl_clipping_and_time(swept):
    frozen, learning = (log(swept[0], learning_rate=rate) for rate in ("0.0", "0.05"))
    assert column(frozen, "approx_kl") == pytest.approx([0] * 32, abs=1e-6)
    assert not column(frozen, "clip_fraction").any()
    assert column(learning, "approx_kl").min() > 0
    assert 0.05 < column(learning, "clip_fraction").max() < 1
    # A win after n steps pays 1 - 0.9 n / 8, and any other episode takes 8.
    wins, returns = column(learning, "success_rate"), column(learning, "mean_return")
    lengths = (wins - returns) * 8 / 0.9 + 8 * (1 - wins)
    assert column(learning, "episode_length") == pytest.approx(lengths, abs=1e-3)
    assert (np.diff(column(table(swept[0])[:32:2], "wall_time")) > 0).all()


def test_a_band_is_the_interval_over_seeds_once_all_have_a_figure():
    returns = np.array([[np.nan, 1, 1], [1, 2, 3]])
    curve = reports.curve(reports.Log({}, [0, 1, 2], np.array([5, 10]), {"mean_return": returns}), returns[1])
    assert (curve.x.tolist(), curve.y.tolist()) == ([10], [2])
    assert curve.margin == pytest.approx([4.3027 / 3**0.5], rel=1e-4)


def test_the_legend_says_when_a_curve_is_of_replayed_levels(swept):
    part = checkpoints.load(swept[0]).parts()[0]
    taught = part._replace(run=part.run | {"config": part.run["config"] | {"curriculum": "plr"}})
    labels = [reports.curve(reports.log_of(each, {}), np.zeros(2)).label for each in (part, taught)]
    assert labels == ["training", "training (on replayed levels)"]


def test_tensorboard_reads_each_members_log_and_the_film_plays(swept):
    rows = log(swept[0], learning_rate="0.05", seed="1")
    read = events(swept[0] / "tensorboard/learning_rate=0.05/seed=1", "approx_kl")
    np.testing.assert_allclose(read, np.c_[column(rows, "steps"), column(rows, "approx_kl")], rtol=1e-4)
    with av.open(swept[0] / "episode.mp4") as film:
        assert 2 <= len(list(film.decode(video=0))) <= 9


def test_an_mp4_keeps_its_frames_their_rate_and_an_odd_size(tmp_path):
    frames = [np.full((17, 33, 3), color, np.uint8) for color in ((200, 0, 0), (0, 0, 200), (90, 90, 90))]
    save_mp4(frames, tmp_path / "a.mp4", 12.5)
    with av.open(tmp_path / "a.mp4") as film:
        assert film.streams.video[0].average_rate == 12.5
        read = [frame.to_ndarray(format="rgb24")[:17, :33] for frame in film.decode(video=0)]
    np.testing.assert_allclose(np.array(read, int), frames, atol=6)


@pytest.mark.parametrize(
    ("flag", "ours", "library", "extra"),
    [
        ("--mp4", "voxgym.render.video", "av", "video"),
        ("--tensorboard", "voxgym.train.events", "tensorboard.compat.proto.event_pb2", "tensorboard"),
    ],
)
def test_a_missing_extra_stops_the_run_before_it_trains(flag, ours, library, extra, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, ours, raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.setattr(training, "Trainer", None)
    assert f'pip install ".[{extra}]"' in run(f"{TRAIN} {flag} --out {tmp_path}", 1)[0]


def test_any_member_can_be_picked_and_the_best_is_the_default(swept):
    env, out = voxgym.make(ID, **KEYWORDS)[0], swept[0]
    members = [
        [
            weights(checkpoints.load_policy(out, env, seed=seed, settings={"learning_rate": rate}))
            for seed in (0, 1)
        ]
        for rate in (0, 0.05)
    ]
    assert len(np.unique(np.concatenate(members), axis=0)) == 4
    best = column(table(out, "scores.csv"), "mean_return")[2:].argmax()
    np.testing.assert_equal(weights(checkpoints.load_policy(out, env)), members[1][best])
    with pytest.raises(ValueError, match=r"only with learning_rate=0.0 or learning_rate=0.05"):
        checkpoints.load_policy(out, env, settings={"learning_rate": 0.5})


def test_a_diverged_member_is_not_the_best():
    assert checkpoints.best_index([np.nan, -2, -1]) == 2


def test_other_values_compile_nothing_and_neighbours_change_nothing(swept, tmp_path, caplog):
    (tmp_path / "a.toml").write_text("hidden = 8\nlearning_rate = 1\nclip = [0.2, 0.01]")
    options = f"--config {tmp_path}/a.toml --set learning_rate=0.05"
    with jax.log_compiles():
        run(f"{TRAIN} {options} --steps 4096 --seeds 2 --out {tmp_path}/a")
    assert "Compiling" not in caplog.text
    same, other = (column(log(tmp_path / "a", clip=clip), "entropy") for clip in ("0.2", "0.01"))
    assert same == pytest.approx(column(log(swept[0], learning_rate="0.05"), "entropy"), rel=1e-3)
    assert same != pytest.approx(other, rel=1e-3)


def stop_at_save(monkeypatch, number):
    """Saves after every update, and stops the run between a checkpoint and its logs."""
    saves, save = iter([None] * (number - 1)), RunFolder.save
    monkeypatch.setattr(RunFolder, "save_is_due", lambda _: True)
    monkeypatch.setattr(
        RunFolder, "save", lambda self, **trees: (save(self, **trees), next(saves, 1) and interrupt())
    )


def test_a_sweep_that_is_cut_short_ends_the_same(swept, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        stop_at_save(patch, 3)
        run(f"{SWEEP} --steps 4096 --tensorboard --out {tmp_path}", 1)
    assert [part.updates for part in checkpoints.load(tmp_path).parts()] == [3, 3]
    assert run(f"{SWEEP} --steps 4096 --out {tmp_path}")[1:] == swept[1][-5:]
    assert log(tmp_path) == log(swept[0])
    member = "tensorboard/learning_rate=0.05/seed=0"
    assert events(tmp_path / member, "entropy") == events(swept[0] / member, "entropy")


def test_a_finished_sweep_is_extended_but_not_shortened_or_changed(swept, tmp_path):
    shutil.copytree(swept[0], tmp_path, dirs_exist_ok=True)
    before = files_in(tmp_path)
    assert "steps 4096 in place of 256" in run(f"{SWEEP} --steps 256 --out {tmp_path}", 1)[0]
    assert "another run" in run(f"{SWEEP} --steps 9000 --set clip=0.1 --out {tmp_path}", 1)[0]
    assert "already finished" in run(f"{SWEEP} --steps 4096 --mp4 --tensorboard --out {tmp_path}")[0]
    assert files_in(tmp_path) == before
    assert "extended" in run(f"{SWEEP} --steps 5120 --out {tmp_path}")[0]
    assert (tmp_path / "checkpoint-4096.npz").read_bytes() == (swept[0] / "checkpoint.npz").read_bytes()
    rows = log(tmp_path, learning_rate="0.05")
    assert rows[:32] == log(swept[0], learning_rate="0.05")
    assert column(rows[32:], "approx_kl").min() > 1e-6  # The rate had fallen to 0, and is up again.
    assert [row["steps"] for row in rows[32::2]] == ["4352", "4608", "4864", "5120"]
    assert (np.diff(column(table(tmp_path)[:40:2], "wall_time")) > 0).all()
    assert len(events(tmp_path / "tensorboard/learning_rate=0.0/seed=0", "entropy")) == 20
    assert checkpoints.load(tmp_path).is_finished


@pytest.mark.slow
def test_a_task_that_draws_no_pictures_finishes_without_a_film(tmp_path, capsys):
    env = Treadmill()
    config = default_config(env, env.default_params, steps=1, hidden=2, horizon=4, num_envs=4)
    assert training.train(env, env.default_params, config, [0], tmp_path) == [3]
    assert "summary.csv and curve.png in" in capsys.readouterr().out
    assert checkpoints.load(tmp_path).is_finished


@pytest.mark.slow
def test_a_member_equals_its_separate_run(swept, tmp_path):
    run(f"{TRAIN} --set hidden=8 --set learning_rate=0.05 --seed 1 --steps 4096 --out {tmp_path}")
    for name in ("mean_return", "entropy", "value_loss", "approx_kl"):
        # Later on, rounding can change a sampled action.
        member = column(log(swept[0], learning_rate="0.05", seed="1"), name)[:6]
        assert column(log(tmp_path), name)[:6] == pytest.approx(member, rel=1e-3)


@pytest.mark.slow
def test_each_shape_is_a_batch_and_a_sweep_resumes_between_them(swept, tmp_path, monkeypatch):
    command = f"{TRAIN} --set learning_rate=0,0.05 --set hidden=4,8 --seeds 2 --steps 4096 --out {tmp_path}"
    with monkeypatch.context() as patch:
        stop_at_save(patch, 16)
        run(command, 1)
    assert [part.updates for part in checkpoints.load(tmp_path).parts()] == [16, 0, 16, 0]
    widths = []
    monkeypatch.setattr(
        training, "Trainer", lambda *given: widths.append([c.hidden for c in given[2]]) or Trainer(*given)
    )
    assert re.fullmatch(r"best: hidden=\d,learning_rate=0.05", run(command)[-2])
    assert widths == [[8, 8]]
    assert log(tmp_path, hidden="8") == [row | {"hidden": "8"} for row in log(swept[0])]


@pytest.mark.slow
def test_rollout_plays_and_films_the_chosen_member(swept, tmp_path):
    def mean_return(options):
        lines = run(f"rollout {TASK} --envs 256 --policy {swept[0]} {options}")
        return float(lines[-2].removeprefix("mean return: "))

    frozen = mean_return(f"--set learning_rate=0 --train-seed 1 --mp4 {tmp_path}/a.mp4")
    assert frozen + 0.2 < mean_return("")
    assert (tmp_path / "a.mp4").stat().st_size
    assert "seed must be one of [0, 1]" in run(f"rollout {TASK} --policy {swept[0]} --train-seed 2", 1)[0]
