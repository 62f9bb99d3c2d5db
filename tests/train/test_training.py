import os
import re
import shlex
import socket
import subprocess
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from PIL import Image
from training_helpers import Treadmill, files_in, run, table

import voxgym
from voxgym import parallel
from voxgym.core.tracing import pytree
from voxgym.envs.gridworld import cells
from voxgym.envs.spaces import Discrete
from voxgym.envs.state import Params, State
from voxgym.extras import needs_extra
from voxgym.train import checkpoints, ppo
from voxgym.train import run as training
from voxgym.train.features import fit_features
from voxgym.train.run import train
from voxgym.train.trainer import Trainer, default_config

EMPTY = "MiniGrid-Empty-Random-5x5-v0"
TRAIN = f"train {EMPTY} --steps 150000 --seeds 2 --out"


def start(command, devices, **options):
    variables = os.environ | {"JAX_NUM_CPU_DEVICES": str(devices)}
    return subprocess.Popen(
        [sys.executable, "-m", "voxgym", *shlex.split(command)], env=variables, text=True, **options
    )


def assert_same_checkpoints(first, second):
    np.testing.assert_equal(
        *({**checkpoints.load(path).arrays, "history/wall_time": None} for path in (first, second))
    )


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    return out, run(f"{TRAIN} {out}")


@pytest.mark.xdist_group("finished")
class TestARun:
    def test_it_learns_and_writes_its_results(self, finished):
        out, lines = finished
        assert float(lines[-1].removeprefix("mean return: ")) > 0.9
        rows = table(out)
        assert [(row["seed"], row["steps"]) for row in rows[-2:]] == [("0", "151552"), ("1", "151552")]
        assert rows[-1]["entropy"] != rows[-2]["entropy"]
        for picture in ("curve.png", "episode.gif"):
            with Image.open(out / picture) as image:
                assert len(image.convert("RGB").getcolors(2**24)) > 3

    def test_rollout_plays_its_policy_where_it_fits(self, finished):
        assert float(run(f"rollout {EMPTY} --envs 9 --policy {finished[0]}")[2].split()[-1]) > 0.9
        assert "5 x 5 x 3" in run(f"rollout {EMPTY} -o agent_view_size=5 --policy {finished[0]}", 1)[0]

    @pytest.mark.slow
    def test_killed_and_resumed_it_ends_the_same(self, finished, tmp_path):
        with start(f"{TRAIN} {tmp_path}", devices=2, stderr=subprocess.DEVNULL) as process:
            while not (tmp_path / "checkpoint.npz").exists():
                assert process.poll() is None
                time.sleep(0.002)
            process.kill()
        assert len(checkpoints.load(tmp_path).arrays["history/episodes"]) < 37
        assert run(f"{TRAIN} {tmp_path}")[1:] == finished[1][1:]
        assert_same_checkpoints(tmp_path, finished[0])
        assert table(tmp_path, without="wall_time") == table(finished[0], without="wall_time")

    @pytest.mark.slow
    def test_two_hosts_end_as_two_devices_do(self, finished, tmp_path):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{free.getsockname()[1]}"
        commands = (
            f"--coordinator {address} --hosts 2 --host-index {i} {TRAIN} {tmp_path}" for i in range(2)
        )
        hosts = [start(command, devices=1, stdout=subprocess.PIPE) for command in commands]
        try:
            outputs = [host.communicate(timeout=240)[0] for host in hosts]
        finally:
            for host in hosts:
                host.kill()
        assert [host.returncode for host in hosts] == [0, 0]
        assert outputs[0].splitlines()[-1] == finished[1][-1]
        assert "mean return" not in outputs[1]
        assert_same_checkpoints(tmp_path, finished[0])

    def test_run_again_it_says_so_and_writes_nothing(self, finished):
        before = files_in(finished[0])
        first, *scores = run(f"{TRAIN} {finished[0]}")
        assert "already finished" in first
        assert scores == finished[1][1:]
        assert files_in(finished[0]) == before

    @pytest.mark.parametrize(
        "other", ["--seed 5", "--recurrent", "-o size=6", "-o max_steps=50", "-o see_through_walls=false"]
    )
    def test_its_folder_is_not_given_to_another_run(self, finished, other):
        before = (finished[0] / "checkpoint.npz").read_bytes()
        assert "holds another run" in run(f"{TRAIN} {finished[0]} {other}", 1)[0]
        assert (finished[0] / "checkpoint.npz").read_bytes() == before


def test_a_time_limit_bootstraps_and_an_ending_does_not():
    config = ppo.Config(steps=1, discount=0.5, gae_lambda=1)
    # Three worlds, whose first step is cut by time, ends, and goes on.
    ended, past_limit = np.array([[1, 1, 0], [0, 0, 0]], bool), np.float32([[8, 0, 0], [0, 0, 0]])
    zeros = np.zeros((2, 3), np.float32)
    trajectory = ppo.Trajectory(zeros, zeros, zeros, zeros, zeros + 1, past_limit, ended, zeros)
    assert ppo._advantages(config, trajectory, jnp.full(3, 4.0)).tolist() == [[5, 1, 2.5], [3, 3, 3]]


def test_the_critic_learns_the_value_past_the_time_limit():
    env = Treadmill()
    config = default_config(
        env, env.default_params, steps=40_000, num_envs=16, horizon=6, discount=0.8, learning_rate=0.02
    )
    trainer = Trainer(env, env.default_params, config, [0])
    for _ in range(config.updates):
        trainer.update()
    agent = jax.tree.map(lambda leaf: jnp.asarray(leaf[0]), trainer.learner.agent)
    assert agent.value(agent.perceive(jnp.ones(1))) == pytest.approx(1 / (1 - 0.8), rel=0.05)


@pytree
class CueState(State):
    cue: jax.Array


class Recall(Treadmill):
    """Shows one of two cues at the start, and pays for naming it on the third step."""

    def start(self, key, params):
        return CueState(jnp.int32(0), jax.random.randint(key, (), 0, 2))

    def advance(self, key, state, action, params):
        last = state.step_count == 2
        return (
            state.replace(step_count=state.step_count + 1),
            jnp.float32(last & (action == state.cue)),
            last,
            {},
        )

    def get_obs(self, state, params=None):
        return jnp.where(state.step_count == 0, 2.0 * state.cue - 1, 0)[None]

    def action_space(self, params=None):
        return Discrete(2)


@pytest.mark.parametrize(("recurrent", "score"), [(False, 0.5), (True, 1)])
@pytest.mark.slow
def test_only_memory_recalls_a_cue(recurrent, score):
    env = Recall()
    config = default_config(env, env.default_params, steps=60_000, recurrent=recurrent)
    trainer = Trainer(env, env.default_params, config, [0])
    metrics = [trainer.update() for _ in range(config.updates)][-1]
    assert metrics.total_return / metrics.episodes == pytest.approx(score, abs=0.06)


def test_things_that_training_never_met_look_different():
    env, params = voxgym.make("GridWorld-v0", world=voxgym.EvoWorld.from_ascii(">.G"), image_only=True)
    features = fit_features(env, params, *jax.vmap(env.reset)(np.zeros((1, 2), np.uint32)))
    assert features.cell_table.shape[1] == 3  # as few as tell empty cells, walls and goals from unseen ones
    things = np.unique(
        cells.CHANNELS[[byte for byte in range(128) if byte == 0 or cells.is_valid(byte)]], axis=0
    )
    assert (
        len(np.unique(jax.device_put(features)(things).reshape(len(things), -1), axis=0)) == len(things) > 50
    )


@pytree
class LotteryState(State):
    winning_step: jax.Array


class Lottery(Treadmill):
    """Whatever is done, a quarter of the episodes are won within four steps, and the rest run out of time."""

    def compile_world(self):
        return Params(max_steps_in_episode=24)

    def start(self, key, params):
        draw = jax.random.randint(key, (), 0, 16)
        return LotteryState(jnp.int32(0), jnp.where(draw < 4, draw, -1))

    def advance(self, key, state, action, params):
        won = state.step_count == state.winning_step
        return state.replace(step_count=state.step_count + 1), jnp.float32(won), won, {}

    def render_frame(self, state, params=None):
        return np.zeros((2, 2, 3), np.uint8)


@pytest.mark.slow
def test_the_curve_the_bar_and_the_table_estimate_the_return(tmp_path, monkeypatch, capsys):
    curves = []
    monkeypatch.setattr(training, "save_curves", lambda *arguments: curves.extend(arguments[-1]))
    env = Lottery()
    config = default_config(env, env.default_params, steps=1024 * 4 * 20, num_envs=1024, horizon=4, hidden=2)
    train(env, env.default_params, config, [0], tmp_path)
    rows = table(tmp_path)
    assert [row["mean_return"] for row in rows[:5]] == [""] * 5
    for column in ("mean_return", "success_rate"):
        assert [float(row[column]) for row in rows[5:]] == pytest.approx([0.25] * 15, abs=0.05)
    assert curves[0].y == pytest.approx([0.25] * 15, abs=0.05)
    shown = list(map(float, re.findall(r"return ([\d.]+)", capsys.readouterr().err)))
    assert 0.2 < min(shown) <= max(shown) < 0.3


@pytest.mark.parametrize("count", [8, 7])
def test_sharded_rollouts_equal_unsharded_ones(count):
    env, params = voxgym.make("MiniGrid-Dynamic-Obstacles-5x5-v0", n_obstacles=1)

    def play(key, params):
        def step(state, key):
            results = env.step(key, state, env.action_space().sample(key), params)
            return results[1], results

        return jax.lax.scan(step, env.reset(key, params)[1], jax.random.split(key, 30))[1]

    keys = jax.random.split(jax.random.PRNGKey(0), count)
    sharded = jax.jit(parallel.map_copies(play))(keys, params)
    assert len(sharded[2].devices()) == 2
    jax.tree.map(np.testing.assert_array_equal, sharded, jax.jit(jax.vmap(play, (0, None)))(keys, params))


def test_a_batch_that_does_not_divide_is_refused():
    assert "must divide into 4 minibatches" in run(f"train {EMPTY} --envs 6", 1)[0]


def test_a_missing_extra_names_its_install_command():
    with pytest.raises(ModuleNotFoundError, match=r'pip install ".\[train\]"'), needs_extra("train"):
        import a_library_that_is_absent  # noqa: F401
