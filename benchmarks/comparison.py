"""Runs libraries side by side on one task."""

import os
from collections.abc import Iterable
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
from voxgym import sample_robot
from voxgym.envs.voxel.ids import EVOGYM_IDS, VOXEL_IDS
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
EVOGYM_TASKS = tuple(EVOGYM_IDS)

_installed: dict[tuple[str, Platform], Installation] = {}


def family(task: str) -> str:
    return "voxel" if task in VOXEL_IDS else "gridworld"


def packages_for(task: str) -> tuple[str, ...]:
    return tuple(name for name, library in LIBRARIES.items() if library.family in (None, family(task)))


def installation(package: str, platform: Platform) -> Installation:
    if (package, platform) not in _installed:
        _installed[package, platform] = Installation(LIBRARIES[package], platform)
    return _installed[package, platform]


def versions_in_use() -> list[str]:
    return [f"{each.library.title}: {format_versions(each.versions)}" for each in _installed.values()]


def compare(task: str, packages: Iterable[str], workload: Workload, time_limit: float) -> dict[str, Result]:
    """Runs the libraries back to back, so that drift in the machine's speed cancels in their ratio."""
    workload, row = _filled_in(task, workload), {}
    for package in packages:
        row[package] = installation(package, workload.platform).measure(task, workload, time_limit)
        click.echo(f"{task}  {LIBRARIES[package].title}: {format_rate(row[package])}", err=True)
    return row


def _filled_in(task: str, workload: Workload) -> Workload:
    cores = tuple(sorted(os.sched_getaffinity(0)))
    workload = replace(workload, cores=cores if workload.all_cores else cores[:1])
    if family(task) == "voxel":
        alone = workload.one_body or workload.interface in ("make", "nested")
        return replace(workload, bodies=_bodies(workload.body_size, 1 if alone else workload.batch))
    return replace(workload, script=_winning_script(task)) if workload.policy == "winning" else workload


@cache
def _bodies(size: int, count: int) -> tuple[list[list[int]], ...]:
    rng = np.random.default_rng(0)
    # At the usual odds, a large body is hardly ever connected.
    odds = None if size <= 10 else [0.6, 1, 1, 1, 1]
    return tuple(sample_robot((size, size), odds, rng=rng)[0].tolist() for _ in range(count))


def _winning_script(task: str) -> tuple[int, ...]:
    jax.config.update("jax_platforms", "cpu")  # A GPU must stay free for the workers.
    env = gymnasium.make(f"{VOXGYM.package}/{task}").unwrapped
    env.reset(seed=0)
    return tuple(map(int, env.solve().actions))
