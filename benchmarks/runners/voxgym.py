"""voxgym, through each of its interfaces."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import gymnasium
import jax

import voxgym
from benchmarks.jax_loop import JaxEnv, time_jax_env
from benchmarks.python_loops import time_single_envs, time_vector_env
from benchmarks.records import Timing, Workload


def task_names() -> Iterable[str]:
    return voxgym.ids()


def measure(name: str, workload: Workload) -> Timing:
    options: dict[str, Any] = workload.episode_limit()
    if workload.observation != "partial":
        options["observation"] = workload.observation
    if workload.bodies:
        options["body"] = workload.bodies if len(workload.bodies) > 1 else workload.bodies[0]
    if workload.interface == "make":
        return time_single_envs([gymnasium.make(f"voxgym/{name}", **options)], workload)
    if workload.interface == "make_vec":
        envs = gymnasium.make_vec(f"voxgym/{name}", num_envs=workload.batch, **options)
        return time_vector_env(envs, envs.single_action_space, workload)
    return time_jax_env(_functional_env(name, options), workload)


def _functional_env(name: str, options: dict[str, Any]) -> JaxEnv:
    env, params = voxgym.make(name, **options)

    def step(key: jax.Array, state: Any, action: jax.Array, params: Any = params) -> tuple[Any, Any]:
        observation, state, reward, *_ = env.step(key, state, action, params)
        return state, (observation, reward)

    return JaxEnv(
        reset=lambda key, params=params: env.reset(key, params)[1],
        step=step,
        set_clock=lambda state, clock: dataclasses.replace(state, step_count=clock),
        action_space=env.action_space(params),
        max_steps=int(params.max_steps_in_episode),
        resets_on_every_step=False,
        **(
            {"arguments": (params,), "argument_axes": (env.params_axes(params),)} if "body" in options else {}
        ),
    )
