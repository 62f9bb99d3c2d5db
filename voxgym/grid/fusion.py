"""Control over what is compiled together."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import jax
import jax.numpy as jnp
from jax import lax

Tree = TypeVar("Tree")
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def typed_jit(**options: Any) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """`jax.jit`, which also saves tracing a function twice, with the signature kept for type checkers."""
    return lambda function: jax.jit(function, **options)


@typed_jit(inline=True)
def stored(arrays: Tree) -> Tree:
    """The same values, computed once and kept in memory.

    XLA copies cheap-looking work into each loop that reads its result, which repeats the work and can
    stop the loop from being vectorised. On CPU it fuses straight through `lax.optimization_barrier`, but
    not through a branch whose outcome the barrier hides.
    """

    def behind_a_branch(arrays: Tree) -> Tree:
        always = lax.optimization_barrier(True)
        result: Tree = lax.cond(always, lambda: arrays, lambda: jax.tree.map(jnp.zeros_like, arrays))
        return result

    result: Tree = lax.platform_dependent(arrays, cpu=behind_a_branch, default=lambda arrays: arrays)
    return result
