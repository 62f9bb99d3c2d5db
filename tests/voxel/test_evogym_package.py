"""`voxgym.adapters.evogym` beside the real package's recorded readings."""

import json
import re
from pathlib import Path

import evogym_probes
import jax
import pytest
from evogym_probes import PROBES, plain

import voxgym.adapters.evogym.envs  # noqa: F401
from voxgym.adapters import evogym

RECORDED = json.loads(evogym_probes.READINGS.read_text())
PAGE = Path(__file__).parents[2] / "docs" / "evogym.md"
SLOW = ("benchmark_base", "genetic_algorithm", "no_robot", "task")  # Each compiles a program.


def differences(ours, theirs, place=""):
    """How far apart each pair of numbers is. Anything else must be equal."""
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys(), place
        return [gap for key in theirs for gap in differences(ours[key], theirs[key], f"{place}.{key}")]
    if isinstance(theirs, list):
        assert len(ours) == len(theirs), place
        pairs = enumerate(zip(ours, theirs, strict=True))
        return [gap for index, pair in pairs for gap in differences(*pair, f"{place}[{index}]")]
    if isinstance(theirs, float):
        return [(abs(ours - theirs), place)]
    assert ours == theirs, place
    return [(0, place)]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.slow) if name in SLOW else name for name in PROBES]
)
@pytest.mark.xdist_group("evogym")
@pytest.mark.filterwarnings("ignore:.*is out of date")
def test_readings_agree_with_evogyms(name):
    gaps = differences(plain(PROBES[name](evogym)), RECORDED[name])
    assert not [(gap, place) for gap, place in gaps if not gap <= 1e-9]
    assert not jax.enable_x64.value


def test_each_public_name_is_probed_with_its_parameters_or_is_on_the_migration_page():
    ours = plain(evogym_probes.public_names(evogym))
    probes = [Path(evogym_probes.__file__), *evogym_probes.EXAMPLES.glob("*.py")]
    probes.append(Path(__file__).with_name("test_evogym_interfaces.py"))  # Pictures cannot be compared.
    used = set(re.findall(r"\w+", "".join(path.read_text() for path in probes)))
    missing = PAGE.read_text().partition("## What is missing")[2].partition("\n## ")[0]
    listed = set(re.findall(r"\w+", " ".join(re.findall(r"^\|([^|]*)\|", missing, re.MULTILINE))))
    for name, parameters in RECORDED["names"].items():
        word = name.rpartition(".")[2]
        if name not in ours:
            assert word in listed, f"{name} is neither here nor listed"
            continue
        assert word in used, f"{name} is in no probe"
        assert (ours[name] or [])[: len(parameters or [])] == (parameters or []) or not parameters, name
