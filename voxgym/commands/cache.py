"""Keeps the commands' compiled programs between runs, in JAX's persistent cache."""

import os
import warnings
from pathlib import Path

import jax
import platformdirs

MAX_CACHE_BYTES = 2**29


def _folder() -> Path:
    return platformdirs.user_cache_path("voxgym", appauthor=False)


def keep_compiled_programs() -> None:
    """Turns the cache on, in the user's cache folder. Whatever the user has told JAX about it stands."""
    if jax.config.values["jax_compilation_cache_dir"] is not None:
        return
    settings = {
        "jax_compilation_cache_dir": str(_folder()),
        "jax_compilation_cache_max_size": MAX_CACHE_BYTES,
        "jax_persistent_cache_min_compile_time_secs": 0.1,
        # XLA's own caches for GPUs have no bound on their size, and a fault in them stops the compiler.
        "jax_persistent_cache_enable_xla_caches": "none",
    }
    for name, value in settings.items():
        if name.upper() not in os.environ:
            jax.config.update(name, value)
    # JAX warns of an entry that it cannot read or write, and compiles the program as if it had no cache.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")


def traces_folder() -> Path | None:
    """Where to keep traced programs, if the commands' own cache is in use."""
    settings = jax.config.values
    is_ours = settings["jax_compilation_cache_dir"] == str(_folder())
    is_on = settings["jax_enable_compilation_cache"] and settings["jax_compilation_cache_max_size"] != 0
    return _folder() / "traces" if is_ours and is_on else None
