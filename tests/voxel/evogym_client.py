"""Runs this folder's scripts in the interpreter that `EVOGYM_PYTHON` names, or else in the benchmark's."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BENCHMARK_PYTHON = ROOT / "benchmarks" / ".venvs" / "evogym" / "bin" / "python"


def run_in_evogym(script: str, *arguments: Path) -> None:
    python = Path(os.environ.get("EVOGYM_PYTHON", BENCHMARK_PYTHON))
    if not python.exists():
        raise SystemExit("Set EVOGYM_PYTHON, or install EvoGym with `python -m benchmarks Walker-v0`.")
    subprocess.run(
        [python, HERE / script, *arguments],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        check=True,
        stdout=subprocess.DEVNULL,
    )


def play_in_evogym(jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        request, answer = Path(folder, "jobs.json"), Path(folder, "results.json")
        request.write_text(json.dumps(jobs, default=np.ndarray.tolist))
        run_in_evogym("evogym_oracle.py", request, answer)
        return json.loads(answer.read_text())
