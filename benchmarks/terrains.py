"""Times a batch with a different terrain for each copy, beside as many copies of the largest terrain.

    python -m benchmarks.terrains

Both batches play the default walker with random actions and automatic resets, under `jit(scan(vmap(step)))`.
"""

import time

import click
import jax
import numpy as np

import voxgym
from voxgym import FIXED, SOFT, EvoWorld

_START = 8  # level voxels, on which the robot starts
_HEIGHT = 10


def terrain(seed: int, soft_spans: int) -> EvoWorld:
    """A path of level platforms, 40 to 100 voxels long, of which some are soft between their two ends."""
    rng, world = np.random.default_rng(seed), EvoWorld()
    world.add_from_array("start", [[FIXED] * _START], 0, _HEIGHT)
    x, y, end = _START, _HEIGHT, rng.integers(40, 101)
    soft = rng.choice(4, rng.integers(soft_spans + 1), replace=False)
    while x < end:
        platform = np.full((1, rng.integers(4, 9)), FIXED)
        platform[0, 1:-1] = SOFT if len(world.objects) - 1 in soft else FIXED
        y = max(0, y + rng.integers(-1, 2))
        world.add_from_array(f"platform {x}", platform, x, y)
        x += platform.size
    return world


def rate(world: EvoWorld | list[EvoWorld], count: int, steps: int) -> str:
    start = time.perf_counter()
    env, params = voxgym.make(
        "VoxelWorld-v0", world=world, world_per_copy=isinstance(world, list), start_at=(1, _HEIGHT + 1)
    )
    copies, key = np.arange(count, dtype=np.int32), jax.random.key(0)

    @jax.jit
    def rollout(params):
        def play(key, index):
            own = env.params_of_copy(params, index)

            def step(state, key):
                obs, state, reward, *_ = env.step(key, state, env.action_space(own).sample(key), own)
                return state, (obs, reward)

            return jax.lax.scan(step, env.reset(key, own)[1], jax.random.split(key, steps))[1]

        return jax.vmap(play)(jax.random.split(key, count), copies)

    compiled, seconds = rollout.lower(params).compile(), []
    ready = time.perf_counter() - start
    for _ in range(3):
        start = time.perf_counter()
        jax.block_until_ready(compiled(params))
        seconds.append(time.perf_counter() - start)
    return f"{count * steps / min(seconds):,.0f} steps/s, ready in {ready:.1f} s"


def size(world: EvoWorld) -> tuple[int, int]:
    """Soft voxels cost more than any number of fixed ones."""
    return sum(int((obj.types == SOFT).sum()) for obj in world.objects.values()), world.grid_width


@click.command(context_settings={"show_default": True})
@click.option("--terrains", "count", type=click.IntRange(min=1), default=256)
@click.option("--steps", type=click.IntRange(min=1), default=100)
def main(count: int, steps: int) -> None:
    """Time a terrain for each copy, with and without soft parts."""
    for label, soft_spans in (("Fixed", 0), ("With up to three soft spans", 3)):
        worlds = [terrain(seed, soft_spans) for seed in range(count)]
        click.echo(f"{label}, {count} different terrains: {rate(worlds, count, steps)}")
        click.echo(f"{label}, {count} copies of the largest: {rate(max(worlds, key=size), count, steps)}")


if __name__ == "__main__":
    main()
