"""Makes, steps and closes every id and then many bodies, in one process, and checks that memory is bounded.

    python -m benchmarks.many_envs

The bodies have nine sizes, and each size has its own compiled program.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium

import voxgym
from benchmarks.timing import memory_mib

MOST_MAPS = 30_000
"""Under half of the 65,530 that Linux allows."""

MOST_MIB = 3_000


def cases(every: int, bodies: int) -> Iterator[tuple[str, dict[str, Any]]]:
    for env_id in voxgym.ids()[::every]:
        yield env_id, {}
    for index in range(bodies):
        yield "Walker-v0", {"body": voxgym.sample_robot((3 + index % 3, 3 + index // 3 % 3), rng=index)[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--every", type=int, default=1, help="play only every so many ids")
    parser.add_argument("--bodies", type=int, default=100)
    options = parser.parse_args()

    most_maps = 0
    for number, (env_id, keywords) in enumerate(cases(options.every, options.bodies), 1):
        env = gymnasium.make(gymnasium.spec(f"voxgym/{env_id}"), render_mode="rgb_array", **keywords)
        env.reset(seed=0)
        env.step(env.action_space.sample())
        env.render()
        env.close()
        maps = len(Path("/proc/self/maps").read_text().splitlines())
        most_maps = max(most_maps, maps)
        print(f"{number:4} {env_id:45} {maps:6} maps {memory_mib('VmRSS'):6.0f} MiB", flush=True)
    peak = memory_mib("VmHWM")
    print(f"At most {most_maps} maps (the bound is {MOST_MAPS}) and {peak:.0f} MiB (the bound is {MOST_MIB})")
    sys.exit(most_maps > MOST_MAPS or peak > MOST_MIB)


if __name__ == "__main__":
    main()
