"""Checks the terrains against the real EvoGym, and records the traces that the tests compare with.

Run `python tests/voxel/record_evogym_traces.py`. See `evogym_client.py` for how EvoGym is found.
"""

import numpy as np
from evogym_client import play_in_evogym
from voxel_replay import DRAWS, OBSERVED_STEPS, ODD_WORLD, TRACES, sample_bodies

import voxgym
from voxgym.envs.voxel.ids import EVOGYM_IDS
from voxgym.envs.voxel.tasks.manipulation import Catcher

SIZES = [(5, 5), (3, 3), (2, 4), (5, 5), (4, 2), (1, 3), (5, 5), (5, 3), (4, 4)]
CUT_BODY = np.array([[4, 3, 3, 2], [2, 1, 1, 1], [1, 4, 3, 4]])
CUTS = ([(2, 6), (4, 5), (8, 9), (9, 10)], [(1, 5)], [(0, 4), (4, 5), (5, 9)])


def check_terrains():
    jobs = [
        {"task": task, "body": [[3, 3]], "actions": [], "draws": DRAWS.get(task, []), "layout": True}
        for task in EVOGYM_IDS
    ]
    for task, theirs in zip(EVOGYM_IDS, play_in_evogym(jobs), strict=True):
        env, params = voxgym.make(task)
        world = env.arrangements()[Catcher.offsets.index(tuple(DRAWS[task])) if task == "Catcher-v0" else 0]
        ours = [
            (obj.get_structure().tolist(), obj.get_pos(), obj.get_connections().T.tolist())
            for obj in world.objects.values()
        ]
        assert comparable(ours) == comparable(theirs["layout"].values()), task
        assert params.max_steps_in_episode == theirs["step_limit"], task
    print(f"The terrains and step limits of all {len(jobs)} tasks are EvoGym's.")


def comparable(objects):
    return sorted((list(place), types, sorted(set(map(tuple, links)))) for types, place, links in objects)


def record():
    # Tenths, so that the file stays small.
    tenths = np.random.default_rng(0).integers(5, 18, (len(SIZES), 100, 25), dtype=np.uint8)
    actions, traces = tenths / 10, {"tenths": tenths}

    def keep(name, jobs):
        jobs = [{"task": "Walker-v0", "actions": own} | job for job, own in zip(jobs, actions, strict=False)]
        for index, (job, result) in enumerate(zip(jobs, play_in_evogym(jobs), strict=True)):
            arrays = {key: job[key] for key in ("body", "connections") if key in job}
            if job.get("observe"):
                arrays |= {"obs": np.array(result["obs"])[OBSERVED_STEPS], "rewards": result["rewards"]}
            for loose in result["points"][0] if result["points"] else ():
                arrays[f"points/{loose}"] = [points[loose] for points in result["points"]]
            traces.update({f"{name}/{index}/{key}": value for key, value in arrays.items()})

    bodies = sample_bodies(3, (5, 5), seed=0)
    for task in EVOGYM_IDS:
        shared = {"task": task, "draws": DRAWS.get(task, []), "observe": True}
        keep(
            task,
            [
                shared | {"body": body, "actions": own[:20]}
                for body, own in zip(bodies, actions, strict=False)
            ],
        )
    keep(
        "sizes",
        [
            {"body": sample_bodies(1, size, seed)[0], "snapshots": [10, 100]}
            for seed, size in enumerate(SIZES)
        ],
    )
    links = voxgym.get_full_connectivity(CUT_BODY).T.tolist()
    kept = [np.array([link for link in links if tuple(link) not in cut]).T for cut in CUTS]
    keep("cuts", [{"body": CUT_BODY, "connections": own, "snapshots": [10, 40]} for own in kept])
    keep("blocks", [{"task": "Traverser-v0", "body": bodies[0], "snapshots": [30]}])
    keep("odd", [{"objects": ODD_WORLD, "snapshots": [10, 20]}])
    for x in (1, 93):
        objects = [{"ground": ([[5] * 100], 0, 0), "robot": (body, x, 1)} for body in bodies]
        keep(f"at {x}", [{"objects": own, "snapshots": [1]} for own in objects])
    np.savez_compressed(TRACES, **traces, **self_collisions())


def self_collisions():
    """Three bodies, with repeats if need be, that fold into themselves when every actuator contracts."""
    bodies = sample_bodies(600, (5, 5), seed=1)
    jobs = [{"task": "Walker-v0", "body": body, "actions": np.full((40, 25), 0.6)} for body in bodies]
    folded = [
        (body, one) for body, one in zip(bodies, play_in_evogym(jobs), strict=True) if one["terminated"]
    ]
    folded = (3 * folded)[:3]
    return {
        "folds/bodies": [body for body, _ in folded],
        "folds/steps": [len(one["rewards"]) for _, one in folded],
    }


if __name__ == "__main__":
    check_terrains()
    record()
