"""Checks of an environment's keywords. Each raises `ValueError` with the accepted values."""

from collections.abc import Sequence

from voxgym.worlds import fields


def integer(env: object, name: str, low: int, high: int = 1024, *, odd: bool = False) -> int:
    value = fields.integer(getattr(env, name), name, low, high)
    if odd and value % 2 == 0:
        raise fields.refusal(name, f"an odd integer from {low} to {high}", value)
    return value


def flags(env: object, *names: str) -> None:
    for name in names:
        fields.flag(getattr(env, name), name)


def word(env: object, name: str, accepted: Sequence[str]) -> str:
    """Takes the word in any letter case, or a class of that name, as MiniGrid's `obstacle_type=Lava`."""
    value = getattr(env, name)
    return fields.word(value.__name__ if isinstance(value, type) else value, name, accepted)


def point(env: object, name: str, low: int, x_max: int, y_max: int) -> tuple[int, int]:
    """Takes MiniGrid's `(x, y)`, and returns `(row, col)`."""
    value = getattr(env, name)
    if not isinstance(value, tuple) or len(value) != 2:
        raise fields.refusal(name, "a pair (x, y)", value)
    x, y = (
        fields.integer(value[0], f"{name}[0]", low, x_max),
        fields.integer(value[1], f"{name}[1]", low, y_max),
    )
    return y, x
