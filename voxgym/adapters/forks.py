"""Lets an env go on in a forked worker.

A fork copies JAX's state but none of its threads, so once JAX has started, a child that compiles anything
waits for ever. Such a child has a fresh Python process, its *stand-in*, make its calls into JAX.
"""

import contextlib
import ctypes
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

import jax
import numpy as np
from gymnasium.vector.utils import CloudpickleWrapper

from voxgym.core import jax_internals
from voxgym.core.settings import outside_any_mesh, own_settings

SPAWN_ADVICE = 'start the workers with context="spawn", or with multiprocessing.get_context("spawn")'

# A worker may import voxgym only after it was forked.
_is_forked = multiprocessing.parent_process() and multiprocessing.get_start_method(True) == "fork"

generation = int(bool(_is_forked and jax_internals.may_have_started()))
"""The number of forks since JAX started. This process can compile only if it is 0."""

_SETTINGS = ("jax_threefry_partitionable", "jax_compilation_cache_dir")
_SERVE = "import sys; sys.path[:] = sys.argv[2:]; from voxgym.adapters.forks import serve; serve()"


def on_host[T](function: Callable[..., T], *arguments: Any) -> T:
    """Calls a function that uses JAX, on the CPU, and returns its result with NumPy's arrays for JAX's."""
    result: T
    if generation:
        result = stand_in().call(on_host, function, *arguments, by_value=True)
        return result
    with outside_any_mesh(), jax.default_device(jax_internals.host_devices()[0]), own_settings():
        result = jax.tree.map(_fetched, function(*arguments))
    return result


class StandIn:
    """A process that makes calls for this one. It ends when this one does."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connection, theirs = multiprocessing.Pipe()
        settings = {
            name.upper(): str(value) for name in _SETTINGS if (value := getattr(jax.config, name)) is not None
        }
        with theirs:
            # `multiprocessing` would refuse to start it from a daemon, which most workers are.
            self._process = subprocess.Popen(
                [sys.executable, "-c", _SERVE, str(theirs.fileno()), *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | settings | {"JAX_PLATFORMS": "cpu"},
                start_new_session=True,  # Ctrl-C is for the worker to handle.
            )

    def call[T](self, function: Callable[..., T], *arguments: Any, by_value: bool = False) -> T:
        """`by_value` is slower, but can send a class that was defined in a script or a notebook."""
        request: Any = (function, arguments)
        request = CloudpickleWrapper(request) if by_value else request
        message = pickle.dumps((os.getcwd(), jax.enable_x64.value, request))  # noqa: PTH109
        with self._lock:
            try:
                self._connection.send_bytes(message)
                reply = self._connection.recv_bytes()
            except BaseException as error:
                self._stop()  # Its answer would be taken for that of the next call.
                if isinstance(error, EOFError | ConnectionError):
                    raise RuntimeError(
                        f"the process that runs JAX for this forked worker has died; {SPAWN_ADVICE}"
                    ) from error
                raise
        result: T
        result, failure = _unwrapped(pickle.loads(reply))
        if failure is not None:
            raise failure
        return result

    def _stop(self) -> None:
        stand_in.cache_clear()
        self._connection.close()
        self._process.kill()
        self._process.wait()


@cache
def stand_in() -> StandIn:
    return StandIn()


def serve() -> None:
    """The stand-in's program."""
    with Connection(int(sys.argv[1])) as connection, contextlib.suppress(EOFError, ConnectionError):
        while True:
            connection.send_bytes(_answer(connection.recv_bytes()))


def _answer(message: bytes) -> bytes:
    try:
        folder, has_x64, request = pickle.loads(message)
        os.chdir(folder)
        function, arguments = _unwrapped(request)
        with jax.enable_x64(has_x64):
            reply: Any = function(*arguments), None
        return pickle.dumps(CloudpickleWrapper(reply) if isinstance(request, CloudpickleWrapper) else reply)
    except Exception as error:
        error.add_note(
            f"This is from the process that runs JAX for a forked worker. To do without it, {SPAWN_ADVICE}."
            f"\n{traceback.format_exc()}"
        )
        reply = None, error
        return pickle.dumps(CloudpickleWrapper(reply))


def _fetched(leaf: Any) -> Any:
    return np.array(leaf) if isinstance(leaf, jax.Array) else leaf


def _unwrapped(value: Any) -> Any:
    return value.fn if isinstance(value, CloudpickleWrapper) else value


def _after_fork() -> None:
    global generation
    generation += bool(generation or jax_internals.may_have_started())
    stand_in.cache_clear()
    if generation:
        # On exit, Python would destroy JAX's thread pools, and crash on joining threads that are not there.
        modules = [module for name, module in list(sys.modules.items()) if name.startswith(("jax", "voxgym"))]
        ctypes.pythonapi.Py_IncRef(ctypes.py_object([dict(vars(module)) for module in modules if module]))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
