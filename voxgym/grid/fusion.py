"""Control over what is compiled together."""

from collections.abc import Callable
from functools import partial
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


def computed(function: Callable[[], Tree]) -> Tree:
    """The result of `function`, computed once and kept in memory.

    XLA copies cheap-looking work into each loop that reads its result, which repeats the work and can
    stop the loop from being vectorised. On CPU it fuses straight through `lax.optimization_barrier`, but
    not through a branch whose outcome the barrier hides.
    """

    def behind_a_branch() -> Tree:
        never = partial(jax.tree.map, jnp.zeros_like, jax.eval_shape(function))
        result: Tree = lax.cond(lax.optimization_barrier(True), function, never)
        return result

    result: Tree = lax.platform_dependent(cpu=behind_a_branch, default=function)
    return result


@typed_jit(inline=True)
def stored(arrays: Tree) -> Tree:
    """`computed`, for values at hand. It can cost a copy."""
    return computed(lambda: arrays)
