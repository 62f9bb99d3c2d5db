"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Makes a failed import inside it name the command that installs the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        command = f'pip install ".[{extra}]"'
        raise ModuleNotFoundError(
            f"{error.name} is missing; in a checkout of voxgym, run: {command}", name=error.name
        ) from None
