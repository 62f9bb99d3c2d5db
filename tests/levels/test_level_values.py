"""Levels as values: drawing, repeating, mutating, and world files."""

import itertools

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import voxgym
from voxgym import EvoWorld, levels
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.solver import solve
from voxgym.envs.gridworld.tasks.fetch import Fetch
from voxgym.envs.voxel.state import Moment
from voxgym.envs.voxel.tasks.steps_and_gaps import GAP, HIGHEST, LOWEST

slow = pytest.mark.slow
KEY = np.array([0, 1], np.uint32)
KEYS = np.arange(128, dtype=np.uint32).reshape(-1, 2)
SMALL = {"size": 6, "max_steps": 2, "agent_view_size": 3, "lava": True, "doors": True}


def rows(batch):
    leaves, structure = jax.tree.flatten(jax.device_get(batch))
    return [jax.tree.unflatten(structure, row) for row in zip(*leaves, strict=True)]


def assert_same(first, second):
    assert jax.tree.structure(first) == jax.tree.structure(second)
    jax.tree.map(lambda *both: np.testing.assert_array_equal(*both, strict=True), first, second)


@pytest.mark.parametrize(
    "name",
    [
        "ScatteredWalls-v0",
        *(
            pytest.param(name, marks=slow)
            for name in (
                "MiniGrid-MemoryS7-v0",
                "BabyAI-GoToObj-v0",
                "GridWorld-v0",
                "Catcher-v0",
                "StepsAndGaps-v0",
            )
        ),
    ],
)
def test_a_level_is_what_reset_starts_and_survives_a_world_file(name, tmp_path):
    env, params = voxgym.make(name, **SMALL if name == "ScatteredWalls-v0" else {})
    level = env.sample_level(KEY, params)
    assert_same(env.reset_to_level(KEYS[5], level, params), env.reset(KEY, params))
    env.to_world(level, params).to_json(tmp_path / "level.json")
    assert_same(env.level_from_world(tmp_path / "level.json", params), level)


def test_a_step_repeats_a_given_level():
    env, params = voxgym.make("ScatteredWalls-v0", **SMALL)
    pair = [env.sample_level(key, params) for key in KEYS[:2]]
    batch, is_same = jax.jit(levels.stack)(pair), jax.jit(jax.vmap(levels.equal))
    step = jax.jit(lambda state: jax.vmap(env.step, (0, 0, None))(KEYS[2:4], state, 1, level=batch)[1])
    assert is_same(step(batch), batch).tolist() == [False, False]
    assert is_same(step(step(batch)), batch).tolist() == [True, True]
    assert_same(levels.pick(batch, 1), pair[1])
    with pytest.raises(ValueError, match=r"not one level of this task.*vmap"):
        env.reset_to_level(KEY, batch, params)


def test_mutation_makes_every_kind_of_edit_and_keeps_worlds_valid():
    env, params = voxgym.make("ScatteredWalls-v0", **SMALL)
    parent = jax.device_get(env.sample_level(KEY, params))
    mutate = jax.jit(jax.vmap(env.mutate_level, (0, None, None, 0)))
    children = rows(mutate(KEYS, parent, params, np.arange(len(KEYS), dtype=np.int32)))
    assert_same(children[0], parent)
    seen = set()
    for child in children:
        env.to_world(child, params).check_gridworld()
        kinds = cells.kind_of(child.cells)
        counts = np.bincount(kinds.ravel(), minlength=16)
        assert counts[cells.GOAL] == 1
        assert counts[cells.KEY] == counts[cells.LOCKED_DOOR] <= 1
        assert kinds[*child.agent_pos] == cells.EMPTY
        assert (np.delete(kinds, np.s_[1:-1], 0) == cells.WALL).all()
        assert (np.delete(kinds, np.s_[1:-1], 1) == cells.WALL).all()
        seen |= {(kind, place) for place, kind in enumerate(kinds.ravel().tolist())}
        seen.add((cells.AGENT, tuple(child.agent_pos)))
    for kind in (cells.WALL, cells.LAVA, cells.GOAL, cells.AGENT, cells.KEY, cells.LOCKED_DOOR):
        assert sum(found == kind for found, _ in seen) > 3 + 20 * (kind == cells.WALL), kind


@slow
def test_a_set_mutates_its_reach_worlds_even_with_no_free_cell():
    cramped, fetching = (
        EvoWorld.from_ascii(">G"),
        EvoWorld.from_ascii(">K.", task={"goal": "pickup", "target": "K"}),
    )
    env, params = voxgym.make("GridWorld-v0", world=[cramped, fetching])
    env.check_mutable(params)
    for world in (cramped, fetching):
        level = env.level_from_world(world, params)
        child = env.mutate_level(KEY, level, params, 100)
        assert_same((child.cells, child.agent_pos), (level.cells, level.agent_pos))
    with pytest.raises(ValueError, match="cannot mutate"):
        env.check_mutable(env.compile_worlds([fetching]))


def test_a_task_can_supply_its_own_mutation():
    class Turning(Fetch):
        def edit_level(self, key, level, params):
            return level.replace(agent_dir=(level.agent_dir + 1) % 4)

    with pytest.raises(ValueError, match=r"cannot mutate.*edit_level\(self, key, level, params\)"):
        Fetch().check_mutable(Fetch().default_params)
    env = Turning()
    level = jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), jax.eval_shape(env.sample_level, KEY))
    assert env.mutate_level(KEY, level, edits=3).agent_dir == 3
    with pytest.raises(ValueError, match="edits"):
        env.mutate_level(KEY, level, edits=-1)


@slow
@pytest.mark.parametrize(
    ("name", "world", "cause"),
    [
        ("MiniGrid-Empty-5x5-v0", EvoWorld.from_ascii(">....G"), "larger than the map"),
        ("MiniGrid-Unlock-v0", EvoWorld.from_ascii(">....G"), "its goal is reach"),
        ("Walker-v0", levels.held_out("terrain")[0], "no level with this world's objects"),
        ("StepsAndGaps-v0", levels.held_out("mazes")[0], "solid, fixed columns"),
    ],
)
def test_a_world_that_is_no_level_of_the_task_is_refused(name, world, cause):
    with pytest.raises(ValueError, match=cause):
        voxgym.make(name)[0].level_from_world(world)


@pytest.fixture(scope="module")
def ground():
    env, params = voxgym.make("StepsAndGaps-v0", length=20)
    return env, params, jax.device_get(env.sample_level(KEY, params))


@settings(max_examples=10)
@given(st.lists(st.integers(1, HIGHEST), min_size=11, max_size=11))
def test_ground_that_is_made_from_heights_is_what_its_file_compiles_to(ground, heights):
    env, params, level = ground
    level = level.replace(heights=np.append(level.heights[:9], heights))
    made, compiled = (
        Moment(params, level).scene,
        voxgym.make("VoxelWorld-v0", world=env.to_world(level))[1].scene,
    )
    assert_same(made.terrain.codes, compiled.terrain.codes[: len(made.terrain.codes)])
    assert_same((made.terrain.regions, made.body), (compiled.terrain.regions, compiled.body))


def test_mutated_ground_gains_steps_and_gaps_beyond_the_start(ground):
    env, params, level = ground
    heights = np.asarray(jax.vmap(env.mutate_level, (0, None, None, None))(KEYS, level, params, 12).heights)
    assert (heights[:, :9] == level.heights[None, :9]).all()
    assert set(np.unique(heights[:, 9:])) == {GAP, *range(LOWEST, HIGHEST + 1)}


@slow
def test_a_batch_of_grounds_plays_as_their_files_do():
    env, params = voxgym.make("StepsAndGaps-v0")
    files = levels.held_out("terrain")[3::4]
    batch = levels.stack([env.level_from_world(file) for file in files])
    # Moved ahead and up, each robot falls onto ground that differs between the levels.
    batch = batch.replace(
        motion=batch.motion._replace(origin=batch.motion.origin + np.array([[14, 2]], np.int32))
    )
    step = jax.jit(jax.vmap(lambda state: env.step_env(KEY, state, np.ones(env.num_actions), params)[:2]))
    state = batch
    for _ in range(30):
        obs, state = step(state)
    for file, level, seen in zip(files, rows(batch), obs, strict=True):
        player, own = voxgym.make("VoxelWorld-v0", world=file)
        state = player.sample_level(KEY, own).replace(motion=level.motion)
        for _ in range(30):
            expected, state, *_ = player.step_env(KEY, state, np.ones(env.num_actions), own)
        np.testing.assert_allclose(seen, expected, atol=0.01)
    assert all(abs(first - second).max() > 0.05 for first, second in itertools.combinations(obs, 2))


@slow
def test_every_held_out_gridworld_can_be_solved():
    files = [file for name in ("mazes", "rooms", "corridors") for file in levels.held_out(name)]
    env, params = voxgym.make("GridWorld-v0", world=files)
    assert len(files) == 48
    for index in range(len(files)):
        level = env.sample_level(KEY, params.replace(world_index=np.int32(index)))
        assert solve(env, level, params).status == "solved"
