"""Loads a world, adds a random robot and drives it, as Evolution Gym's first tutorial does.

Like the other programs in this folder, it runs on Evolution Gym too, with `evogym` in its imports.
"""

import random
from pathlib import Path

import numpy as np

from voxgym.adapters.evogym import EvoSim, EvoWorld, sample_robot


def main(steps=500):
    random.seed(1)
    world = EvoWorld.from_json(Path(__file__).with_name("yard.json"))
    body, connections = sample_robot((5, 5))
    world.add_from_array(name="robot", structure=body, x=1, y=1, connections=connections)
    world.move_object("crate", 6, 1)
    world.pretty_print()

    sim = EvoSim(world)
    rng = np.random.default_rng(0)
    for step in range(steps):
        if step % 500 == 0:
            sim.reset()
        sim.set_action("robot", rng.uniform(0.6, 1.6, sim.get_dim_action_space("robot")))
        sim.step()

    now = sim.get_time()
    return {
        "path": [sim.object_pos_at_time(time, "robot").mean(axis=1) for time in range(now + 1)],
        "positions": sim.pos_at_time(now),
        "velocities": sim.vel_at_time(now),
        "heading": sim.object_orientation_at_time(now, "robot"),
    }


if __name__ == "__main__":
    print("The robot's centre ends at", main()["path"][-1])
