"""What a user's own task can add: state, rewards and kinds of object. And the slips that it is spared."""

import json
import pickle
import runpy
from pathlib import Path

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import voxgym
from voxgym.core import draws
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.actions import Actions
from voxgym.envs.gridworld.cells import BALL, BLUE, BOX, EMPTY, GOAL, GREEN, GREY_WALL, KEY, cell
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.kinds import Kind, Kinds
from voxgym.envs.gridworld.level import Level
from voxgym.envs.gridworld.memory import as_arrays, updated
from voxgym.envs.gridworld.rules import Reach, Rules, Verdict
from voxgym.registry import REGISTRY

FIXTURES = Path(__file__).parent / "fixtures"


def take_gem(key, move):
    move.state.memory["gems"] += 1  # In place, as people write it. It must count only on a gem.
    return move.state.with_cell(move.ahead_pos, EMPTY)


KINDS = Kinds(
    Kind("gem", "blue", walkable=True, on_enter=take_gem),
    Kind("crate", "blue", look="#. ..", symbol="%", opaque=True, carriable=True),
    Kind("lever", "red", on_toggle=lambda key, move: move.state.with_cell((1, 5), cell(KEY))),
)
GEM, CRATE, LEVER = KINDS.cells


class Mining(Rules):
    kinds = KINDS
    memory = {"gems": 0, "best": -np.inf, "toggled": np.zeros(2, bool)}  # noqa: RUF012

    def judge(self, move):
        toggled = move.state.memory["toggled"] | (move.action == Actions.toggle)
        won = (move.action == Actions.done) & toggled.all()
        reward = 2.0 * (move.entered == GEM)
        return Verdict(won, penalty=0.25, reward=reward, prize=10, memory={"toggled": toggled})


class Mine(GridEnv):
    """A corridor with the agent, a gem, a crate and a lever, in that order."""

    rules = Mining()

    def blueprint(self):
        return shell("cell", 3, 7, max_steps=30)

    def layout(self, level):
        level.agent_pos, level.agent_dir = (1, 1), 0
        level.place_each([GEM, CRATE, LEVER], [(1, col, 1, col) for col in (2, 3, 4)])
        level.mission = "pull the lever"
        level.put((0, 1), GREY_WALL | cells.TARGET)  # The solver tries `done` only beside a target.


class Careless(GridEnv):
    """It forgets the agent, and marks no target. One level in two has no room for its last ball."""

    crowded: bool = False

    rules = Reach()

    def blueprint(self):
        return shell("room", 5, max_steps=30)

    def layout(self, level):
        level.put((1, 1), cell(GOAL, GREEN))
        if self.crowded:
            level.place(cell(BALL), within=level.at((level.rand_int(1, 3), 1)))
            level.fill(level.rows > 3, GREY_WALL)


@pytest.fixture(autouse=True)
def registered():
    known = set(REGISTRY)
    voxgym.register("Mine-v0", Mine)
    voxgym.register("Careless-v0", Careless)
    yield
    for env_id in set(REGISTRY) - known:
        del REGISTRY[env_id], gymnasium.registry[f"voxgym/{env_id}"]


def started(env_id="Mine-v0", **keywords):
    env = gymnasium.make(f"voxgym/{env_id}", **keywords).unwrapped
    return env, env.reset(seed=0)[0]


def test_new_kinds_act_and_pay_as_declared():
    env, obs = started(observation="text", render_mode="ansi")
    assert obs["image"][3, :, 0].tolist() == [0, 0, 0, 0, 12, 11, 1]  # The crate hides the lever.
    assert "a blue crate 2 steps forward\na blue gem 1 step forward" in obs["text"]["long_term_context"]
    assert obs["mission"] == "pull the lever"
    assert all(symbol in env.render() for symbol in "g%l")
    assert [env.step("go forward")[1] for _ in range(2)] == [1.75, -0.25]
    assert (env.agent_pos, env.grid.get(2, 1), env.state.memory["gems"]) == ((2, 1), None, 1)

    obs = env.step("pick up")[0]
    assert obs["text"]["long_term_context"].startswith("You carry a blue crate\n")
    assert obs["image"][3, 4].tolist() == [13, cells.RED, 0]  # In hand, the crate hides nothing.
    assert (env.carrying.type, env.grid.get(4, 1).encode()) == ("crate", (13, cells.RED, 0))

    assert not env.step("done")[2]
    env.step("go forward")
    assert env.state.cells[1, 5] == EMPTY
    env.step("toggle")
    assert env.state.cells[1, 5] == cell(KEY)
    assert env.step("done")[1:3] == (9.75, True)  # A win still costs its penalty.
    env.reset()
    assert not env.state.memory["toggled"].any()


def test_the_solver_follows_a_tasks_memory():
    env = started(observation="text")[0]
    status, actions = env.solve()
    assert status == "solved"
    assert [env.step(action)[2] for action in actions] == [False] * (len(actions) - 1) + [True]


def test_new_kinds_show_in_every_image():
    state = started(observation="text")[0].state
    images = {
        kind: np.asarray(Mine(observation=kind, highlight=False).get_obs(state)["image"])
        for kind in ("full", "rgb_full", "rgb_partial")
    }
    assert images["full"][2:5, 1].tolist() == [[11, BLUE, 0], [12, BLUE, 0], [13, cells.RED, 0]]
    crate = images["rgb_full"][8:16, 24:32]
    assert (crate[2, 2].tolist(), crate[6, 6].tolist()) == ([0, 0, 255], [0, 0, 0])
    assert images["rgb_partial"][44, 28, 2] == 255  # the middle of the gem
    tokens = Mine(observation="text").get_obs(state)["text"]["long_term_context"]
    assert not cells.is_target(tokens).any()  # The marked wall is in view, and must look like any other.


def test_memory_survives_saving_and_pickling(tmp_path):
    (env, _), (other, _), path = started(observation="text"), started(observation="text"), tmp_path / "e.json"
    for action in ("go forward", "toggle"):
        env.step(action)
    env.save_episode(path)
    other.load_episode(path)
    for state in (other.state, pickle.loads(pickle.dumps(env)).state):
        jax.tree.map(lambda a, b: np.testing.assert_array_equal(a, b, strict=True), state, env.state)
    assert other.step("done")[2]

    other.load_episode(FIXTURES / "episode-v2-own-task.json")
    jax.tree.map(lambda a, b: np.testing.assert_array_equal(a, b, strict=True), other.state, env.state)

    record = json.loads(path.read_text())
    for memory, cause in (({}, "memory holds"), (record["memory"] | {"toggled": [1, 2]}, "toggled must be")):
        path.write_text(json.dumps(record | {"memory": memory}))
        with pytest.raises(ValueError, match=cause):
            other.load_episode(path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"gem": 1}, "declare the memory"), ({"gems": 0.5}, "cannot hold"), ({"toggled": [1] * 3}, "shape")],
)
def test_memory_keeps_its_declared_form(changes, cause):
    with pytest.raises(ValueError, match=cause):
        updated(as_arrays(Mining.memory), {name: np.array(value) for name, value in changes.items()})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: shell("room", 3), "of 5 lines .* not to 3"),
        (lambda: Kind("ball", "red"), "name"),
        (lambda: Kind("gem", "pink"), "gem: color"),
        (lambda: Kind("gem", "red", look="star"), "gem: look"),
        (lambda: Kind("gem", "red", on_enter=print), "walkable=True"),
        (lambda: Kinds(*[Kind("gem", "red")] * 2), "twice"),
        (lambda: Kinds(*(Kind(name, "red") for name in "abcd")), "give the red d another"),
    ],
)
def test_a_bad_kind_or_size_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"rules": Mining}, "an instance of Rules"),
        ({"rules": type("Listed", (Reach,), {"kinds": list(KINDS.members)})()}, r"must be Kinds\("),
        ({"kinds": KINDS}, "set it on the task's rules"),
    ],
)
def test_misplaced_rules_and_kinds_are_refused(attributes, cause):
    with pytest.raises(ValueError, match=cause):
        type("Slip", (Careless,), attributes)().compile_world()


def test_a_goal_that_an_effect_adds_wins_unless_something_else_is_the_target():
    class Reveal(Reach):
        kinds = Kinds(
            Kind("sign", "red", on_toggle=lambda key, move: move.state.with_cell((1, 2), cell(GOAL)))
        )

        def play(self, key, state, action):
            move = super().play(key, state, action)
            return move._replace(state=move.state.replace(agent_pos=(1, 1), agent_dir=0))

    @jax.jit
    def wins(other):
        level = Level(key := jax.random.key(0), shell("room", 5).with_full_boxes())
        level.agent_pos, level.agent_dir = (1, 1), 0
        level.put_each([(1, 2), (3, 3)], [Reveal.kinds.cells[0], other])
        move = Reveal().step(key, level.to_state(margin=2), Actions.toggle)[0]
        return Reveal().step(key, move.state, Actions.forward)[1].won

    assert wins(cell(BOX))
    assert not wins(cell(BOX) | cells.GREEN_GOAL << cells.CELL_BITS)


def test_marks_travel_with_a_thing_and_never_come_out_of_a_box():
    level = Level(jax.random.key(0), shell("room", 5).with_marks().with_full_boxes())
    level.agent_pos, level.agent_dir = (1, 1), 0
    level.put((1, 2), cell(BOX) | cell(KEY) << cells.CELL_BITS)
    level.mark(level.at((1, 2)), 0xA5)
    state, play = level.to_state(margin=2), jax.jit(lambda state, action: Reach().play(None, state, action))
    assert cells.marks_of(play(state, Actions.pickup).state.carrying) == 0xA5
    assert play(state, Actions.toggle).ahead_after == cell(KEY)


def test_marks_are_refused_where_there_is_no_room_for_them():
    with pytest.raises(ValueError, match="with_marks"):
        Level(jax.random.key(0), shell("room", 5)).mark(True, 1)
    with pytest.raises(ValueError, match="with_marks"):
        cells.with_marks(jnp.int32(cell(BALL)), jnp.int32(1))


def test_a_position_is_drawn_on_the_map_under_plain_vmap():
    class Column(Careless):
        def layout(self, level):
            level.put(level.rand_pos((level.cols == 3) & (level.rows != 0) & (level.rows != 4)), cell(KEY))

    states = jax.vmap(Column().reset)(jax.random.split(jax.random.key(0), 64))[1]
    assert (cells.kind_of(states.cells) == KEY).any(axis=(1, 2)).all()


def test_an_agent_off_the_map_is_refused():
    class Astray(Careless):
        def layout(self, level):
            level.agent_pos = (9, 9)

    with pytest.raises(ValueError, match="off the map"):
        Astray().reset(jax.random.key(0))


def test_a_forgotten_agent_starts_in_its_region_and_an_unmarked_goal_wins():
    env, places = started("Careless-v0")[0], set()
    for _ in range(80):
        env.reset()
        places.add(env.agent_pos)
    assert places == {(x, y) for x in (1, 2, 3) for y in (1, 2, 3)} - {(1, 1)}
    env.agent_pos, env.agent_dir = (2, 1), 2
    _, reward, terminated, *_ = env.step(Actions.forward)
    assert (reward, terminated) == (pytest.approx(0.97), True)


def test_placing_into_a_full_mask_is_noticed():
    env, params = voxgym.make("Careless-v0", crowded=True)
    keys = draws.split(jax.random.key(0), 16)

    @jax.jit
    @jax.vmap
    def first_step(key):
        state = env.reset(key, params)[1]
        return (state.cells == cell(BALL)).any() & (state.cells[1, 1] != cell(BALL)), env.step_env(
            key, state, 0
        )[2:4]

    had_room, (rewards, terminated) = first_step(keys)
    assert 0 < had_room.sum() < len(keys)
    assert (np.isnan(rewards) == ~had_room).all()
    assert (terminated == ~had_room).all()
    with pytest.raises(ValueError, match=r"Careless-v0: .* no free cell"):
        env.reset(keys[jnp.argmin(had_room)])
    with pytest.raises(ValueError, match="no free cell"):
        gymnasium.make_vec("voxgym/Careless-v0", 16, crowded=True).reset(seed=0)


def test_registering_again_replaces_an_id_of_ones_own_only():
    voxgym.register("Mine-v0", Careless, crowded=True)
    assert gymnasium.make("voxgym/Mine-v0").unwrapped.functional == Careless(crowded=True)
    with pytest.raises(ValueError, match="voxgym's own"):
        voxgym.register("MiniGrid-Empty-5x5-v0", Mine)


def test_keys_made_from_a_levels_keys_are_all_different():
    level = Level(jax.random.key(0), shell("room", 5))
    own = jnp.stack([level.next_key() for _ in range(6)])
    subkeys = jax.jit(jax.vmap(lambda key: jax.vmap(draws.subkey, (None, 0))(key, jnp.arange(6))))
    first = subkeys(own).reshape(-1, 2)
    keys = np.concatenate([own, first, subkeys(first).reshape(-1, 2), *map(draws.split, own)])
    assert len(np.unique(keys, axis=0)) == len(keys)


def test_the_example_collects_slips_and_teleports():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/coins_on_ice.py"))
    env, rng = started("CoinsOnIce-v0", max_steps=5000, coins=2)[0], np.random.default_rng(0)
    coins, slips, jumps, terminated, truncated = 0, 0, 0, False, False
    while not (terminated or truncated):
        before, heading, action = env.agent_pos, env.agent_dir, rng.choice(3, p=[0.2, 0.2, 0.6])
        _, reward, terminated, truncated, _ = env.step(action)
        coins += reward > 0.9
        slips += action == Actions.forward and env.agent_dir != heading
        jumps += (before[0] < 4) != (env.agent_pos[0] < 4)
    assert (coins, terminated) == (2, True)
    assert min(slips, jumps) > 0
    assert example["COIN"] not in env.state.cells
