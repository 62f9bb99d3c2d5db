"""What every command does before and around its work: the cache of programs, hosts, and memory."""

import os
import subprocess
import sys

import jax
import pytest
from click.testing import CliRunner
from jax._src import distributed

from voxgym.cli import main
from voxgym.commands.cache import MAX_CACHE_BYTES, traces_folder

ROLLOUT = [sys.executable, "-m", "voxgym", "rollout", "MiniGrid-Empty-5x5-v0"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cache folder or memory limit")


@pytest.fixture
def settings(monkeypatch, tmp_path):
    """The settings that a command would change, which here reach no further than this dict."""
    changed = {}
    monkeypatch.setattr(jax.config, "update", changed.__setitem__)
    monkeypatch.delenv("VOXGYM_NO_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return changed


def run(command):
    assert CliRunner().invoke(main, command, catch_exceptions=False).exit_code == 0


@linux_only
def test_the_cache_is_bounded_and_in_the_users_folder(settings, tmp_path):
    run("list")
    assert settings["jax_compilation_cache_dir"] == str(tmp_path / "voxgym")
    assert settings["jax_compilation_cache_max_size"] == MAX_CACHE_BYTES


@linux_only
def test_traces_are_kept_only_in_the_commands_own_cache(settings, monkeypatch, tmp_path):
    run("list")
    values = jax.config.values | settings | {"jax_enable_compilation_cache": True}
    monkeypatch.setattr(type(jax.config), "values", values)
    assert traces_folder() == tmp_path / "voxgym/traces"
    for change in ({"jax_enable_compilation_cache": False}, {"jax_compilation_cache_dir": "mine"}):
        monkeypatch.setattr(type(jax.config), "values", values | change)
        assert traces_folder() is None


def test_the_cache_can_be_turned_off(settings, monkeypatch):
    run("--no-cache list")
    assert settings.popitem() == ("jax_enable_compilation_cache", False)
    monkeypatch.setenv("VOXGYM_NO_CACHE", "1")
    run("list")
    assert settings == {"jax_enable_compilation_cache": False}


def test_a_users_own_cache_settings_win(settings, monkeypatch):
    monkeypatch.setenv("JAX_COMPILATION_CACHE_MAX_SIZE", "1000")
    run("list")
    assert "jax_compilation_cache_dir" in settings
    assert "jax_compilation_cache_max_size" not in settings
    settings.clear()
    values = jax.config.values | {"jax_compilation_cache_dir": "mine"}
    monkeypatch.setattr(type(jax.config), "values", values)
    run("list")
    assert settings == {}


def test_the_library_leaves_jaxs_settings_alone():
    program = """
import jax
before = dict(jax.config.values)
import voxgym, voxgym.cli, voxgym.train.run, voxgym.train.evolve
voxgym.make("Walker-v0")
assert {name: jax.config.values[name] for name in before} == before"""
    subprocess.run([sys.executable, "-c", program], check=True)


@linux_only
@pytest.mark.slow
def test_programs_are_kept_and_a_damaged_or_unwritable_cache_changes_nothing(tmp_path):
    def results(home, *options):
        variables = os.environ | {"XDG_CACHE_HOME": str(home), "VOXGYM_NO_CACHE": "0"}
        done = subprocess.run([*ROLLOUT, *options], env=variables, capture_output=True, text=True, check=True)
        assert done.stderr == ""
        return done.stdout.splitlines()[1:3]

    first = results(tmp_path)
    (entry,) = tmp_path.glob("voxgym/*play*-cache")
    (used,) = tmp_path.glob("voxgym/*play*-atime")
    used_at = used.read_bytes()
    assert results(tmp_path, "--seed", "1") != first
    assert list(tmp_path.glob("voxgym/*play*-cache")) == [entry]
    assert used.read_bytes() != used_at
    entry.write_bytes(entry.read_bytes()[:999])
    assert results(tmp_path) == first
    assert results(entry) == first  # No folder can be made inside a file.


@linux_only
@pytest.mark.slow
def test_running_out_of_memory_is_one_line():
    limited = ["bash", "-c", 'ulimit -v 6000000 && exec "$@"', "bash"]
    done = subprocess.run([*limited, *ROLLOUT, "--envs", "16777216"], capture_output=True, text=True)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert line.startswith("Error: out of memory")


@pytest.mark.parametrize("error", [MemoryError(), jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: 9 bytes")])
def test_either_error_for_memory_is_one_line(error, monkeypatch):
    def fail(*_):
        raise error

    monkeypatch.setattr("voxgym.commands.rollout.measure", fail)
    (line,) = CliRunner().invoke(main, ROLLOUT[3:], catch_exceptions=False).stderr.splitlines()
    assert line.startswith("Error: out of memory")


class ConnectingError(Exception):
    pass


@pytest.mark.parametrize(
    ("options", "nodes", "gpus"),
    [("--hosts 4 --host-index 3", 4, None), ("", 4, None), ("", 2, "1")],
    ids=["numbers given", "numbers from Slurm", "two tasks on each host"],
)
def test_under_slurm_a_hosts_only_task_gets_all_its_gpus(options, nodes, gpus, settings, monkeypatch):
    """JAX chooses the devices as it really would, and is stopped before it connects."""

    def connect(address, index, **_):
        raise ConnectingError(address, distributed.global_state.num_processes, index)

    slurm = {"JOB_ID": 1, "STEP_NODELIST": "localhost", "NTASKS": 4, "PROCID": 3, "STEP_NUM_NODES": nodes}
    for name, value in (slurm | {"LOCALID": gpus or 0}).items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    monkeypatch.setattr(distributed.xla_bridge, "backends_are_initialized", lambda: False)
    monkeypatch.setattr(distributed.config, "update", settings.__setitem__)
    monkeypatch.setattr(distributed, "global_state", distributed.State())
    monkeypatch.setattr(distributed._jax, "get_distributed_runtime_client", connect)
    with pytest.raises(ConnectingError) as caught:
        run(f"--coordinator 127.0.0.1:1234 {options} list")
    assert caught.value.args == ("127.0.0.1:1234", 4, 3)
    assert settings.get("jax_cuda_visible_devices") == gpus
    assert "jax_compilation_cache_dir" not in settings
