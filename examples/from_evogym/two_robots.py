"""Drives two robots against each other and films them, as in Evolution Gym's rendering tutorial."""

from pathlib import Path

import numpy as np

from voxgym.adapters.evogym import VOXEL_TYPES, EvoSim, EvoViewer, EvoWorld

RIGID, SOFT, WIDE, TALL = (VOXEL_TYPES[name] for name in ("RIGID", "SOFT", "H_ACT", "V_ACT"))
BODY = np.array([[0, 0, 0, 0], [WIDE, RIGID, WIDE, WIDE], [TALL, 0, SOFT, TALL], [TALL, 0, 0, TALL]])


def main(steps=500, steps_a_frame=100):
    world = EvoWorld.from_json(Path(__file__).with_name("yard.json"))
    world.add_from_array("left", BODY, 2, 1)
    world.add_from_array("right", np.fliplr(BODY), 6, 1)
    sim = EvoSim(world)
    viewer = EvoViewer(sim, target_rps=None, resolution=(600, 300))
    viewer.track_objects("left", "right")

    frames = []
    for step in range(steps):
        if step % 500 == 0:
            sim.reset()
        if step % steps_a_frame == 0:
            frames.append(viewer.render("img", hide_grid=True))  # or "screen", for a window
        for name, period in (("left", 24), ("right", 31)):
            phases = sim.get_actuator_indices(name)
            sim.set_action(name, 1.1 + 0.5 * np.sin(2 * np.pi * step / period + phases))
        sim.step()
    viewer.close()

    readings = {name: sim.object_pos_at_time(sim.get_time(), name) for name in world.objects}
    return readings | {"film": np.shape(frames)}


if __name__ == "__main__":
    readings = main()
    print("The robots end at x =", readings["left"][0].mean(), "and", readings["right"][0].mean())
