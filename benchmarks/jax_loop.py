"""Times every JAX library with the same plain `jit(scan(vmap(step)))`."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np

from benchmarks.python_loops import draw_actions
from benchmarks.records import Timing, Workload
from benchmarks.timing import time_rollouts

# 128 is PPO's usual length. A picture has 64 times the bytes of a symbolic view, so these give outputs of
# one size.
ROLLOUT_STEPS = {"partial": 128, "rgb_partial": 2}
VOXEL_ROLLOUT_STEPS = 32  # a step is slow enough to hide the cost of a call


class Choices(NamedTuple):
    """A discrete action space."""

    n: int


@dataclass(frozen=True)
class JaxEnv:
    """One copy of an environment, in the terms that the libraries have in common."""

    reset: Callable[..., Any]  # key -> state
    step: Callable[..., tuple[Any, Any]]  # key, state, action -> state, (obs, reward)
    set_clock: Callable[[Any, jax.Array], Any]  # state, steps taken in the episode -> state
    action_space: Any  # with `n`, or else a box
    max_steps: int
    resets_on_every_step: bool  # true of a `lax.cond` auto-reset, whose branches both run under `vmap`
    arguments: tuple[Any, ...] = ()  # passed last to `reset` and `step`
    argument_axes: tuple[Any, ...] = ()


def time_jax_env(env: JaxEnv, workload: Workload) -> Timing:
    """Times rollouts that return every observation and reward, carrying the state from each to the next."""
    rng = np.random.default_rng(0)
    state, reset_seconds = _start_episodes(env, workload.batch, rng)
    length = VOXEL_ROLLOUT_STEPS if workload.bodies else ROLLOUT_STEPS[workload.observation]
    if env.resets_on_every_step:
        # A slow reset would stretch one rollout to minutes, and makes the cost of a call negligible.
        length = min(length, max(1, int(workload.seconds / reset_seconds)))
    shape = (length, workload.batch)

    def draw_inputs() -> tuple[jax.Array, jax.Array]:
        actions = jax.device_put(draw_actions(rng, env.action_space, shape))
        return jax.block_until_ready((_draw_keys(rng, shape), actions))

    def rollout(state: Any, inputs: tuple[jax.Array, jax.Array], arguments: Any) -> tuple[Any, Any]:
        step = jax.vmap(env.step, (0, 0, 0, *env.argument_axes))
        return jax.lax.scan(lambda state, now: step(now[0], state, now[1], *arguments), state, inputs)

    example_inputs, arguments = draw_inputs(), jax.device_put(env.arguments)
    jax.clear_caches()  # what the first reset traced would otherwise flatter the compile time
    start = time.perf_counter()
    compiled = jax.jit(rollout).lower(state, example_inputs, arguments).compile()
    compile_seconds = time.perf_counter() - start

    def run(inputs: tuple[jax.Array, jax.Array]) -> None:
        nonlocal state
        state, _ = jax.block_until_ready(compiled(state, inputs, arguments))

    rates = time_rollouts(draw_inputs, run, length * workload.batch, workload.seconds)
    return Timing(rates, length, compile_seconds)


def _start_episodes(env: JaxEnv, batch: int, rng: np.random.Generator) -> tuple[Any, float]:
    """Returns a batch whose episodes run out at scattered times, and the seconds that its reset took."""
    keys = _draw_keys(rng, (batch,))
    clocks = rng.integers(env.max_steps, size=batch, dtype=np.int32)
    reset = jax.jit(
        jax.vmap(
            lambda key, clock, *more: env.set_clock(env.reset(key, *more), clock), (0, 0, *env.argument_axes)
        )
    )
    compiled = reset.lower(keys, clocks, *env.arguments).compile()
    jax.block_until_ready(compiled(keys, clocks, *env.arguments))  # the first call is slower
    start = time.perf_counter()
    state = jax.block_until_ready(compiled(keys, clocks, *env.arguments))
    return state, time.perf_counter() - start


def _draw_keys(rng: np.random.Generator, shape: tuple[int, ...]) -> jax.Array:
    return jax.random.wrap_key_data(rng.integers(2**32, size=(*shape, 2), dtype=np.uint32))
