"""Runs libraries side by side on one task."""

import os
import statistics
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import click
import gymnasium
import jax
import numpy as np

from benchmarks.installation import Installation
from benchmarks.libraries import LIBRARIES, VOXGYM
from benchmarks.records import Platform, Result, Workload
from benchmarks.report import format_rate, format_versions
from benchmarks.turns import Turns
from voxgym import sample_robot
from voxgym.envs.voxel.ids import EVOGYM_IDS, VOXEL_IDS
from voxgym.parallel import core_count
from voxgym.registry import ids

HEADLINE_TASKS = tuple(
    f"MiniGrid-{name}-v0"
    for name in (
        "Empty-8x8",
        "DoorKey-8x8",
        "FourRooms",
        "Dynamic-Obstacles-8x8",
        "KeyCorridorS3R3",
        "LavaCrossingS9N2",
    )
)
MINIGRID_TASKS = tuple(name for name in ids() if name.startswith("MiniGrid-"))
BABYAI_TASKS = tuple(name for name in ids() if name.startswith("BabyAI-"))
EVOGYM_TASKS = tuple(EVOGYM_IDS)

_SOLVED_LEVELS = 20

jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    default=core_count(),
    help="Processes that compile for a GPU at once.",
)
installed_peers_option = click.option(
    "--installed-peers",
    is_flag=True,
    help="Use the peers that this interpreter has, instead of installing each under benchmarks/.venvs.",
)


def family(task: str) -> str:
    return "voxel" if task in VOXEL_IDS else "gridworld"


def packages_for(task: str) -> tuple[str, ...]:
    return tuple(name for name, library in LIBRARIES.items() if library.family in (None, family(task)))


class Bench:
    """Installs each library when it is first needed, and times it."""

    def __init__(self, installed_peers: bool = False, jobs: int = 1) -> None:
        self.installed_peers, self.jobs = installed_peers, jobs
        self._installed: dict[tuple[str, Platform], Installation] = {}

    def installation(self, package: str, platform: Platform) -> Installation:
        if (package, platform) not in self._installed:
            library = LIBRARIES[package]
            self._installed[package, platform] = Installation(library, platform, self.installed_peers)
        return self._installed[package, platform]

    def versions_in_use(self) -> list[str]:
        return [f"{one.library.title}: {format_versions(one.versions)}" for one in self._installed.values()]

    def compare(
        self, task: str, packages: Iterable[str], workload: Workload, time_limit: float
    ) -> dict[str, Result]:
        """Runs the libraries back to back, so that drift in the machine's speed cancels in their ratio."""
        return {package: self._measure(task, package, workload, time_limit) for package in packages}

    def measure_on_gpu(self, runs: Sequence[tuple[str, str, Workload]], time_limit: float) -> None:
        """Measures each task, package and workload ahead of `compare`, compiling `jobs` of them at once."""
        runs = [run for run in runs if self.installation(run[1], run[2].platform).has(run[0])]
        for first in range(0, len(runs), self.jobs):
            group = runs[first : first + self.jobs]
            turns = Turns(len(group))
            with ThreadPoolExecutor(len(group)) as pool:
                for job in [pool.submit(self._measure, *run, time_limit, turns) for run in group]:
                    job.result()

    def _measure(
        self, task: str, package: str, workload: Workload, time_limit: float, turns: Turns | None = None
    ) -> Result:
        installation = self.installation(package, workload.platform)
        result = installation.measure(task, filled_in(task, workload), time_limit, turns)
        click.echo(f"{task} x {workload.batch}  {LIBRARIES[package].title}: {format_rate(result)}", err=True)
        return result


def filled_in(task: str, workload: Workload) -> Workload:
    """The workload with its cores, and the task's bodies, script or length of episode."""
    cores = tuple(sorted(os.sched_getaffinity(0)))
    workload = replace(workload, cores=cores if workload.all_cores else cores[:1])
    if family(task) == "voxel":
        alone = workload.one_body or workload.interface in ("make", "nested")
        return replace(workload, bodies=_bodies(workload.body_size, 1 if alone else workload.batch))
    if workload.policy == "quick":
        return replace(workload, max_steps=_steps_to_win(task))
    return replace(workload, script=_solutions(task, 1)[0]) if workload.policy == "winning" else workload


@cache
def _bodies(size: int, count: int) -> tuple[list[list[int]], ...]:
    rng = np.random.default_rng(0)
    # At the usual odds, a large body is hardly ever connected.
    odds = None if size <= 10 else [0.6, 1, 1, 1, 1]
    return tuple(sample_robot((size, size), odds, rng=rng)[0].tolist() for _ in range(count))


@cache
def _steps_to_win(task: str) -> int:
    """No script wins a random layout, so episodes are cut at the mean length of the solver's wins."""
    return round(statistics.mean(len(actions) for actions in _solutions(task, _SOLVED_LEVELS) if actions))


def _solutions(task: str, levels: int) -> list[tuple[int, ...]]:
    jax.config.update("jax_platforms", "cpu")  # A GPU must stay free for the workers.
    env, found = gymnasium.make(gymnasium.spec(f"{VOXGYM.package}/{task}")).unwrapped, []
    for seed in range(levels):
        env.reset(seed=seed)
        found.append(tuple(map(int, env.solve().actions)))
    return found
