"""The long comparisons with the real EvoGym: `python tests/voxel/check_against_evogym.py CHECK [TASK...]`.

It prints the figures of docs/evogym.md. See `evogym_client.py` for how EvoGym is found.
"""

import itertools
import sys

import jax
import numpy as np
from evogym_client import play_in_evogym
from voxel_replay import DRAWS, advance_each, conclude_each, errors_by_part, replay, sample_bodies, start_each

import voxgym
from voxgym.envs.voxel.ids import EVOGYM_IDS


def random_actions(bodies, steps):
    return np.random.default_rng(1).uniform(0.6, 1.6, (len(bodies), steps, np.size(bodies[0])))


def in_evogym(task, bodies, actions, **more):
    shared = {"task": task, "draws": DRAWS.get(task, []), **more}
    return play_in_evogym(
        [shared | {"body": body, "actions": own} for body, own in zip(bodies, actions, strict=True)]
    )


def point_errors(ours, theirs, snapshot, step):
    """For each episode that lasted so long."""
    played = [(index, one["points"]) for index, one in enumerate(theirs) if len(one["points"]) > snapshot]
    return np.array(
        [abs(ours.points(index, step) - points[snapshot]["robot"]).max() for index, points in played]
    )


def points():
    """Float64 positions on Walker, for bodies of several sizes."""
    for shape in ((2, 2), (3, 3), (5, 5), (4, 7), (7, 5), (10, 10)):
        bodies = sample_bodies(40, shape, seed=0)
        actions = random_actions(bodies, 100)
        ours, theirs = (
            replay("Walker-v0", bodies, actions),
            in_evogym("Walker-v0", bodies, actions, snapshots=[10, 100]),
        )
        early, late = point_errors(ours, theirs, 0, 10), point_errors(ours, theirs, 1, 100)
        print(f"{shape}: {early.max():.1e} after 10; {sum(late <= 1e-8)}/{len(late)} within 1e-8 after 100")


def tasks(*names):
    """Float64 observations and rewards over 20 steps, the documented ties aside."""
    bodies = sample_bodies(8, (5, 5), seed=0)
    actions = random_actions(bodies, 20)
    for task in names or EVOGYM_IDS:
        ours, theirs = replay(task, bodies, actions), in_evogym(task, bodies, actions)
        errors = []
        for index, (body, one) in enumerate(zip(bodies, theirs, strict=True)):
            steps = len(one["rewards"])
            parts = errors_by_part(
                task, body, ours.obs[index][: steps + 1], np.array(one["obs"]), range(steps + 1)
            )
            errors += [*parts.values(), abs(ours.rewards[index, :steps] - one["rewards"]).max()]
        print(f"{task}: largest error {np.max(errors):.0e}", flush=True)


def float32():
    """The error of one step from the same state at both ends of the track, and whole returns."""
    bodies = sample_bodies(256, (5, 5), seed=0)
    actions = random_actions(bodies, 500)
    for x in (1, 93):
        world = voxgym.EvoWorld()
        world.add_from_array("ground", ground := [[voxgym.FIXED] * 100], 0, 0)
        ours = replay("VoxelWorld-v0", bodies, actions[:, :1], "float32", world=world, start_at=(x, 1))
        jobs = [
            {
                "objects": {"ground": (ground, 0, 0), "robot": (body, x, 1)},
                "actions": own[:1],
                "snapshots": [1],
            }
            for body, own in zip(bodies, actions, strict=True)
        ]
        print(
            f"x = {x}: one step, median {np.median(point_errors(ours, play_in_evogym(jobs), 0, 1)):.1e}",
            flush=True,
        )
    ours = returns(replay("Walker-v0", bodies, actions, "float32"))
    theirs = np.array([sum(one["rewards"]) for one in in_evogym("Walker-v0", bodies, actions, observe=False)])
    bias, error = np.mean(ours - theirs), np.std(ours - theirs, ddof=1) / np.sqrt(len(bodies))
    print(f"returns: correlation {np.corrcoef(ours, theirs)[0, 1]:.4f}, bias {bias:.4f} +- {error:.4f}")


def returns(episodes):
    ended_before = np.cumsum(episodes.terminated, axis=1) - episodes.terminated > 0
    return np.where(ended_before, 0, episodes.rewards).sum(axis=1)


def wave(body, gait):
    """Open-loop actions: a travelling wave, with a lag between the two kinds of actuator."""
    rate, across, down, lag = gait
    row, col = np.nonzero(body >= voxgym.H_ACT)
    phases = 1.5 * (across * col + down * row) + np.pi * lag * (body[row, col] == voxgym.V_ACT)
    actions = 1.1 + 0.5 * np.sin((0.35 + 0.2 * rate) * np.arange(500)[:, None] + phases)
    return np.pad(actions, ((0, 0), (0, body.size - len(row))), constant_values=1)


def gaits(*names):
    """Finds gaits in float32, and scores them again in EvoGym."""
    rng, tries = np.random.default_rng(0), 16
    bodies = sample_bodies(8, (5, 5), seed=2)
    copies = [body for body in bodies for _ in range(tries)]
    for task in names or ("Walker-v0", "BridgeWalker-v0", "Carrier-v0", "Pusher-v0"):
        best = np.zeros((len(bodies), 1, 4))
        for spread in (1, 1, 0.3, 0.15):
            tried = np.concatenate(
                [best, best + rng.uniform(-spread, spread, (len(bodies), tries - 1, 4))], axis=1
            )
            actions = np.array(list(map(wave, copies, tried.reshape(-1, 4), strict=True)))
            scores = returns(replay(task, copies, actions, "float32")).reshape(-1, tries)
            best = np.take_along_axis(tried, scores.argmax(axis=1)[:, None, None], axis=1)
        actions = list(map(wave, bodies, best[:, 0], strict=True))
        theirs = np.array([sum(one["rewards"]) for one in in_evogym(task, bodies, actions, observe=False)])
        ours = scores.max(axis=1)
        print(
            f"{task}: median gap {np.median(abs(theirs / ours - 1)):.1%}",
            ours.round(2),
            theirs.round(2),
            flush=True,
        )


def stress(*names, passes=(0, 1)):
    """Full-length episodes of 256 bodies. Half get random actions and half extreme ones; then they swap."""
    bodies, rng = sample_bodies(256, (5, 5), seed=3), np.random.default_rng(0)
    holds = rng.integers(1, 20, (len(bodies), 1))
    for half, task in itertools.product(passes, names or EVOGYM_IDS):
        env, params = voxgym.make(task, body=bodies)
        params, extreme = jax.device_put(params), np.arange(len(bodies))[:, None] % 2 == half
        state, _ = start_each(env.program, params, rng.integers(len(params.scene.scenery)))
        counts, action = np.zeros(3, int), 0
        for step in range(int(params.max_steps_in_episode)):
            drawn = rng.uniform(0.6, 1.6, (len(bodies), env.num_actions))
            held = np.where(step % holds == 0, np.where(drawn > 1.1, 1.6, 0.6), action)
            action = np.where(extreme, held, drawn).astype(np.float32)
            outcome = advance_each(params.scene, params.physics, state.motion, action)
            state, obs, reward, _ = conclude_each(env.program, params, state, action, outcome)
            broken = ~np.isfinite(np.column_stack([obs, reward])).all(axis=1)
            counts += np.sum([broken, outcome.blew_up, outcome.self_collision], axis=1)
        print(f"{task}, pass {half + 1}: steps [not finite, blown up, folded] {counts}", flush=True)


def sinking():
    """Jumper with every two-voxel body, under square waves, in both simulators."""
    pairs = [(first, second) for first in range(1, 5) for second in range(1, 5) if max(first, second) > 2]
    for shape in ((1, 2), (2, 1)):
        cases = [
            (np.reshape(pair, shape), half, lag)
            for pair in pairs
            for half in (1, 2, 4, 8, 16, 500)
            for lag in (0, 1)
        ]
        bodies = [body for body, *_ in cases]
        beats = np.array([np.arange(500)[:, None] // half + lag * np.arange(2) for _, half, lag in cases])
        actions = 0.6 + beats % 2
        theirs = in_evogym("Jumper-v0", bodies, actions, observe=False, snapshots=list(range(1, 501, 5)))
        lowest = min(min(points["robot"][1]) for one in theirs for points in one["points"])
        scores = [sum(one["rewards"]) for one in theirs]
        print(f"{shape} EvoGym: returns {min(scores):.2f} to {max(scores):.2f}, lowest {lowest:.3f}")
        for dtype in ("float64", "float32"):
            ours = replay("Jumper-v0", bodies, actions, dtype)
            scores, lowest = returns(ours), ours.positions[:, :, 1].min()
            print(f"{shape} {dtype}: returns {scores.min():.2f} to {scores.max():.2f}, lowest {lowest:.3f}")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (points, tasks, float32, gaits, stress, sinking)}
    if len(sys.argv) < 2 or sys.argv[1] not in checks:
        sys.exit(f"Name a check: {', '.join(checks)}")
    checks[sys.argv[1]](*sys.argv[2:])
