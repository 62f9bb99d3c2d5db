"""Installs a library in an environment of its own, and runs workers there."""

import dataclasses
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any

from benchmarks.libraries import Library
from benchmarks.records import JITTED, READY, Counts, Platform, Result, Timing, Workload
from benchmarks.turns import Turns

HERE = Path(__file__).resolve().parent
CHILD_VARIABLES = {
    "JAX_PLATFORMS": "cpu",  # unless a workload names the GPU
    "JAX_ENABLE_COMPILATION_CACHE": "false",  # a cache hit is not a compile time
    "JAX_TRACEBACK_FILTERING": "off",  # its notice would follow the error, which must be the last line
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # several workers share a GPU
}
# glibc hands large buffers back to the kernel after every rollout, and the page faults of the next can
# outweigh its steps. These keep the buffers, as one long compiled training loop would.
KEEP_BUFFERS = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)}


class CommandError(Exception):
    """A child process failed. The message is its error output."""


class Installation:
    """A library made ready to run. If that failed, `error` says why and every task reports it.

    Args:
        is_installed: whether the invoking interpreter already has the library.
    """

    def __init__(self, library: Library, platform: Platform = "cpu", is_installed: bool = False) -> None:
        self.library = library
        self._measured: dict[str, Result] = {}
        self.names: list[str] = []
        self.versions: dict[str, str] = {}
        self.error: str | None = None
        try:
            self._python = Path(sys.executable) if is_installed else install(library, platform)
            description = self._ask_worker("describe", {})
            self.names, self.versions = description["names"], description["versions"]
        except CommandError as error:
            self.error = str(error)

    def has(self, task: str) -> bool:
        return self.library.task_name(task) in self.names

    def measure(self, task: str, workload: Workload, time_limit: float, turns: Turns | None = None) -> Result:
        """Times one task, unless this library has just done the same work for another comparison.

        Args:
            turns: shared by the threads that measure on one GPU at once.
        """
        with (turns or Turns(1)).place() as wait_for_turn:
            if self.error is not None:
                return Result("failed", error=self.error)
            own = self.library.own_form(workload)
            if own is None or not self.has(task):
                return Result("absent")
            key = repr((task, own))
            if key not in self._measured:
                self._measured[key] = self._run(self.library.task_name(task), own, time_limit, wait_for_turn)
            return self._measured[key]

    def count(self, task: str, workload: Workload) -> Counts:
        """Compiles one task for an H100, and counts what a step asks of it."""
        arguments = {"name": self.library.task_name(task), "workload": dataclasses.asdict(workload)}
        return Counts(**self._ask_worker("count", arguments, JAX_SKIP_CUDA_CONSTRAINTS_CHECK="1"))

    def _run(
        self, name: str | None, workload: Workload, time_limit: float, wait_for_turn: Callable[[], None]
    ) -> Result:
        """Each run has a fresh process, so that no cache or peak of memory carries over."""
        variables = {"JAX_PLATFORMS": workload.platform}
        if workload.interface in JITTED and workload.platform == "cpu":
            variables |= KEEP_BUFFERS | {"JAX_NUM_CPU_DEVICES": str(len(workload.cores))}

        def time_on(cores: tuple[int, ...]) -> Timing:
            arguments = {"name": name, "workload": dataclasses.asdict(workload) | {"cores": cores}}
            options = {"time_limit": time_limit, "when_ready": wait_for_turn}
            return Timing(**self._ask_worker("measure", arguments, **options, **variables))

        # A single environment can use more cores only as more processes.
        core_groups = (
            [(core,) for core in workload.cores] if workload.interface == "make" else [workload.cores]
        )
        try:
            with ThreadPoolExecutor(len(core_groups)) as pool:
                return Result("ok", name, tuple(pool.map(time_on, core_groups)))
        except subprocess.TimeoutExpired:
            return Result("timed out", name, error=f"no result within {time_limit:g} s")
        except CommandError as error:
            return Result("failed", name, error=str(error))

    def _ask_worker(self, command: str, arguments: dict[str, Any], **options: Any) -> Any:
        request = json.dumps({"package": self.library.package, **arguments})
        output = run(self._python, "-m", "benchmarks.worker", command, request=request, **options)
        return json.loads(output.splitlines()[-1])  # libraries may print before it


def install(library: Library, platform: Platform = "cpu") -> Path:
    """Returns an interpreter that has the library. The peers' requirements conflict, so none is shared."""
    if not library.requirements:
        return Path(sys.executable)
    name, requirements = library.package, library.requirements
    if platform == "cuda":
        name, requirements = f"{name}-cuda", (*requirements, "jax[cuda13]")
    venv = HERE / ".venvs" / name
    python = venv / "bin" / "python"
    uv = (sys.executable, "-m", "uv", "--quiet")
    if not python.exists():
        run(*uv, "venv", "--no-project", "--clear", "--python", library.python or sys.executable, venv)
    # Does nothing once installed, but completes an interrupted install and follows a changed pin.
    run(*uv, "pip", "install", "--python", python, *requirements)
    return python


def run(
    *command: str | Path,
    request: str = "",
    time_limit: float | None = None,
    when_ready: Callable[[], None] = lambda: None,
    **variables: str,
) -> str:
    """Gives a command one line of input, and returns its output.

    If it prints `READY`, it gets an empty line once `when_ready` has returned.
    """
    options = {"cwd": HERE.parent, "env": os.environ | CHILD_VARIABLES | variables, "text": True}
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=errors, **options) as process,
    ):
        watchdog = threading.Timer(time_limit or threading.TIMEOUT_MAX, process.kill)
        watchdog.daemon = True
        watchdog.start()
        _send(process, request)
        output = ""
        for line in process.stdout:
            output += line
            if line.strip() == READY:
                when_ready()
                _send(process, "")
        process.wait()
        timed_out = watchdog.finished.is_set()
        watchdog.cancel()
        if timed_out:
            raise subprocess.TimeoutExpired(command, time_limit)
        if process.returncode != 0:
            errors.seek(0)
            raise CommandError(errors.read().strip() or f"exit status {process.returncode}")
    return output


def _send(process: subprocess.Popen, line: str) -> None:
    with suppress(BrokenPipeError):  # The exit status tells why it has gone.
        process.stdin.buffer.raw.write(line.encode() + b"\n")
