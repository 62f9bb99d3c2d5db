"""Walks a traced program, with nothing from `jax.extend`, which may change in any release."""

from collections.abc import Iterator
from typing import Any


def inner_jaxprs(equation: Any) -> list[Any]:
    """The programs that an equation calls, such as a loop's body or each arm of a branch."""
    groups = (value if isinstance(value, tuple) else (value,) for value in equation.params.values())
    return [value for group in groups for value in group if hasattr(value, "eqns")]


def all_equations(jaxpr: Any) -> Iterator[Any]:
    for equation in jaxpr.eqns:
        yield equation
        for inner in inner_jaxprs(equation):
            yield from all_equations(inner)
