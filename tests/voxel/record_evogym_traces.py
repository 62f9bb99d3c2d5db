"""Records the terrains and traces of the real EvoGym that the tests compare with.

Run `python tests/voxel/record_evogym_traces.py`. See `evogym_client.py` for how EvoGym is found. One of
the programs draws, for which EvoGym needs a display or `xvfb-run`.
"""

import numpy as np
from evogym_client import play_in_evogym, run_in_evogym
from voxel_replay import DRAWS, OBSERVED_STEPS, ODD_WORLD, TRACES, replay, sample_bodies, terrain_digest

import voxgym
from voxgym.envs.voxel.ids import EVOGYM_IDS

SIZES = [(5, 5), (3, 3), (2, 4), (5, 5), (4, 2), (1, 3), (5, 5), (5, 3), (4, 4)]
CUT_BODY = np.array([[4, 3, 3, 2], [2, 1, 1, 1], [1, 4, 3, 4]])
CUTS = ([(2, 6), (4, 5), (8, 9), (9, 10)], [(1, 5)], [(0, 4), (4, 5), (5, 9)])


def terrains():
    jobs = [
        {"task": task, "body": [[3, 3]], "actions": [], "draws": DRAWS.get(task, []), "layout": True}
        for task in EVOGYM_IDS
    ]
    traces = {}
    for task, theirs in zip(EVOGYM_IDS, play_in_evogym(jobs), strict=True):
        traces[f"{task}/terrain"] = terrain_digest(theirs["layout"].values())
        traces[f"{task}/step_limit"] = theirs["step_limit"]
    return traces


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
    np.savez_compressed(TRACES, **traces, **terrains(), **self_collisions())


def self_collisions():
    """Three bodies that fold into themselves when every actuator contracts. voxgym only suggests them."""
    bodies, actions = sample_bodies(3000, (5, 5), seed=1), np.full((40, 25), 0.6)
    suggested = replay("Walker-v0", bodies, np.tile(actions, (len(bodies), 1, 1)), "float32").terminated
    bodies = [bodies[index] for index in np.flatnonzero(suggested.any(axis=1))]
    results = play_in_evogym([{"task": "Walker-v0", "body": body, "actions": actions} for body in bodies])
    folded = [
        (body, len(one["rewards"])) for body, one in zip(bodies, results, strict=True) if one["terminated"]
    ]
    first, second, third = folded[:3]
    return dict(zip(("folds/bodies", "folds/steps"), zip(first, second, third, strict=True), strict=True))


if __name__ == "__main__":
    record()
    run_in_evogym("evogym_probes.py")
