"""Every bonus, penalty and ending, reached by carrying objects to where they apply."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import voxgym
from voxgym.envs.voxel import Moment
from voxgym.envs.voxel.ids import EVOGYM_IDS
from voxgym.softbody import Outcome

KEY = jax.random.key(0)
BODY = [[3, 3, 3], [4, 0, 0]]


class Stage:
    def __init__(self, task, seed=0):
        self.env, self.params = voxgym.make(task, body=BODY)
        self.start = self.env.start(jax.random.key(seed), self.params)

    def posed(self, x=None, y=None, turn=0.0, target=None, stretch=(1, 1)):
        """The first state, with the robot's centre at (x, y) and the target's at `target`."""
        now, positions = Moment(self.params, self.start), np.array(self.start.motion.positions)
        robot = positions[:, now.robot.points]
        centre = np.array(now.robot.local_centre)[:, None]
        rotation = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
        shift = [[0 if x is None else x - now.robot.x], [0 if y is None else y - now.robot.y]]
        robot[:] = centre + rotation @ np.diag(stretch) @ (robot - centre) + np.array(shift, float)
        if target is not None:
            positions[:, now.target.points] += (np.array(target) - np.array(now.target.centre))[:, None]
        motion = self.start.motion._replace(positions=jnp.asarray(positions))
        return self.start.replace(motion=motion)

    def move(self, before, after, folded=False):
        outcome = Outcome(after.motion, jnp.array(folded), jnp.array(False))
        self.state, reward, terminated, _ = self.env.conclude(before, before.action, outcome, self.params)
        return pytest.approx(float(reward), abs=2e-4), bool(terminated)

    def stay(self, **pose):
        return self.move(self.posed(**pose), self.posed(**pose))


FINISHES = [
    ("Walker-v0", "x", 9.9, 1),
    ("BridgeWalker-v0", "x", 6.0, 1),
    ("CaveCrawler-v0", "x", 6.9, 1),
    ("Carrier-v0", "x", 9.9, 1),
    ("Pusher-v0", "x", 9.9, 1),
    ("Pusher-v1", "x", 6.9, 1),
    ("Climber-v0", "y", 8.6, 1),
    ("Climber-v1", "y", 6.5, 1),
    ("UpStepper-v0", "x", 6.9, 2),
    ("DownStepper-v0", "x", 7.4, 2),
    ("ObstacleTraverser-v0", "x", 7.9, 2),
    ("ObstacleTraverser-v1", "x", 5.9, 2),
    ("Traverser-v0", "x", 5.9, 2),
]


@pytest.mark.parametrize(("task", "axis", "line", "bonus"), FINISHES)
def test_finish_lines(task, axis, line, bonus):
    stage = Stage(task)
    assert stage.stay(**{axis: line - 0.001}) == (0, False)
    assert stage.stay(**{axis: line + 0.001}) == (bonus, True)


@pytest.mark.parametrize(
    ("task", "axis", "line", "bonus"),
    [("PlatformJumper-v0", "y", 0.4, -3), ("GapJumper-v0", "y", 0.4, -3), ("Flipper-v0", "x", 0.1, 0)],
)
def test_lower_limits(task, axis, line, bonus):
    stage = Stage(task)
    assert stage.stay(**{axis: line + 0.001}) == (0, False)
    assert stage.stay(**{axis: line - 0.001}) == (bonus, True)


TIPPING = dict.fromkeys(("DownStepper-v0", "ObstacleTraverser-v0", "Hurdler-v0", "PlatformJumper-v0"), 90)
TIPPING["UpStepper-v0"] = 75


@pytest.mark.parametrize("task", EVOGYM_IDS)
def test_tipping_over_and_self_collision(task):
    stage = Stage(task)
    assert stage.move(stage.start, stage.start, folded=True) == (-3, True)
    if task not in TIPPING:
        assert stage.stay(turn=2.5) == (0, False)
    for way in (-1, 1) if task in TIPPING else ():
        assert stage.stay(turn=way * math.radians(TIPPING[task] - 1)) == (0, False)
        assert stage.stay(turn=way * math.radians(TIPPING[task] + 1)) == (-3, True)


def test_penalties_add():
    assert Stage("PlatformJumper-v0").stay(y=0.3, turn=2) == (-6, True)


@pytest.mark.parametrize(
    ("task", "x", "height"),
    [
        ("Carrier-v0", 1, 0.3),
        ("Carrier-v1", 1.9, 0.6),
        ("Carrier-v1", 2.1, 0.4),
        ("Pusher-v0", 1, 0),
        ("Pusher-v1", 1, 0),
        ("Catcher-v0", 1, 0.5),
    ],
)
def test_dropping_the_package(task, x, height):
    stage = Stage(task)
    high, just_above, just_below = (stage.posed(target=(x, height + rise)) for rise in (0.1, 0.01, -0.01))
    assert stage.move(high, just_above) == (0, False)
    assert stage.move(high, just_below) == (-1.1, False)


def test_carrier_v1_pays_for_nearing_the_table_but_not_for_delivery():
    stage = Stage("Carrier-v1")
    assert stage.move(stage.posed(x=4.1), stage.posed(x=4.3)) == (-0.2, False)
    assert stage.move(stage.posed(target=(4, 0.7)), stage.posed(target=(4.85, 0.7))) == (0, False)


def test_thrower_pays_for_coming_back_from_beyond_the_edge():
    stage = Stage("Thrower-v0")
    assert stage.move(stage.posed(x=0.2), stage.posed(x=0.6)) == (-0.1, False)
    assert stage.move(stage.posed(x=-0.6), stage.posed(x=-0.2)) == (0.1, False)


def test_lifter_pays_for_sinking_only_when_low():
    stage = Stage("Lifter-v0")
    assert stage.move(stage.posed(y=0.4), stage.posed(y=0.31)) == (0, False)
    assert stage.move(stage.posed(y=0.4), stage.posed(y=0.29)) == (-2.2, False)


@pytest.mark.parametrize("task", ["BeamToppler-v0", "BeamSlider-v0"])
def test_beam_tasks_end_by_the_beams_x(task):
    stage = Stage(task)
    assert stage.stay(target=(0.21, 0.1)) == (0, False)
    assert stage.stay(target=(0.19, 0.6)) == (1, True)


def test_beam_toppler_pays_for_shaking():
    stage = Stage("BeamToppler-v0")
    here, there = stage.posed(x=1, target=(3, 0.6)), stage.posed(x=1, target=(3.1, 0.7))
    assert stage.move(here, there) == (-0.1 + 0.1 + 0.3 - 1, False)
    assert stage.move(there, here) == (0.1 + 0.1 + 0.3 + 1, False)


def test_flipper_unwraps_its_angle():
    stage = Stage("Flipper-v0")
    assert stage.move(stage.posed(turn=-0.3), stage.posed(turn=0.2)) == (0.5, False)
    assert stage.move(stage.posed(turn=0.2), stage.posed(turn=-0.3)) == (-0.5, False)
    assert stage.move(stage.posed(turn=1.1), stage.posed(turn=-0.3)) == (2 * math.pi - 1.4, False)


def test_the_hull_of_collinear_points():
    stage = Stage("AreaMaximizer-v0")
    assert stage.move(stage.posed(), stage.posed(stretch=(2, 1))) == (10 * 0.05, False)


def test_bidirectional_walker_visits_its_goals_and_ends():
    stage = Stage("BidirectionalWalker-v0")
    state, goals, ended = stage.start, [3.5], False
    while not ended:
        goal = state.memory.goal
        goals.append(0.1 * int(goal.column))
        there = stage.posed(x=goals[-1])
        reward, ended = stage.move(there.replace(memory=state.memory), there)
        state = stage.state
        assert reward == int(ended)
        assert stage.env.get_obs(state)[-3] == goal.number, "the goal shown lags by a step"
    assert state.memory.goal.path >= 100
    assert min(goals) >= 2 and max(goals) < 5  # noqa: PT018


def test_the_random_tasks_honour_their_seeds_and_reach_every_draw():
    keys = jax.random.split(KEY, 1000)
    for task, drawn, values in (
        ("BidirectionalWalker-v0", lambda state: state.memory.goal.column, range(20, 50)),
        ("Catcher-v0", lambda state: state.motion.arrangement, range(66)),
    ):
        reset = jax.jit(jax.vmap(voxgym.make(task)[0].reset))
        (first, state), (second, _) = reset(keys), reset(keys)
        assert np.array_equal(first, second)
        assert set(drawn(state).tolist()) == set(values)
        assert len(np.unique(first, axis=0)) == len(values)
