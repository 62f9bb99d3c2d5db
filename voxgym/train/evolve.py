"""Co-design: evolves a body and its gait together, playing each generation as one batch."""

from collections.abc import Mapping
from operator import itemgetter
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from tqdm import tqdm

from voxgym import parallel, registry
from voxgym.adapters.seeding import first_key
from voxgym.core import draws
from voxgym.envs.base import AnyEnvironment
from voxgym.envs.voxel.env import VoxelEnv
from voxgym.envs.voxel.gait import Wave
from voxgym.render.images import save_gif
from voxgym.rollout import evaluate, film
from voxgym.train.folder import RunFolder, fingerprint
from voxgym.train.genetics import Population, first_population, next_population
from voxgym.worlds import H_ACT, V_ACT, EvoWorld
from voxgym.worlds.files import FilePath


def evolve(
    env_id: str,
    keywords: Mapping[str, Any],
    out: FilePath,
    *,
    size: int,
    generations: int,
    shape: tuple[int, int],
    seed: int,
) -> float:
    """Returns the best robot's return, played afresh on its own.

    `out` gains `robot.json`, `checkpoint.npz`, `metrics.csv`, `curve.png` and `episode.gif`. If it holds
    this same run, cut short, evolution goes on from the checkpoint and ends as it would have.
    """
    if (
        not issubclass(registry.lookup(env_id).task, VoxelEnv)
        or env_id == "VoxelWorld-v0"
        or "body" in keywords
    ):
        raise ValueError(
            f"evolution needs a voxel task whose body it can choose, such as Walker-v0, not {env_id}"
        )
    # A full block is refused if any body of this shape could fail to fit.
    world = fingerprint(*registry.make(env_id, **keywords, body=np.full(shape, H_ACT)))
    run = {"command": "evolve", "id": env_id, "seed": seed, "population": size, "generations": generations}
    folder = RunFolder(out, run | {"shape": shape, "world": world})
    population, history = first_population(np.random.default_rng(seed), size, shape), []
    if folder.earlier is not None:
        population, history = (
            folder.earlier.tree("population", population),
            list(folder.earlier.arrays["returns"]),
        )

    with tqdm(
        total=generations, initial=len(history), unit="generation", disable=not parallel.is_first_host()
    ) as bar:
        while len(history) < generations:
            rng = np.random.default_rng([seed, len(history) + 1])
            if history:
                population = next_population(rng, population, history[-1])
            env, params = registry.make(env_id, **keywords, body=population.bodies)
            key = first_key(rng)
            history.append(
                parallel.to_host(_returns(env.program, params, population.gaits(env.num_actions), key))
            )
            bar.set_postfix_str(f"best {history[-1].max():.3f}", refresh=False)
            bar.update()
            if folder.save_is_due():
                _save(folder, population, np.stack(history))
    _save(folder, population, np.stack(history))

    body, gait = _champion(population, history[-1])
    env, params = registry.make(env_id, **keywords, body=body)
    score = float(evaluate(env, params, gait, 1, seed)[0])
    if parallel.is_first_host():
        numbers = np.arange(1, generations + 1)
        lines = {"best": (numbers, np.max(history, axis=1)), "median": (numbers, np.median(history, axis=1))}
        folder.write_curve(env_id, "generation", lines)
        save_gif(
            film(env, params, gait, params.max_steps_in_episode, seed),
            folder.path / "episode.gif",
            env.render_fps,
        )
    return score


@jax.jit(static_argnums=0)
def _returns(env: AnyEnvironment, params: Any, gaits: Wave, key: Array) -> Any:
    """One episode for each robot. All meet the same random draws."""

    def play(robot: tuple[Array, Wave], params: Any, key: Array) -> Array:
        number, gait = robot
        params = env.params_of_copy(params, number)

        def step(count: Array, carry: tuple[Any, Array, Array]) -> tuple[Any, Array, Array]:
            state, total, ended = carry
            # A robot that has finished rests, since its contacts would cost the others time.
            action = jnp.where(ended, 1, gait.act(key, None, count)[0])
            _, state, reward, terminated, _ = env.step_env(
                draws.subkey(key, count + 1), state, action, params
            )
            return state, total + jnp.where(ended, 0, reward).astype(total.dtype), ended | terminated

        first = env.reset(key, params)[1], jnp.float32(0), jnp.array(False)
        total: Array = lax.fori_loop(0, params.max_steps_in_episode, step, first)[1]
        return total

    return parallel.map_copies(play)((jnp.arange(len(gaits.phases)), gaits), params, key)


def _champion(population: Population, returns: Any) -> tuple[Any, Wave]:
    best = population.take([np.argmax(returns)])
    gait = best.gaits(int(np.isin(best.bodies, (H_ACT, V_ACT)).sum()))
    return best.bodies[0], jax.tree.map(itemgetter(0), gait)


def _save(folder: RunFolder, population: Population, history: Any) -> None:
    body, gait = _champion(population, history[-1])
    folder.save(population=population, returns=history, gait=gait)
    rows = ([number + 1, f"{row.max():.5g}", f"{np.median(row):.5g}"] for number, row in enumerate(history))
    folder.write_metrics(["generation", "best_return", "median_return"], rows)
    if parallel.is_first_host():
        world = EvoWorld()
        world.add_from_array("robot", body, 0, 0)
        world.to_json(folder.path / "robot.json")
