"""Times every JAX library with the same plain `jit(scan(vmap(step)))`."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from benchmarks.records import Timing, Workload
from benchmarks.timing import time_rollouts

# 128 is PPO's usual length. A picture has 64 times the bytes of a symbolic view, so these give outputs of
# one size.
ROLLOUT_STEPS = {"partial": 128, "rgb_partial": 2}


@dataclass(frozen=True)
class JaxEnv:
    """One copy of an environment, in the terms that the libraries have in common."""

    reset: Callable[[jax.Array], Any]  # key -> state
    step: Callable[[jax.Array, Any, jax.Array], tuple[Any, Any]]  # key, state, action -> state, (obs, reward)
    set_clock: Callable[[Any, jax.Array], Any]  # state, steps taken in the episode -> state
    num_actions: int
    max_steps: int
    resets_on_every_step: bool  # true of a `lax.cond` auto-reset, whose branches both run under `vmap`


def time_jax_env(env: JaxEnv, workload: Workload) -> Timing:
    """Times rollouts that return every observation and reward, carrying the state from each to the next."""
    rng = np.random.default_rng(0)
    state, reset_seconds = _start_episodes(env, workload.batch, rng)
    length = ROLLOUT_STEPS[workload.observation]
    if env.resets_on_every_step:
        # A slow reset would stretch one rollout to minutes, and makes the cost of a call negligible.
        length = min(length, max(1, int(workload.seconds / reset_seconds)))
    shape = (length, workload.batch)

    def draw_inputs() -> tuple[jax.Array, jax.Array]:
        actions = jax.device_put(rng.integers(env.num_actions, size=shape, dtype=np.int32))
        return jax.block_until_ready((_draw_keys(rng, shape), actions))

    def step_batch(state: Any, inputs: tuple[jax.Array, jax.Array]) -> tuple[Any, Any]:
        keys, actions = inputs
        return jax.vmap(env.step)(keys, state, actions)

    def rollout(state: Any, inputs: tuple[jax.Array, jax.Array]) -> tuple[Any, Any]:
        return jax.lax.scan(step_batch, state, inputs)

    example_inputs = draw_inputs()
    jax.clear_caches()  # what the first reset traced would otherwise flatter the compile time
    start = time.perf_counter()
    compiled = jax.jit(rollout).lower(state, example_inputs).compile()
    compile_seconds = time.perf_counter() - start

    def run(inputs: tuple[jax.Array, jax.Array]) -> None:
        nonlocal state
        state, _ = jax.block_until_ready(compiled(state, inputs))

    rates = time_rollouts(draw_inputs, run, length * workload.batch, workload.seconds)
    return Timing(rates, length, compile_seconds)


def _start_episodes(env: JaxEnv, batch: int, rng: np.random.Generator) -> tuple[Any, float]:
    """Returns a batch whose episodes run out at scattered times, and the seconds that its reset took."""
    keys = _draw_keys(rng, (batch,))
    clocks = rng.integers(env.max_steps, size=batch, dtype=np.int32)
    reset = jax.jit(jax.vmap(lambda key, clock: env.set_clock(env.reset(key), clock)))
    compiled = reset.lower(keys, clocks).compile()
    jax.block_until_ready(compiled(keys, clocks))  # the first call is slower
    start = time.perf_counter()
    state = jax.block_until_ready(compiled(keys, clocks))
    return state, time.perf_counter() - start


def _draw_keys(rng: np.random.Generator, shape: tuple[int, ...]) -> jax.Array:
    return jax.random.wrap_key_data(rng.integers(2**32, size=(*shape, 2), dtype=np.uint32))
