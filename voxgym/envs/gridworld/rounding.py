"""Arithmetic that gives the same bits on every device."""

import jax.numpy as jnp
from jax import Array, lax

_FRACTION_BITS = 23
_ONE = 1 << _FRACTION_BITS


def reciprocal(value: Array) -> Array:
    """`1 / value` for a positive float32, correctly rounded. On a GPU, XLA's division is only close."""
    result: Array = lax.platform_dependent(
        value, cpu=lambda value: 1 / value, default=lambda value: rounded_reciprocal(value, 1 / value)
    )
    return result


def rounded_reciprocal(value: Array, estimate: Array) -> Array:
    """Corrects an estimate that is a few units out in the last place, with integers."""
    bits = value.view(jnp.int32)
    divisor = bits & _ONE - 1 | _ONE
    # The answer is `round(2**47 / divisor)` of these units, which are a power of two.
    exponent = bits >> _FRACTION_BITS
    unit, units_in_one = (
        (field << _FRACTION_BITS).view(jnp.float32) for field in (230 - exponent, exponent + 24)
    )
    quotient = (estimate * units_in_one).astype(jnp.int32)
    remainder = -quotient * divisor  # It is small, so wrapping round takes the place of adding 2**47.
    return (quotient + (2 * remainder + divisor) // (2 * divisor)).astype(jnp.float32) * unit
