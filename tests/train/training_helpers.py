import csv
from pathlib import Path

import jax.numpy as jnp
import numpy as np
from click.testing import CliRunner

from voxgym.cli import main
from voxgym.envs.base import Environment
from voxgym.envs.spaces import Box
from voxgym.envs.state import Params, State

FIXTURES = Path(__file__).parent / "fixtures"


def run(command, status=0):
    """The lines that a command prints, or those of its error if it is to fail."""
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return (result.stderr if status else result.stdout).splitlines()


def files_in(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def table(folder, name="metrics.csv", without=None):
    rows = csv.DictReader((folder / name).read_text().splitlines())
    return [{column: cell for column, cell in row.items() if column != without} for row in rows]


def interrupt(*_):
    raise KeyboardInterrupt


class Treadmill(Environment):
    """Pays 1 on every step, for ever, and shows nothing. Only the time limit stops it."""

    def compile_world(self):
        return Params(max_steps_in_episode=3)

    def start(self, key, params):
        return State(jnp.int32(0))

    def advance(self, key, state, action, params):
        return State(state.step_count + 1), jnp.float32(1), jnp.array(False), {}

    def get_obs(self, state, params=None):
        return jnp.ones(1)

    def action_space(self, params=None):
        return Box(0, 1, (1,), np.float32)

    def observation_space(self, params=None):
        return Box(0, 1, (1,), np.float32)
