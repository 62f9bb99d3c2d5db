"""Times every JAX library with the same plain `jit(scan(vmap(step)))`."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from benchmarks.policies import MINIGRID_NUMBERS, Policy
from benchmarks.records import Timing, Workload
from benchmarks.timing import time_rollouts

_SEEDS = 4  # the outer axis of a nested `vmap`
_SPLIT, _SPLIT_STEPS = PartitionSpec("copies"), PartitionSpec(None, "copies")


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
    reset_steps: int = 0  # as in `Policy`
    action_numbers: Sequence[int] = MINIGRID_NUMBERS


def time_jax_env(env: JaxEnv, workload: Workload) -> Timing:
    """Times rollouts that return every observation and reward, carrying the state from each to the next.

    With several cores, each is a device and scans its own share of the copies.
    """
    rng = np.random.default_rng(0)
    policy = Policy(env.action_space, workload, env.reset_steps, env.action_numbers)
    state, reset_seconds = _start_episodes(env, workload, rng)
    length = workload.rollout_steps
    if env.resets_on_every_step:
        # A slow reset would stretch one rollout to minutes, and makes the cost of a call negligible.
        length = min(length, max(len(workload.script) + 1, int(workload.seconds / reset_seconds)))
    devices = jax.devices()[: len(workload.cores) if workload.platform == "cpu" else 1]
    mesh = Mesh(devices[: math.gcd(len(devices), workload.batch)], "copies")

    def place(tree: Any, spec: PartitionSpec) -> Any:
        return jax.device_put(tree, NamedSharding(mesh, spec)) if mesh.size > 1 else jax.device_put(tree)

    def draw_inputs() -> tuple[jax.Array, jax.Array]:
        nonlocal state
        state = place(state, _SPLIT)  # An empty array comes back from a rollout unsplit.
        inputs = _draw_keys(rng, (length, workload.batch)), policy.draw(length)
        return jax.block_until_ready(place(inputs, _SPLIT_STEPS))

    def rollout(state: Any, inputs: tuple[jax.Array, jax.Array], arguments: Any) -> tuple[Any, Any]:
        step = jax.vmap(env.step, (0, 0, 0, *env.argument_axes))
        return jax.lax.scan(lambda state, now: step(now[0], state, now[1], *arguments), state, inputs)

    play = _over_seeds(rollout) if workload.interface == "nested" else rollout
    specs = jax.tree.map(
        lambda axis: PartitionSpec() if axis is None else _SPLIT,
        env.argument_axes,
        is_leaf=lambda axis: axis is None,
    )
    if mesh.size > 1:
        play = jax.shard_map(
            play,
            mesh=mesh,
            in_specs=(_SPLIT, _SPLIT_STEPS, specs),
            out_specs=(_SPLIT, _SPLIT_STEPS),
            check_vma=False,
        )
    example_inputs = draw_inputs()
    arguments = jax.tree.map(lambda spec, part: place(part, spec), specs, env.arguments)
    jax.clear_caches()  # what the first reset traced would otherwise flatter the compile time
    start = time.perf_counter()
    compiled = jax.jit(play, donate_argnums=0).lower(state, example_inputs, arguments).compile()
    compile_seconds = time.perf_counter() - start

    def run(inputs: tuple[jax.Array, jax.Array]) -> jax.Array:
        nonlocal state
        state, (_, rewards) = jax.block_until_ready(compiled(state, inputs, arguments))
        return rewards

    run(example_inputs)
    rates, rewards = time_rollouts(draw_inputs, run, length * workload.batch, workload.seconds)
    policy.check(rewards)
    return Timing(rates, length, compile_seconds)


def _over_seeds(rollout: Callable[..., Any]) -> Callable[..., Any]:
    """The same rollout as a second `vmap` over groups of copies, as when several seeds train at once."""

    def nested(state: Any, inputs: Any, arguments: Any) -> tuple[Any, Any]:
        length, batch = inputs[0].shape
        seeds = math.gcd(_SEEDS, batch)
        state = jax.tree.map(lambda leaf: leaf.reshape(seeds, batch // seeds, *leaf.shape[1:]), state)
        inputs = jax.tree.map(
            lambda leaf: leaf.reshape(length, seeds, batch // seeds, *leaf.shape[2:]), inputs
        )
        state, outputs = jax.vmap(rollout, (0, 1, None), (0, 1))(state, inputs, arguments)
        return jax.tree.map(lambda leaf: leaf.reshape(batch, *leaf.shape[2:]), state), outputs

    return nested


def _start_episodes(env: JaxEnv, workload: Workload, rng: np.random.Generator) -> tuple[Any, float]:
    """Returns a batch whose episodes run out at scattered times, and the seconds that its reset took."""
    keys = _draw_keys(rng, (workload.batch,))
    clocks = rng.integers(1 if workload.script else env.max_steps, size=workload.batch, dtype=np.int32)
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
