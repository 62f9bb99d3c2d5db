"""The settings that `voxgym train` is given, on the command line or in a TOML file."""

import itertools
import math
import re
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any

from voxgym.commands.targets import parse_value
from voxgym.core import checks
from voxgym.train.settings import checked_setting, spelled
from voxgym.worlds.files import decode, read_limited

MOST_MEMBERS = 4096
_CURRICULA_THAT_READ = {
    **dict.fromkeys(
        ("level_score", "buffer_size", "replay_percent", "temperature", "staleness"), ("plr", "accel")
    ),
    **dict.fromkeys(("mutation_share", "edits"), ("accel",)),
}

Choices = dict[str, list[Any]]
"""The values of each setting. More than one make a sweep."""


def from_assignments(assignments: Iterable[str]) -> Choices:
    """Reads texts such as `learning_rate=1e-3,2e-3`."""
    choices: Choices = {}
    for assignment in assignments:
        name, equals, text = map(str.strip, assignment.partition("="))
        if not equals or "=" in text:
            raise checks.refusal("each --set", "one NAME=VALUE or NAME=VALUE,VALUE,...", assignment)
        if name == "steps" and re.fullmatch(r"\d{1,3}(,\d{3})+", text):
            raise ValueError(
                f"commas separate the values of a sweep, so write steps={text.replace(',', '_')}"
            )
        values = text.removeprefix("[").removesuffix("]").split(",")
        _choose(choices, name, [parse_value(value.strip()) for value in values])
    return choices


def from_file(path: str) -> Choices:
    """Reads a TOML file in which each key is a setting, with one value or an array of them."""
    choices: Choices = {}
    with checks.located(path):
        for name, value in tomllib.loads(decode(read_limited(path))).items():
            if isinstance(value, dict):
                raise ValueError(f"settings stand at the top of the file, not in a table such as [{name}]")
            _choose(choices, name, value if isinstance(value, list) else [value])
    return choices


def _choose(choices: Choices, name: str, values: list[Any]) -> None:
    name = name.replace("-", "_")
    if name in choices:
        raise ValueError(f"{name} is set twice; to sweep it, list its values once")
    if not values:
        raise ValueError(f"{name} has no values")
    choices[name] = [checked_setting(name, value) for value in values]
    if len(set(choices[name])) < len(values):
        raise ValueError(f"{name} lists a value twice: {','.join(map(spelled, choices[name]))}")


def crossed(choices: Mapping[str, list[Any]], seeds: int) -> list[dict[str, Any]]:
    """Every combination of the values."""
    if (members := seeds * math.prod(map(len, choices.values()))) > MOST_MEMBERS:
        raise ValueError(f"this sweep has {members} runs, and the limit is {MOST_MEMBERS}")
    for name, methods in _CURRICULA_THAT_READ.items():
        if len(choices.get(name, ())) > 1 and set(methods).isdisjoint(choices.get("curriculum", ())):
            raise ValueError(f"sweeping {name} changes nothing without --curriculum {' or '.join(methods)}")
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]
