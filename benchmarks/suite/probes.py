"""Measurements that are not rates. Each runs in a fresh process: `python -m benchmarks.suite.probes NAME`."""

import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import jax
import numpy as np

from benchmarks.timing import memory_mib

DOOR_KEY, WALKER = "MiniGrid-DoorKey-8x8-v0", "Walker-v0"
LEAK_STEPS = 1_000_000


def importing() -> dict[str, Any]:
    """What voxgym adds to jax and Gymnasium, which this module has already imported."""
    start = time.perf_counter()
    import voxgym  # noqa: F401

    seconds = time.perf_counter() - start
    from jax._src.xla_bridge import backends_are_initialized

    return {"seconds": seconds, "backend": backends_are_initialized()}


def second_env(task: str, interface: str) -> list[dict[str, float]]:
    """The seconds to make and first step two envs in turn, and the programs that XLA compiles for each."""
    importing()
    events, made = [], []
    jax.monitoring.register_event_duration_secs_listener(lambda event, *_, **__: events.append(event))
    for _ in range(2):
        events.clear()
        start = time.perf_counter()
        _stepper(task, interface, 16)()
        compiles = sum(event.endswith("backend_compile_duration") for event in events)
        made.append({"seconds": time.perf_counter() - start, "compiles": compiles})
    return made


def leak(task: str, interface: str, batch: int) -> float:
    """The MiB that the process gains in a million steps, after a tenth as many to warm up."""
    step, resident = _stepper(task, interface, batch), []
    for steps in (LEAK_STEPS // 10, LEAK_STEPS):
        for _ in range(-(-steps // batch)):
            step()
        resident.append(memory_mib("VmRSS"))
    return resident[1] - resident[0]


def command(folder: str, arguments: list[str]) -> float:
    """Runs a command, and returns its peak memory in MiB."""
    from voxgym.cli import main

    os.chdir(folder)
    main(arguments, standalone_mode=False)
    return memory_mib("VmHWM")


def differing_on_gpu(tasks: list[str], other: str = "cuda") -> list[str]:
    """The gridworlds on which 300 steps of 256 copies, with some resets in each, give other bits on a GPU."""
    import voxgym

    rng = np.random.default_rng(0)
    keys = rng.integers(2**32, size=(301, 256, 2), dtype=np.uint32)

    def differs(task: str) -> bool:
        env, params = voxgym.make(task)

        def step(state: Any, now: Any) -> tuple[Any, Any]:
            obs, state, *rest = jax.vmap(env.step, (0, 0, 0, None))(now[0], state, now[1], params)
            return state, (obs, rest)

        @jax.jit
        def play(keys: jax.Array, actions: jax.Array, clocks: jax.Array) -> Any:
            state = jax.vmap(env.reset)(keys[0])[1].replace(step_count=clocks)
            return jax.lax.scan(step, state, (keys[1:], actions))

        actions = rng.integers(env.num_actions, size=(300, 256), dtype=np.int32)
        clocks = np.maximum(0, params.max_steps_in_episode - rng.integers(1, 300, size=256)).astype(np.int32)
        results = (
            play(*jax.device_put((keys, actions, clocks), jax.devices(platform)[0]))
            for platform in ("cpu", other)
        )
        leaves = zip(*map(jax.tree.leaves, results), strict=True)
        return any(np.asarray(one).tobytes() != np.asarray(two).tobytes() for one, two in leaves)

    return list(filter(differs, tasks))


def _stepper(task: str, interface: str, batch: int) -> Callable[[], Any]:
    """Makes and resets an env, and returns a function that plays one step of it."""
    import voxgym

    if interface == "functional":
        env, params = voxgym.make(task)
        space, keys = env.action_space(params), jax.random.split(jax.random.key(0), batch)
        states, actions = jax.vmap(env.reset)(keys)[1], np.ones((batch, *space.shape), space.dtype)

        def step_functional() -> None:
            nonlocal states
            states = jax.block_until_ready(jax.vmap(env.step)(keys, states, actions)[1])

        return step_functional
    envs = (
        gymnasium.make(f"voxgym/{task}")
        if interface == "make"
        else gymnasium.make_vec(f"voxgym/{task}", batch)
    )
    envs.reset(seed=0)
    choices = [envs.action_space.sample() for _ in range(101)]

    def step() -> None:
        choices.append(choices.pop(0))
        _, _, terminated, truncated, _ = envs.step(choices[0])
        if interface == "make" and (terminated or truncated):
            envs.reset()

    return step


if __name__ == "__main__":
    probe = {each.__name__: each for each in (importing, second_env, leak, command, differing_on_gpu)}[
        sys.argv[1]
    ]
    print(json.dumps(probe(*json.loads(input()))))
