"""A folder belongs to one run, which claims it before it compiles anything."""

import errno
import fcntl
import os
import subprocess
import sys

import numpy as np
import pytest
from training_helpers import files_in, run

import voxgym
from voxgym import EvoWorld
from voxgym.softbody import Physics
from voxgym.train import checkpoints, evolve, identity
from voxgym.train import run as training
from voxgym.train.folder import claim
from voxgym.worlds.shipped import shipped_world

TRAIN = "train MiniGrid-Empty-5x5-v0"
EVOLVE = "evolve Walker-v0 --population 2 --shape 1 1"


class CompilingError(Exception):
    pass


@pytest.fixture
def compiling(monkeypatch):
    """Stops a run where it would begin to compile, after calling whatever is in the list."""
    meanwhile = []

    def stop(*_):
        while meanwhile:
            meanwhile.pop()()
        raise CompilingError

    monkeypatch.setattr(training, "Trainer", stop)
    monkeypatch.setattr(evolve, "_returns", stop)
    return meanwhile


@pytest.mark.parametrize(("first", "second"), [(TRAIN, f"{TRAIN} --recurrent"), (EVOLVE, EVOLVE)])
def test_of_two_runs_the_second_is_refused(first, second, compiling, tmp_path):
    refusals = []
    compiling.append(lambda: refusals.extend(run(f"{second} --out {tmp_path}", 1)))
    with pytest.raises(CompilingError):
        run(f"{first} --out {tmp_path}")
    assert ["in use by another run" in line for line in refusals] == [True]
    # Once the first has stopped, the folder is free.
    with pytest.raises(CompilingError):
        run(f"{second} --out {tmp_path}")


@pytest.mark.parametrize("command", [TRAIN, EVOLVE])
def test_an_unwritable_folder_is_refused_before_compiling(command, compiling, tmp_path, monkeypatch):
    # The superuser may write whatever the permissions say.
    monkeypatch.setattr(os, "access", lambda path, mode: os.fspath(path) != str(tmp_path))
    (line,) = run(f"{command} --out {tmp_path}", 1)
    assert str(tmp_path) in line
    assert "Permission denied" in line


@pytest.mark.parametrize("command", [TRAIN, EVOLVE])
def test_a_folder_of_other_files_is_refused(command, tmp_path):
    (tmp_path / "metrics.csv").write_text("mine")
    before = files_in(tmp_path)
    assert "is not empty" in run(f"{command} --out {tmp_path}", 1)[0]
    assert files_in(tmp_path) == before


def test_a_keyword_that_is_left_out_makes_another_run(tmp_path):
    checkpoints.save(tmp_path / "checkpoint.npz", {"env": {"max_steps": "5"}})
    with pytest.raises(ValueError, match="max_steps '5' in place of unset"), claim(tmp_path, {"env": {}}, []):
        pass


def gridworld(**task):
    return EvoWorld.from_ascii(">.K", task={"goal": "go_to", "target": "K", "mission": "the key"} | task)


def voxel_world(goal):
    world = shipped_world("voxel-push-rigid")
    target = next(name for name in world.objects if name != "ground")
    world.add_from_array("robot", [[3, 4]], 1, 1)
    world.task = {"goal": goal, "target": target}
    return world


@pytest.mark.parametrize(
    ("env_id", "before", "after"),
    [
        ("GridWorld-v0", gridworld(), gridworld(goal="pickup")),
        ("GridWorld-v0", gridworld(), gridworld(see_through_walls=True)),
        ("VoxelWorld-v0", voxel_world("push"), voxel_world("throw")),
    ],
    ids=["goal", "see_through_walls", "voxel goal"],
)
def test_a_worlds_content_identifies_a_run_and_its_name_does_not(env_id, before, after, tmp_path):
    def marks(world, name):
        world.to_json(tmp_path / name)
        return training.fingerprint(*voxgym.make(env_id, world=tmp_path / name))

    assert marks(before, "a.json") != marks(after, "a.json")
    assert marks(before, "a.json") == marks(before, "b.json")
    assert marks(before, "a.json") == training.fingerprint(*voxgym.make(env_id, world=before))


def test_a_body_files_content_identifies_a_run(tmp_path):
    def marks(body):
        np.savez(tmp_path / "body.npz", body)
        return identity.fingerprint(*voxgym.make("Walker-v0", body=tmp_path / "body.npz"))

    assert marks([[3, 4]]) != marks([[4, 3]])


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/fd")
def test_a_pipes_content_identifies_a_run():
    def marks(text):
        reader, writer = os.pipe()
        with os.fdopen(reader):
            with os.fdopen(writer, "w") as file:
                file.write(text)
            return identity.fingerprint(*voxgym.make("GridWorld-v0", world=f"/dev/fd/{reader}"))

    assert marks(">.G")["params"] != marks(">G.")["params"]


def test_changed_params_make_another_run():
    env, params = voxgym.make("MiniGrid-DoorKey-5x5-v0")
    assert identity.fingerprint(env, params.replace()) == {"size": "5"}
    assert "params" in identity.fingerprint(env, params.replace(see_through_walls=True))
    env, params = voxgym.make("Walker-v0")
    light, heavy = (params.replace(physics=Physics(gravity=gravity)) for gravity in (1.0, 2.0))
    assert identity.fingerprint(env, light) != identity.fingerprint(env, heavy)


@pytest.mark.slow
def test_a_users_own_task_is_the_same_run_in_another_process():
    program = """
from voxgym.envs.voxel.env import VoxelEnv
from voxgym.train.identity import fingerprint
class Own(VoxelEnv):
    terrain = "voxel-carry"
print(fingerprint(Own(), Own().default_params)["params"])"""
    assert len({subprocess.check_output([sys.executable, "-c", program]) for _ in range(2)}) == 1


def test_a_run_starts_on_a_file_system_without_locks(tmp_path, monkeypatch, capsys):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with claim(tmp_path, {"env": {}}, ["metrics.csv"]):
        assert "without locks" in capsys.readouterr().out
