"""What makes a call from Python cheap: CPU devices that run it on the caller's thread, as one kernel."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend.core import Jaxpr, JaxprEqn, jaxprs_in_params
from jaxlib.xla_client import make_cpu_client

from voxgym import parallel

# XLA cannot put sorts, callbacks or library calls in such a kernel, so only what is known to work goes in.
_INLINE_PRIMITIVES = frozenset(
    """abs add and bitcast_convert_type broadcast_in_dim concatenate cond convert_element_type cumsum
    custom_vmap_call div dynamic_slice dynamic_update_slice eq gather ge gt iota jit le le_to lt lt_to max min
    mul ne neg not optimization_barrier or pad platform_index population_count reduce_and reduce_max
    reduce_min reduce_or reduce_sum rem reshape rev scan select_n shift_left shift_right_arithmetic
    shift_right_logical sign slice split squeeze stack sub transpose unstack while xor""".split()  # noqa: SIM905
)

_MOST_INLINE_SCATTERS = 8


@cache
def host_devices() -> tuple[Any, ...]:
    """A device for each core, on a client of our own, which leaves the program's JAX settings alone.

    JAX's client hands each call to another thread and waits, which takes longer than a small step.
    """
    client: Any = make_cpu_client(asynchronous=False, num_devices=parallel.core_count())
    return tuple(client.local_devices())


def fits_one_kernel(jaxpr: Jaxpr) -> bool:
    return all(map(_is_inline, _equations(jaxpr)))


def options_for_a_batched_kernel(jaxpr: Jaxpr) -> dict[str, Any] | None:
    """Compiler options with which a `vmap` of the function is worth making one kernel, if there are any.

    Under `vmap` each write is a scatter. Such a kernel can hold it only as a slower loop, which XLA can be
    asked for only before jax 0.11.
    """
    is_worth_it = jax.__version_info__ < (0, 11) and _count_scatters(jaxpr) <= _MOST_INLINE_SCATTERS
    return {"xla_cpu_use_fusion_emitters": False} if is_worth_it else None


def as_one_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Has XLA compile a function as it does a small loop. Otherwise each operation is dispatched alone.

    The function must read all its arguments, since XLA aborts on such a kernel that does not.
    """

    def marked(*arguments: Any) -> Any:
        (first, *rest), structure = jax.tree.flatten(jax.jit(function)(*arguments))
        first = set_xla_metadata(first, xla_cpu_small_call="true", inlineable="false")  # This marks the call.
        return jax.tree.unflatten(structure, [first, *rest])

    return marked


def _equations(jaxpr: Jaxpr) -> Iterator[JaxprEqn]:
    for equation in jaxpr.eqns:
        yield equation
        for inner in jaxprs_in_params(equation.params):
            yield from _equations(inner)


def _count_scatters(jaxpr: Jaxpr) -> int:
    return sum(
        equation.primitive.name.startswith("scatter")
        + equation.params.get("length", 1) * sum(map(_count_scatters, jaxprs_in_params(equation.params)))
        for equation in jaxpr.eqns
    )


def _is_inline(equation: JaxprEqn) -> bool:
    name, inputs = equation.primitive.name, list[Any](variable.aval for variable in equation.invars)
    if name in ("scatter", "scatter-add"):
        return bool(inputs[1].ndim == 1)  # With one index it becomes a plain write.
    if name.startswith("reduce_") and jnp.issubdtype(inputs[0].dtype, jnp.floating):
        return False  # XLA may hand it to a library.
    return name in _INLINE_PRIMITIVES
