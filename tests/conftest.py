import gc
import os
import time
from collections import Counter

import jax
import pytest
from hypothesis import HealthCheck, settings

from voxgym.envs.gridworld.babyai.ids import BABYAI_IDS

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["VOXGYM_NO_CACHE"] = "1"  # Commands must not fill the user's own cache.
os.environ["OMP_NUM_THREADS"] = "1"  # PyTorch's threads would spin against the other worker.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")  # Most of the time is compiling.
gc.set_threshold(50_000)  # Tracing makes many objects, and the usual threshold would scan them often.
jax.config.update("jax_numpy_rank_promotion", "raise")
jax.config.update("jax_num_cpu_devices", 2)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# An id for each kind of rule and generator, and a voxel task for each kind of scene.
REPRESENTATIVE_IDS = {
    *("MiniGrid-DoorKey-8x8-v0", "MiniGrid-Dynamic-Obstacles-Random-6x6-v0", "MiniGrid-Fetch-8x8-N3-v0"),
    *("MiniGrid-KeyCorridorS3R3-v0", "MiniGrid-LavaGapS7-v0", "MiniGrid-MultiRoom-N2-S4-v0", "GridWorld-v0"),
    *("BabyAI-PutNextLocal-v0", "Walker-v0", "Carrier-v0", "Hurdler-v0", "VoxelWorld-v0"),
}

# The BabyAI ids differ only in their generators, which take long to compile. Each is still compared with
# MiniGrid, by tests whose parameter is not called `env_id`.
SKIPPED_IDS = BABYAI_IDS.keys() - REPRESENTATIVE_IDS - {"BabyAI-BossLevel-v0", "BabyAI-KeyInBox-v0"}


def pytest_addoption(parser):
    parser.addoption("--every-id", action="store_true", help="give every BabyAI id the tests of every id")
    parser.addoption("--whole-tutorial", action="store_true", help="train for as long as the tutorial says")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Sends all tests of one id to one worker, which then compiles its programs once.

    Of a test that runs for many ids, the cases for all but the representative ids are slow.
    """
    ids = {item: _id_of(item) for item in items}
    distinct = {(item.path, item.originalname, name) for item, name in ids.items() if name}
    cases = Counter(case[:2] for case in distinct)
    for item in filter(ids.get, ids):
        if "env_id" in item.callspec.params:
            item.add_marker(pytest.mark.xdist_group(ids[item]))
        if (
            cases[item.path, item.originalname] > len(REPRESENTATIVE_IDS)
            and ids[item] not in REPRESENTATIVE_IDS
        ):
            item.add_marker(pytest.mark.slow)
            if ids[item] in SKIPPED_IDS and not config.getoption("--every-id"):
                items.remove(item)


def _id_of(item):
    params = item.callspec.params if hasattr(item, "callspec") else {}
    name = params.get("env_id") or params.get("task")
    return name if isinstance(name, str) else None


_cleared_at = time.monotonic()


def pytest_runtest_teardown(item, nextitem):
    """Drops compiled programs now and then. Thousands slow the process, and use up its memory mappings."""
    global _cleared_at
    if nextitem and _subject(nextitem) != _subject(item) and time.monotonic() - _cleared_at > 20:
        jax.clear_caches()
        gc.collect()
        _cleared_at = time.monotonic()


def _subject(item):
    group = item.get_closest_marker("xdist_group")
    return group.args if group else item.path
