"""Every step of every id equals real MiniGrid's."""

import copy
import itertools
import re

import gymnasium
import numpy as np
import pytest
from minigrid.core import world_object as objects
from twins import MINIGRID_IDS, copy_level, make_ours, make_real, play_both, random_actions, step_both

import voxgym

CAN_BE_LOST = re.compile("Lava|DistShift|Dynamic|Fetch|GoTo|PutNear|Memory|RedBlue")
MAY_BE_UNSOLVABLE = re.compile(r"ObstructedMaze-(2Dlhb|1Q|2Q|Full)-v0")


def test_the_ids_are_minigrids():
    theirs = {name for name in gymnasium.registry if name.startswith("MiniGrid-") and "WFC" not in name}
    assert set(MINIGRID_IDS) == theirs
    assert len(theirs) == 83


def endings_side_by_side(ours, real, *, plans, wanders):
    rng, endings = np.random.default_rng(0), set()

    def play(choose_actions):
        ours.reset(seed=int(rng.integers(2**62)))
        copy_level(ours, real)
        endings.add(ending := play_both(ours, real, choose_actions()))
        return ending

    def plan_to_the_wrong_landmark():
        state = ours.state
        ours.state = state.replace(landmarks=state.landmarks[::-1])
        actions, ours.state = ours.solve().actions, state
        return actions

    def plan_then_stray():
        actions = ours.solve().actions
        return [*actions[: rng.integers(len(actions) + 1)], *random_actions(ours, rng)[:200]]

    solutions = []
    for _ in range(plans):
        ending = play(lambda: solutions.append(ours.solve()) or solutions[-1].actions)
        assert (ending == "won") == (solutions[-1].status == "solved")
        play(plan_then_stray)
    if ours.functional.rules.goal in ("match", "open_in_order"):
        assert play(plan_to_the_wrong_landmark) == "lost"
    for _ in range(wanders):
        if play(lambda: random_actions(ours, rng)) == "lost":
            break
    assert play(lambda: [0] * ours.max_steps) == "timed out"
    return endings, {solution.status for solution in solutions}


@pytest.mark.parametrize("env_id", MINIGRID_IDS)
def test_every_step_equals_minigrid(env_id):
    ours, real = make_ours(env_id), make_real(env_id)
    assert ours.action_space == real.action_space
    assert (ours.max_steps, ours.see_through_walls) == (real.max_steps, real.see_through_walls)

    can_be_lost = bool(CAN_BE_LOST.search(env_id))
    endings, statuses = endings_side_by_side(ours, real, plans=2, wanders=100 if can_be_lost else 1)
    assert ("lost" in endings) == can_be_lost
    if "Playground" in env_id:
        assert statuses == {"unsolvable"}
    else:
        assert "won" in endings
        assert statuses <= ({"solved", "unsolvable"} if MAY_BE_UNSOLVABLE.search(env_id) else {"solved"})


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("MiniGrid-DoorKey-8x8-v0", {"size": 11, "max_steps": 77, "agent_view_size": 5}),
        ("MiniGrid-DoorKey-6x6-v0", {"see_through_walls": True, "agent_view_size": 3}),
        ("MiniGrid-FourRooms-v0", {"agent_view_size": 17, "agent_pos": (9, 3), "goal_pos": (3, 3)}),
        ("MiniGrid-SimpleCrossingS9N2-v0", {"agent_view_size": 35, "max_steps": 60}),
        ("MiniGrid-Dynamic-Obstacles-16x16-v0", {"size": 20, "n_obstacles": 11, "max_steps": 90}),
    ],
)
def test_keywords_keep_every_step_equal(env_id, keywords):
    endings, _ = endings_side_by_side(
        make_ours(env_id, **keywords), make_real(env_id, **keywords), plans=1, wanders=1
    )
    assert "won" in endings


def test_every_action_on_every_thing_with_every_load():
    red_key = objects.Key("red")
    loads = [None, red_key, objects.Key("blue"), objects.Ball("red"), objects.Box("red", red_key)]
    things = [
        *loads,
        *(objects.Wall(), objects.Floor(), objects.Goal(), objects.Lava(), objects.Box("green")),
        *(objects.Door("red"), objects.Door("red", is_open=True), objects.Door("red", is_locked=True)),
        objects.Box("grey", objects.Box("blue", objects.Box("red", objects.Goal()))),
    ]
    real = make_real("MiniGrid-DoorKey-5x5-v0")

    def stage(thing, load):
        real.reset(seed=0)
        real.agent_pos, real.agent_dir, real.carrying = (1, 1), 0, copy.deepcopy(load)
        real.grid.set(1, 1, None)
        real.grid.set(2, 1, copy.deepcopy(thing))

    cases, worlds = list(itertools.product(things, loads)), []
    for case in cases:
        stage(*case)
        worlds.append(voxgym.from_minigrid(real))
    ours = make_ours("GridWorld-v0", world=worlds)
    for (index, case), action in itertools.product(enumerate(cases), range(7)):
        stage(*case)
        ours.params = ours.params.replace(world_index=np.int32(index))
        ours.reset()
        play_both(ours, real, [action, 5, 5, 5, 3, 4, 5, 2])


@pytest.mark.parametrize(("spare", "flags"), [(1, [True, False]), (0, [True, True]), (-1, [False, True])])
def test_the_goal_on_the_last_step_sets_both_flags(spare, flags):
    actions = [2, 2, 1, 2, 2]
    env = make_ours("MiniGrid-Empty-5x5-v0")
    env.params = env.params.replace(max_steps_in_episode=len(actions) + spare)
    real = make_real("MiniGrid-Empty-5x5-v0", max_steps=env.max_steps)
    env.reset()
    real.reset()
    for action in actions[: env.max_steps]:
        results, expected = env.step(action), real.step(action)
    assert list(results[2:4]) == list(expected[2:4]) == flags


@pytest.mark.parametrize("env_id", ["MiniGrid-LavaGapS5-v0", "MiniGrid-Dynamic-Obstacles-5x5-v0"])
def test_play_after_an_ending_stays_equal(env_id):
    ours, real = make_ours(env_id), make_real(env_id)
    ours.reset(seed=0)
    copy_level(ours, real)
    endings = [
        step_both(ours, real, int(action)) for action in random_actions(ours, np.random.default_rng(0))
    ]
    assert endings.count("lost") > 1
