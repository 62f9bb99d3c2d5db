"""Checks the settings of a `Config`, and tells which configs of a sweep can train together."""

import dataclasses
import difflib
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Literal, get_args, get_origin

import jax

from voxgym.core import checks
from voxgym.train.ppo import Config

_TYPES: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(Config)}
_RANGES: dict[Any, tuple[Any, Any]] = {
    # A setting that is not named has the range of its type.
    int: (1, 2**20),
    float: (0, 1e6),
    "steps": (1, 2**40),
    "hidden": (1, 2**14),
    "replay_percent": (1, 99),
    "edits": (1, 2**10),
    **dict.fromkeys(("learning_rate", "discount", "gae_lambda", "staleness", "mutation_share"), (0, 1)),
    **dict.fromkeys(("advantage_floor", "clip", "max_grad_norm", "temperature"), (1e-8, 1e6)),
}
# What CleanRL, PureJaxRL and Stable-Baselines3 call a setting, where its spelling would not lead to ours.
_OTHER_NAMES = {
    "lr": "learning_rate",
    "gamma": "discount",
    "total_timesteps": "steps",
    "update_epochs": "epochs",
    **dict.fromkeys(("n_steps", "num_steps"), "horizon"),
    **dict.fromkeys(("ent_coef", "entropy"), "spread_weight"),
    **dict.fromkeys(("clip_coef", "clip_range"), "clip"),
    "vf_coef": "value_weight",
}


def checked_config(settings: Mapping[str, Any]) -> Config:
    """The config with these settings. One that is unknown or out of range raises a `ValueError`."""
    config = Config(**{name: checked_setting(name, value) for name, value in settings.items()})
    if config.num_envs % config.minibatches:
        raise ValueError(f"the {config.num_envs} worlds must divide into {config.minibatches} minibatches")
    return config


def checked_setting(name: str, value: Any) -> Any:
    """The value in the setting's own type, so `2e5` steps are an integer."""
    if (kind := _TYPES.get(name)) is None:
        raise ValueError(f"unknown setting {checks.shown(name)}; {_advice(name)}")
    if kind is bool:
        return checks.flag(value, name)
    if get_origin(kind) is Literal:
        return checks.word("none" if value is None else value, name, get_args(kind))
    low, high = _RANGES.get(name, _RANGES[kind])
    if kind is int:
        is_whole = isinstance(value, float) and value.is_integer()
        return checks.integer(int(value) if is_whole else value, name, low, high)
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:
        raise checks.refusal(name, f"a number from {low:g} to {high:g}", value)
    return float(value)


def _advice(name: str) -> str:
    if name in ("seed", "seeds"):
        return f"it is the command's option --{name}"
    known = {own: own for own in _TYPES} | _OTHER_NAMES
    if close := difflib.get_close_matches(name.lower(), known):
        return f"did you mean {' or '.join(dict.fromkeys(known[match] for match in close))}?"
    return f"the settings are {', '.join(_TYPES)}"


def split_settings(configs: Sequence[Config]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The settings that all configs share, and the others of each."""
    records = list(map(dataclasses.asdict, configs))
    shared = {name: value for name, value in records[0].items() if all(r[name] == value for r in records)}
    return shared, [{name: record[name] for name in record if name not in shared} for record in records]


def batches(configs: Sequence[Config]) -> list[list[int]]:
    """The indices of the configs, grouped so that those with equal shapes and lengths train as one batch."""
    groups: dict[Any, list[int]] = {}
    for index, config in enumerate(configs):
        groups.setdefault((jax.tree.structure(config), config.updates), []).append(index)
    return list(groups.values())


def label(settings: Mapping[str, Any]) -> str:
    """Settings as one text, such as `learning_rate=0.001,recurrent=true`."""
    return ",".join(f"{name}={spelled(value)}" for name, value in settings.items())


def spelled(value: Any) -> str:
    return str(value).lower()
