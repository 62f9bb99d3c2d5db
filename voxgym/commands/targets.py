"""The ID|FILE argument, and the options that go with it."""

import ast
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from voxgym import registry
from voxgym.worlds.playable import open_world


def takes_target[Command: Callable[..., Any]](command: Command) -> Command:
    """Adds the parameters `target`, `options` and `seed`."""
    command = click.option("--seed", type=click.IntRange(0), default=0, show_default=True)(command)
    keyword = "A keyword of the task, such as size=12. May be repeated."
    command = click.option("--option", "-o", "options", metavar="NAME=VALUE", multiple=True, help=keyword)(
        command
    )
    return click.argument("target", metavar="ID|FILE")(command)


def resolve(target: str, options: tuple[str, ...] = ()) -> tuple[str, dict[str, Any]]:
    """The id and the keywords that make the target."""
    keywords = dict(map(_keyword, options))
    is_file = Path(target).is_file() or target.lower().endswith((".json", ".txt"))
    env_id = target.removeprefix(f"{registry.NAMESPACE}/")
    if is_file and env_id not in registry.REGISTRY:
        if "world" in keywords:
            raise ValueError(f"{target} is the world, so --option world= must be left out")
        keywords["world"] = world = open_world(target)
        env_id = "GridWorld-v0" if world.is_gridworld else "VoxelWorld-v0"
    registry.check_keywords(env_id, keywords)
    return env_id, keywords


def _keyword(option: str) -> tuple[str, Any]:
    name, equals, text = option.partition("=")
    if not equals:
        raise ValueError(f"--option takes NAME=VALUE, not {option!r}")
    return name, parse_value(text)


def parse_value(text: str) -> Any:
    """The Python literal that the text spells, or else the text."""
    try:
        return ast.literal_eval(text.title() if text.lower() in ("true", "false", "none") else text)
    except ValueError, SyntaxError:
        return text
