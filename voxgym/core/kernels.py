"""Tools that keep an accelerator's kernels few and small, and leave a CPU's program as it is."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from voxgym.core.jaxprs import inner_jaxprs
from voxgym.core.platforms import Schedule, scheduled
from voxgym.core.tracing import typed_jit

_MOST_UNROLLED = 16


def short_scan[Carry, Item, Output](
    body: Callable[[Carry, Item], tuple[Carry, Output]],
    first: Carry,
    items: Item,
    *,
    unroll_on_cpu: int = 1,
    reverse: bool = False,
) -> tuple[Carry, Output]:
    """`lax.scan`, unrolled on an accelerator, where each trip round a loop would launch several kernels."""

    def scan(schedule: Schedule) -> tuple[Carry, Output]:
        unroll = unroll_on_cpu if schedule is Schedule.CPU else _MOST_UNROLLED
        return lax.scan(body, first, items, reverse=reverse, unroll=unroll)

    is_always_unrolled = len(jax.tree.leaves(items)[0]) <= unroll_on_cpu
    return scan(Schedule.CPU) if is_always_unrolled else scheduled(scan)


@typed_jit(inline=True)
def kernel_result[Output](arrays: Output) -> Output:
    """Ends an accelerator's kernel here, so that later kernels read these arrays and do not recompute them.

    It does nothing on a CPU, whose counterpart is `platforms.stored`.
    """

    def apart(leaf: Array) -> Array | list[Array]:
        """One kernel can give several arrays only if they have one shape, so short vectors go as scalars."""
        return list(leaf) if leaf.ndim == 1 and 0 < len(leaf) <= _MOST_UNROLLED else leaf

    def kept(schedule: Schedule) -> Output:
        if schedule is Schedule.CPU:
            return arrays
        parts = lax.optimization_barrier(jax.tree.map(apart, arrays))
        joined: Output = jax.tree.map(
            lambda _, own: jnp.stack(own) if type(own) is list else own, arrays, parts
        )
        return joined

    return scheduled(kept)


def work(jaxpr: Any) -> float:
    """How many array entries a function computes, at most. A loop of unknown length makes it infinite."""
    return sum(map(_work_of_equation, jaxpr.eqns))


def _work_of_equation(equation: Any) -> float:
    if equation.primitive.name == "while":
        return math.inf
    if inner := inner_jaxprs(equation):
        trips: int = equation.params.get("length", 1)
        return trips * max(map(work, inner)) if trips else 0
    results: list[Any] = [variable.aval for variable in equation.outvars]
    return sum(getattr(result, "size", 0) for result in results)
