"""Keeps a traced program on disk for the commands.

JAX's cache spares the compiler, but finds a program only after tracing it, which takes half as long again.
So the traced program is stored too, under a digest of everything that decides it.
"""

import hashlib
import sys
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import equinox
import jax
import jaxlib
import numpy as np
import optax
from jax import Array, export

from voxgym.core.files import replace_file

MOST_TRACES = 32

Flat = Callable[..., Sequence[Array]]


def traced_once(function: Flat, arguments: Sequence[Array], purpose: str, folder: Path) -> Flat:
    """`function` for arguments like these, traced now only if no earlier process has left it in `folder`.

    Args:
        function: takes and returns arrays. It must run no code but voxgym's and its dependencies'.
        arguments: arrays on the devices where it will run.
        purpose: all that the function closes over, in words that are the same in any process.
        folder: holds the traces that were used most recently. Faults in it cost only time.
    """
    path = folder / f"{_digest(purpose, arguments)}.trace"
    with suppress(OSError, zlib.error):
        # zlib's checksum finds any damage.
        stored = export.deserialize(bytearray(zlib.decompress(path.read_bytes())))
        with suppress(OSError):
            path.touch()
        return stored.call
    content = export.export(jax.jit(function))(*arguments).serialize()
    with suppress(OSError, ValueError):
        folder.mkdir(parents=True, exist_ok=True)
        replace_file(path, zlib.compress(content, 1))
        for old in sorted(folder.glob("*.trace"), key=lambda kept: kept.stat().st_mtime_ns)[:-MOST_TRACES]:
            old.unlink()
    # Read back, so that JAX's cache sees the very program that a later process will show it.
    return export.deserialize(content).call


def _digest(purpose: str, arguments: Sequence[Array]) -> str:
    libraries: Any = jax, jaxlib, np, equinox, optax
    facts = (
        purpose,
        [(array.shape, array.dtype, array.weak_type, array.sharding) for array in arguments],
        [sys.version, *(library.__version__ for library in libraries)],
        [jax.default_backend(), sorted(jax.config.values.items())],
    )
    return hashlib.sha256(repr(facts).encode() + _SOURCE_DIGEST).hexdigest()


def source_digest(package: Path) -> bytes:
    sources = (path for path in sorted(package.rglob("*")) if path.suffix in (".py", ".json"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


# Taken on import, since the files may change while the code that was read from them runs.
_SOURCE_DIGEST = source_digest(Path(__file__).parents[1])
