import gc
import os
import time

import jax
import pytest
from hypothesis import HealthCheck, settings

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["VOXGYM_NO_CACHE"] = "1"  # Commands must not fill the user's own cache.
os.environ["OMP_NUM_THREADS"] = "1"  # PyTorch's threads would spin against the other worker.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=1")  # Most of the time is compiling.
jax.config.update("jax_numpy_rank_promotion", "raise")
jax.config.update("jax_num_cpu_devices", 2)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Sends all tests of one id to one worker, which then compiles its programs once."""
    for item in items:
        if env_id := getattr(item, "callspec", None) and item.callspec.params.get("env_id"):
            item.add_marker(pytest.mark.xdist_group(env_id))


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
