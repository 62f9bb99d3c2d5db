"""Envs go on in workers that were forked after JAX had started. Each case has a process of its own."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it forks")

PRELUDE = """
import multiprocessing, os, signal, sys
import gymnasium, jax, numpy as np
from gymnasium.utils.env_checker import data_equivalence

EMPTY, FETCH = "voxgym:voxgym/MiniGrid-Empty-5x5-v0", "voxgym:voxgym/MiniGrid-Fetch-5x5-N2-v0"
signal.alarm(280)
os.register_at_fork(after_in_child=lambda: signal.alarm(200))  # A hung worker must not outlive the test.

def in_worker(function):
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("fork").Process(target=lambda: theirs.send(function()), daemon=True).start()
    theirs.close()
    return ours.recv()

def check(function):
    got, expected = in_worker(function), function()
    assert data_equivalence(got, expected, exact=True), (got, expected)
"""


def run(script):
    process = subprocess.run([sys.executable, "-c", PRELUDE + script], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr[-3000:]


def test_a_worker_steps_a_gridworld_that_its_parent_reset():
    run("""
env = gymnasium.make(FETCH, render_mode="rgb_array")
env.reset(seed=0)

def play():
    results = [env.step(1), env.reset(), env.step(2)]
    assert "subprocess.Popen" not in started, "a small gridworld needs no second process"
    return results

started = []
sys.addaudithook(lambda event, _: started.append(event))
if not (worker := os.fork()):
    play()
    sys.exit()  # Unlike `multiprocessing`, this destroys what the worker inherited.
assert os.waitpid(worker, 0)[1] == 0
check(play)

def other_work():
    other = gymnasium.make(EMPTY).unwrapped
    other.reset(seed=0)
    other.agent_pos = (3, 1)
    try:
        other.state = other.state.replace(agent_pos=np.zeros(3))
    except ValueError as error:
        return str(error), other.step(1), other.agent_pos, env.render()

check(other_work)

envs = gymnasium.make_vec(FETCH, 2, "async", {"context": "fork"})
assert envs.reset(seed=3)[0]["mission"] == tuple(env.reset(seed=seed)[0]["mission"] for seed in (3, 4))
envs.close()
""")


@pytest.mark.slow
def test_a_worker_steps_a_robot_that_its_parent_reset():
    run("""
env = gymnasium.make("voxgym:voxgym/Walker-v0", body=[[3, 0], [4, 1]], render_mode="rgb_array")
env.reset(seed=0)
check(lambda: [env.step([0.6, 1.6]), env.step([1.2, 1.0]), env.render(), env.reset()])
""")


@pytest.mark.slow
def test_a_worker_plays_float32_and_float64_tasks_in_turn():
    run("""
import voxgym.adapters.evogym.envs
jax.numpy.ones(3).sum()

def dtypes():
    ids = "voxgym/Walker-v0", "Walker-v0", "voxgym/Walker-v0"
    return [gymnasium.make(env_id, body=[[3]]).reset()[0].dtype.name for env_id in ids]

assert in_worker(dtypes) == ["float32", "float64", "float32"]
""")


@pytest.mark.slow
def test_a_worker_plays_a_batch_of_a_scripts_own_task_and_forks_again():
    run("""
import voxgym
from voxgym.envs.gridworld.tasks.empty import Empty

class Sorting(Empty):
    def layout(self, level):
        level.agent_dir = jax.numpy.sort(level.rand_int(1, 4, (5,)))[0]

voxgym.register("Sorting-v0", Sorting, size=5)
envs = gymnasium.make_vec("voxgym/Sorting-v0", 1000)
envs.reset(seed=0)
actions = np.arange(1000) % 3

def play():
    first = envs.step(actions)
    if multiprocessing.parent_process():
        multiprocessing.current_process().daemon = False
        return first, in_worker(lambda: envs.step(actions))
    return first, envs.step(actions)

check(play)
""")


@pytest.mark.slow
@pytest.mark.parametrize(
    "start",
    [
        "jax.numpy.ones(3).sum()",
        "jax.__version_info__ = (0, 99, 0); gymnasium.make(EMPTY).reset()",
    ],
    ids=["before voxgym is imported", "on the plain path"],
)
def test_a_worker_makes_an_env_after_jax_started(start):
    run(f"""
{start}

def play():
    env = gymnasium.make(EMPTY)
    return env.reset(seed=0), env.step(2)

check(play)
""")
