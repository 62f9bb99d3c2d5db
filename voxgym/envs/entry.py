"""A row of the registry."""

from typing import Any, NamedTuple

from voxgym.envs.base import AnyEnvironment


class Entry(NamedTuple):
    task: type[AnyEnvironment]
    keywords: dict[str, Any]


def entry(task: type[AnyEnvironment], **keywords: Any) -> Entry:
    return Entry(task, keywords)
