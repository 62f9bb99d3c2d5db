"""Recognises the failures that the command line explains."""

import re

import jax


def is_out_of_memory(error: Exception) -> bool:
    """XLA has no class for this. It reports a status, which JAX raises as either of two types."""
    is_from_xla = isinstance(error, jax.errors.JaxRuntimeError | ValueError)
    is_exhausted = is_from_xla and re.search("RESOURCE_EXHAUSTED|Out of memory", str(error)) is not None
    return is_exhausted or isinstance(error, MemoryError)
