"""Installs a library in an environment of its own, and runs workers there."""

import dataclasses
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.libraries import Library
from benchmarks.records import JITTED, Platform, Result, Timing, Workload

HERE = Path(__file__).resolve().parent
CHILD_VARIABLES = {
    "JAX_PLATFORMS": "cpu",  # unless a workload names the GPU
    "JAX_ENABLE_COMPILATION_CACHE": "false",  # a cache hit is not a compile time
    "JAX_TRACEBACK_FILTERING": "off",  # its notice would follow the error, which must be the last line
}
# glibc hands large buffers back to the kernel after every rollout, and the page faults of the next can
# outweigh its steps. These keep the buffers, as one long compiled training loop would.
KEEP_BUFFERS = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)}


class CommandError(Exception):
    """A child process failed. The message is its error output."""


class Installation:
    """A library made ready to run. If that failed, `error` says why and every task reports it."""

    def __init__(self, library: Library, platform: Platform = "cpu") -> None:
        self.library = library
        self._measured: dict[str, Result] = {}
        self.names: list[str] = []
        self.versions: dict[str, str] = {}
        self.error: str | None = None
        try:
            self._python = install(library, platform)
            description = self._ask_worker("describe", {})
            self.names, self.versions = description["names"], description["versions"]
        except CommandError as error:
            self.error = str(error)

    def has(self, task: str) -> bool:
        return self.library.task_name(task) in self.names

    def measure(self, task: str, workload: Workload, time_limit: float) -> Result:
        """Times one task, unless this library has just done the same work for another comparison."""
        if self.error is not None:
            return Result("failed", error=self.error)
        own = self.library.own_form(workload)
        if own is None or not self.has(task):
            return Result("absent")
        key = repr((task, own))
        if key not in self._measured:
            self._measured[key] = self._run(self.library.task_name(task), own, time_limit)
        return self._measured[key]

    def _run(self, name: str | None, workload: Workload, time_limit: float) -> Result:
        """Each run has a fresh process, so that no cache or peak of memory carries over."""
        variables = {"JAX_PLATFORMS": workload.platform}
        if workload.interface in JITTED:
            variables |= KEEP_BUFFERS | {"JAX_NUM_CPU_DEVICES": str(len(workload.cores))}

        def time_on(cores: tuple[int, ...]) -> Timing:
            arguments = {"name": name, "workload": dataclasses.asdict(workload) | {"cores": cores}}
            return Timing(**self._ask_worker("measure", arguments, time_limit, **variables))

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

    def _ask_worker(
        self, command: str, arguments: dict[str, Any], time_limit: float | None = None, **variables: str
    ) -> Any:
        request = json.dumps({"package": self.library.package, **arguments})
        worker = (self._python, "-m", "benchmarks.worker")
        output = run(*worker, command, request=request, time_limit=time_limit, **variables)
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


def run(*command: str | Path, request: str = "", time_limit: float | None = None, **variables: str) -> str:
    process = subprocess.run(
        command,
        cwd=HERE.parent,
        env=os.environ | CHILD_VARIABLES | variables,
        input=request,
        capture_output=True,
        text=True,
        timeout=time_limit,
    )
    if process.returncode != 0:
        raise CommandError(process.stderr.strip() or f"exit status {process.returncode}")
    return process.stdout
