"""`env.unwrapped` is read and changed as real MiniGrid's is."""

import copy
import pickle
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import load_env_creator
from minigrid.core.constants import COLOR_NAMES
from minigrid.core.grid import Grid
from minigrid.core.roomgrid import RoomGrid
from minigrid.core.world_object import Ball, Box, Door, Floor, Goal, Key, Lava, Wall, WorldObj
from minigrid.minigrid_env import MiniGridEnv
from numpy.testing import assert_equal
from twins import assert_same_observation, copy_level, make_ours, make_real, play_both, step_both

import voxgym
from voxgym.adapters.gymnasium_rooms import RoomGridEnv

DOOR_KEY, FETCH = "MiniGrid-DoorKey-5x5-v0", "MiniGrid-Fetch-5x5-N2-v0"
OBSTACLES = "MiniGrid-Dynamic-Obstacles-5x5-v0"
LEFT, RIGHT, FORWARD, PICKUP, DROP, TOGGLE, DONE = range(7)

ATTRIBUTES = """
    agent_dir agent_pos agent_pov agent_view_size dir_vec front_pos height highlight max_steps mission
    right_vec screen_size see_through_walls step_count steps_remaining tile_size width
""".split()  # noqa: SIM905
CELLS = [(x, y) for x in range(-1, 9) for y in range(-1, 9)]
CALLS = {
    "hash": [(), (40,)],
    "pprint_grid": [()],
    "gen_obs": [()],
    "get_view_exts": [(), (3,)],
    **dict.fromkeys(("get_view_coords", "relative_coords", "in_view"), CELLS),
}
PICTURES = {"get_full_render": (True, 8), "get_pov_render": (8,), "get_frame": (False, 8)}
TESTED_BELOW = {
    "grid",
    "carrying",
    "agent_sees",
    "gen_obs_grid",
    "put_obj",
    "place_obj",
    "place_agent",
    "actions",
}


def twins(env_id, seed=0):
    ours, real = make_ours(env_id), make_real(env_id)
    ours.reset(seed=seed)
    copy_level(ours, real)
    ours.np_random, real.np_random = np.random.default_rng(seed), np.random.default_rng(seed)
    return ours, real


def the(env, kind):
    return next(thing for thing in env.grid.grid if thing and thing.type == kind)


def move(env, thing, x, y):
    env.grid.set(*thing.cur_pos, None)
    env.put_obj(thing, x, y)


def clear_room(env):
    """Leaves the agent in the top left corner, facing an empty cell, with the objects in the bottom row."""
    things = [thing for thing in env.grid.grid if thing and thing.type != "wall"]
    env.grid = Grid(env.width, env.height)
    env.grid.wall_rect(0, 0, env.width, env.height)
    for x, thing in enumerate(things, start=1):
        env.put_obj(thing, x, env.height - 2)
    env.agent_pos, env.agent_dir = (1, 1), 0


def test_every_public_name_is_tested_or_listed_with_what_to_use():
    real = make_real("MiniGrid-Empty-5x5-v0")
    real.reset()
    own_to_empty = {"agent_start_pos", "agent_start_dir"}
    names = {name for name in {*dir(MiniGridEnv), *vars(real)} if not name.startswith("_")} - own_to_empty
    names -= {*dir(gymnasium.Env), "action_space", "observation_space"}  # `check_env` tests these.
    page = (Path(__file__).parents[2] / "docs/minigrid.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (.*) \| \S.* \|$", page.split("| Absent |")[1].split("\n\n")[0], re.MULTILINE)
    absent = set(re.findall(r"`(\w+)`", " ".join(rows)))
    assert names - absent == {*ATTRIBUTES, *CALLS, *PICTURES, *TESTED_BELOW}
    ours = twins(DOOR_KEY)[0]
    assert not [name for name in absent if hasattr(ours, name)]
    assert {action.name: action.value for action in ours.actions} == {a.name: a.value for a in real.actions}


def test_the_readers_equal_minigrids_from_every_heading():
    ours, real = twins(DOOR_KEY)
    for env in (ours, real):
        env.put_obj(Lava(), 3, 1)
        env.put_obj(Door("red", is_open=True), 4, 2)
        env.put_obj(Door("blue"), 0, 2)
    for action in [RIGHT] * 8:
        step_both(ours, real, action)
        if ours.step_count == 4:
            ours.carrying, real.carrying = Box("purple"), Box("purple")
        for name in ATTRIBUTES:
            assert_equal(getattr(ours, name), getattr(real, name), name)
        for name, cases in (CALLS | {name: [case] for name, case in PICTURES.items()}).items():
            for case in cases:
                assert_equal(getattr(ours, name)(*case), getattr(real, name)(*case), f"{name}{case}")
        for x, y in np.ndindex(5, 5):
            assert ours.agent_sees(x, y) == bool(real.grid.get(x, y) and real.agent_sees(x, y))
        (view, visible), (real_view, real_visible) = ours.gen_obs_grid(), real.gen_obs_grid()
        assert_equal((view.encode(), visible), (real_view.encode(), real_visible))


def test_the_grid_has_every_method_of_minigrids():
    ours, real = twins(DOOR_KEY)
    assert all(hasattr(ours.grid, name) for name in dir(real.grid) if name[0] != "_" and name != "tile_cache")
    for env in (ours, real):
        env.grid.horz_wall(1, 3, 2, Lava)
        env.grid.vert_wall(3, 1, 2)
        env.grid.grid[6] = Ball("red")
    assert ours.grid == real.grid != Grid(5, 5) != ours.grid
    assert ours.grid.slice(1, 2, 5, 4).rotate_left() == real.grid.slice(1, 2, 5, 4).rotate_left()
    assert_equal(ours.grid.render(4, (1, 1), 0), real.grid.render(4, (1, 1), 0))
    keys = [("red", "ball"), (None, "ball"), ("blue", "ball"), the(ours, "ball"), Ball("red")]
    assert [key in ours.grid for key in keys] == [True, True, False, True, False]
    assert_same_observation(ours.gen_obs(), real.gen_obs())


def random_edit(env, held, rng):
    """Makes the same change in any env, for one state of `rng`. `held` gathers the objects that it met."""
    color, (x, y) = rng.choice(COLOR_NAMES).item(), rng.integers(1, env.width - 1, 2).tolist()
    new = [Key(color), Ball(color), Box(color), Door(color), Door(color, is_locked=True), Floor(color)]
    new = [*new, Wall(color), Goal() if hasattr(env, "has_goal") else Lava()][rng.integers(8)]
    ahead = env.grid.get(*env.front_pos)
    faces_inside = all(0 < side < env.width - 1 for side in env.front_pos)
    match rng.integers(12):
        case 0 if (x, y) != tuple(env.agent_pos):
            env.put_obj(new, x, y)
        case 1 | 2 if faces_inside:
            env.put_obj(new, *env.front_pos)
            held.append(new)
        case 3:
            env.grid.set(x, y, None)
        case 4 if (x, y) != tuple(env.agent_pos):
            env.grid.set(x, y, None)
            env.place_obj(new, (x - 1, y - 1), (2, 2))
            held.append(new)
        case 5:
            env.grid.set(x, y, None)
            env.place_agent()
        case 6 if ahead and ahead.type == "door":
            ahead.is_open, ahead.is_locked = [(True, False), (False, False), (False, True)][rng.integers(3)]
        case 7 if ahead and ahead.type != "lava":
            ahead.color = color
        case 8:
            env.carrying = new if new.can_pickup() else None
        case 9 if ahead:
            held.append(ahead)


def describe(env, held):
    where = [[thing is other for other in (*env.grid.grid, env.carrying)] for thing in held]
    return env.hash(), where, [(thing.encode(), tuple(thing.cur_pos or ())) for thing in held]


@pytest.mark.parametrize("task", [DOOR_KEY, FETCH])
def test_random_edits_and_steps_agree_with_minigrid(task):
    endings = set()
    for seed in range(25):
        ours, real = twins(task, seed)
        held, actions = ([], []), np.random.default_rng(seed).choice([0, 1, 2, 2, 3, 3, 4, 5, 5], 40)
        if task == DOOR_KEY:
            ours.has_goal = real.has_goal = True
        for number, action in enumerate(actions.tolist()):
            for env, things in zip((ours, real), held, strict=True):
                random_edit(env, things, np.random.default_rng([seed, number]))
            endings.add(step_both(ours, real, action))
            for thing in held[1]:
                thing.cur_pos = thing.cur_pos if thing.cur_pos is None else tuple(thing.cur_pos)
            assert describe(ours, held[0]) == describe(real, held[1])
    assert endings >= {"won", None}


@pytest.mark.slow
def test_a_moved_target_still_wins_and_a_lookalike_does_not():
    ours, real = twins("MiniGrid-UnlockPickup-v0")
    for env in (ours, real):
        box = the(env, "box")
        clear_room(env)
        env.put_obj(Box(box.color), 2, 1)
        move(env, box, 1, 2)
    assert play_both(ours, real, [PICKUP, DROP, RIGHT]) is None
    assert play_both(ours, real, [PICKUP]) == "won"


def test_a_new_object_of_the_wanted_look_is_fetched():
    ours, real = twins(FETCH)
    color, kind = ours.mission.split()[-2:]
    for env in (ours, real):
        clear_room(env)
        env.put_obj({"key": Key, "ball": Ball}[kind](color), 2, 1)
    assert play_both(ours, real, [PICKUP]) == "won"


def test_obstacles_keep_their_objects_and_come_back_as_in_minigrid():
    ours, real = twins(OBSTACLES)
    balls = [ours.grid.get(*ball.cur_pos) for ball in real.obstacles]
    for number in range(20):
        for env, (first, second) in ((ours, balls), (real, real.obstacles)):
            if number == 5:
                env.grid.set(*first.cur_pos, None)
                env.np_random = np.random.default_rng(1)
                env.place_obj(first)
            if number == 10:
                env.grid.set(*second.cur_pos, None)
        step_both(ours, real, LEFT)
        assert [ball.cur_pos for ball in balls] == [tuple(ball.cur_pos) for ball in real.obstacles]
        assert [ours.grid.get(*ball.cur_pos) for ball in balls] == balls


@pytest.mark.slow
def test_a_box_gives_up_the_object_that_it_was_given():
    world = voxgym.EvoWorld.from_ascii("#####\n#>..#\n#..G#\n#####")
    env = make_ours("GridWorld-v0", world=[world])
    env.reset(seed=0)
    env.put_obj(box := Box("red"), 2, 1)
    box.contains = key = Key("green")
    env.step(TOGGLE)
    assert env.grid.get(2, 1) is key
    assert env.step(PICKUP)[0]["image"][3, 6].tolist() == [5, 1, 0]
    assert (env.carrying, key.cur_pos) == (key, (-1, -1))
    with pytest.raises(ValueError, match="no room for what the box contains"):
        env.grid.set(2, 1, Box("red", Box("red", key)))


@pytest.mark.slow
def test_an_instructions_object_counts_where_it_is_moved_to():
    env = make_ours("BabyAI-GoToRedBallNoDists-v0")
    env.reset(seed=0)
    clear_room(env)
    env.put_obj(Ball("red"), 2, 1)
    move(env, next(thing for thing in env.grid.grid[::-1] if thing and thing.type == "ball"), 1, 2)
    assert [env.step(action)[2] for action in (DONE, RIGHT)] == [False, True]


@pytest.mark.slow
def test_a_map_too_large_for_one_row_of_bytes_is_changed_too():
    env = make_ours("MiniGrid-Empty-5x5-v0", size=200)
    env.reset(seed=0)
    env.put_obj(Goal(), 2, 1)
    assert env.step(FORWARD)[2]


def test_saved_attributes_restore_an_episode():
    env = twins(DOOR_KEY)[0]
    names = ("grid", "carrying", "agent_pos", "agent_dir", "step_count", "mission")
    saved, plan = copy.deepcopy({name: getattr(env, name) for name in names}), env.solve().actions
    first = [env.step(action)[1:3] for action in plan]
    env.reset(seed=5)
    env.mission = "open the door"
    assert env.step(LEFT)[0]["mission"] == "open the door"
    for name, value in saved.items():
        setattr(env, name, value)
    assert [env.step(action)[1:3] for action in plan] == first
    assert first[-1][0] > 0


def test_copies_and_the_grids_of_past_episodes_change_nothing():
    env = twins(DOOR_KEY)[0]
    old, door, drawn = env.grid, the(env, "door"), env.grid.encode()
    env.reset(seed=3)
    assert_equal(old.encode(), drawn)
    before = env.hash()
    door.is_open = the(pickle.loads(pickle.dumps(env)), "door").is_open = True
    for grid in (old, env.grid.copy(), env.gen_obs_grid()[0]):
        grid.set(3, 1, Lava())
    assert env.hash() == before

    the(env, "door").is_open = True
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert twin.hash() == env.hash() != before
    assert "open" in [obj.entity.state for obj in env.to_world().objects.values() if obj.entity]


class Spikes(WorldObj):
    def __init__(self):
        super().__init__("lava", "red")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda env: env.grid.set(5, 1, Wall()), "x must be an integer from 0 to 4"),
        (lambda env: env.grid.set(1, -1, Wall()), "y must be an integer from 0 to 4"),
        (lambda env: env.grid.set(1, 1, "wall"), "one of MiniGrid's objects"),
        (lambda env: env.grid.set(1, 1, Spikes()), "a Spikes"),
        (lambda env: env.grid.set(1, 1, Box("red", Key())), "no room for what the box contains"),
        (lambda env: env.grid.set(1, 1, Goal()), "do not pay for a goal"),
        (lambda env: setattr(env, "grid", Grid(6, 6)), "a Grid of 5 x 5"),
        (lambda env: setattr(env, "mission", "words " * 9), "room for 20"),
    ],
)
def test_an_edit_that_cannot_be_played_is_refused(edit, message):
    env = twins(FETCH)[0]
    before = env.hash()
    with pytest.raises(ValueError, match=message):
        edit(env)
    assert env.hash() == before


def test_assigning_the_grid_to_itself_keeps_it_live():
    env = twins(DOOR_KEY)[0]
    env.grid = grid = env.grid
    grid.set(3, 1, lava := Lava())
    assert env.grid.get(3, 1) is lava


def test_the_tasks_in_rooms_are_minigrids():
    for env_id in voxgym.ids():
        if env_id.startswith(("MiniGrid-", "BabyAI-")):
            ours, real = (
                load_env_creator(gymnasium.registry[name].entry_point)
                for name in (f"voxgym/{env_id}", env_id)
            )
            assert (ours is RoomGridEnv) == issubclass(real, RoomGrid), env_id


@pytest.mark.slow
@pytest.mark.parametrize("task", ["MiniGrid-KeyCorridorS4R3-v0", "BabyAI-OpenRedDoor-v0"])
def test_the_agent_is_placed_in_a_room_as_in_minigrid(task):
    ours, real = twins(task)
    for arguments in [(), (1, 0), (None, 0), (0, 0, False)] * 10:
        assert ours.place_agent(*arguments) == real.place_agent(*arguments)
        assert ours.agent_dir == real.agent_dir
    with pytest.raises(ValueError, match="the room's j must be"):
        ours.place_agent(0, 3)


def test_placing_gives_up():
    env = twins(FETCH)[0]
    with pytest.raises(RecursionError, match="no free cell"):
        env.place_obj(Key(), (0, 0), (1, 5))
    with pytest.raises(RecursionError, match="in 4 tries"):
        env.place_obj(Key(), reject_fn=lambda env, position: True, max_tries=3)


@pytest.mark.parametrize("task", [DOOR_KEY, "Walker-v0"])
def test_hasattr_does_not_raise_before_the_first_reset(task):
    env = make_ours(task)
    missing = {name for name in dir(env) if not hasattr(env, name)}
    assert "state" in missing
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(env.action_space.sample())
    if task == DOOR_KEY:
        real = make_real(task)
        assert not [name for name in missing if name in vars(real)]
        assert (env.agent_pos, env.agent_dir, env.carrying, env.grid) == (None, None, None, real.grid)
