"""What voxel tasks accept, and how they refuse the rest. Nothing here compiles a step."""

import json
import pickle
from pathlib import Path

import gymnasium
import jax
import numpy as np
import pytest

import voxgym
from voxgym import CONTRACTILE, FIXED, H_ACT, SLOPE2_UP_RIGHT_LIGHT, SOFT, EvoWorld, Task
from voxgym.envs.voxel.ids import VOXEL_IDS
from voxgym.softbody import Physics
from voxgym.softbody.terrain import cell_types

GOOD = [[3, 4], [2, 1]]


def flat_world(length=8, **objects):
    world = EvoWorld()
    world.add_from_array("ground", [[FIXED] * length], 0, 0)
    for name, arguments in objects.items():
        world.add_from_array(name, *arguments)
    return world


def assert_same(first, second):
    jax.tree.map(np.testing.assert_array_equal, first, second)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ([[0, 0]], "is empty"),
        ([[3, 0], [0, 4]], "is disconnected"),
        ([[1, 2]], "no actuator"),
        ([[3, 7]], "unknown voxel type 7"),
        ([[3, 1.5]], "unknown voxel type 1.5"),
        ([[3, np.nan]], "unknown voxel type nan"),
        (np.full((5, 6), 3), r"overlaps object 'pipe' at \(6, 5\).*room for a body 5 wide and 88 high"),
    ],
)
def test_a_bad_body_is_refused_with_the_reason_and_its_index(body, reason):
    with pytest.raises(ValueError, match=reason):
        voxgym.make("Climber-v0", body=body)
    with pytest.raises(ValueError, match=f"body 2: .*{reason}"):
        voxgym.make("Climber-v0", body=[GOOD, GOOD, body])


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"body": [3, 4]}, "two-dimensional"),
        ({"body": []}, "two-dimensional"),
        ({"body": [[3, 4], [3]]}, "two-dimensional"),
        ({"body": np.full((6, 5), 3)}, "overlaps object 'package'.*5 wide and 5 high"),
        ({"body": GOOD, "connections": [[0], [1]]}, "disconnected"),
        ({"body": GOOD, "connections": [[0, 0, 1], [1, 3, 2]]}, "share a side"),
        ({"body": GOOD, "connections": [[0], [9]]}, "connections"),
        ({"body": [GOOD, GOOD], "connections": [None]}, "each of 2 bodies"),
        ({"dtype": "float16"}, "float32, float64"),
        ({"dtype": "float64"}, "64-bit mode"),
        ({"physics": Physics(gravity=np.inf)}, "physics.gravity"),
        ({"physics": Physics(force=1.0)}, "physics.force"),
        ({"physics": Physics(stiffness=0)}, "positive"),
        ({"max_steps": 0}, "max_steps"),
        ({"pixels": 2}, "pixels"),
    ],
)
def test_bad_keywords(keywords, reason):
    with pytest.raises(ValueError, match=reason):
        voxgym.make("Carrier-v0", **keywords)


def test_float64_params_never_run_as_float32():
    with jax.enable_x64():
        env, params = voxgym.make("Walker-v0", dtype=np.float64)
        obs, state = env.reset(jax.random.key(0), params)
    assert obs.dtype == np.float64
    with pytest.raises(ValueError, match="64-bit mode"):
        env.reset(jax.random.key(0), params)
    with pytest.raises(ValueError, match="64-bit mode"):
        env.step(jax.random.key(0), jax.device_get(state), np.ones(env.num_actions), params)


def test_a_population_needs_as_many_copies():
    with pytest.raises(ValueError, match="num_envs=2, not 3"):
        gymnasium.make_vec("voxgym/Walker-v0", 3, body=[GOOD, GOOD])
    env, params = voxgym.make("Walker-v0", body=[GOOD, GOOD])
    with pytest.raises(ValueError, match="params_of_copy"):
        env.reset(jax.random.key(0), params)


def test_bodies_tell_environments_apart_but_not_programs():
    first, second = (voxgym.make("Walker-v0", body=body)[0] for body in (GOOD, [[4, 3], [1, 1]]))
    assert first != second
    assert first.program == second.program


def test_saved_robots(tmp_path):
    links = np.array([[0, 0, 1], [1, 2, 3]])
    np.savez(tmp_path / "plain.npz", np.array(GOOD, float), links)
    np.savez(tmp_path / "named.npz", connections=links, body=GOOD)
    flat_world(walker=(GOOD, 3, 1, links)).to_json(tmp_path / "world.json")
    expected = voxgym.make("Walker-v0", body=GOOD, connections=links)[1]
    for name in ("plain.npz", "named.npz", "world.json"):
        assert_same(voxgym.make("Walker-v0", body=tmp_path / name)[1], expected)
    assert voxgym.make("Walker-v0", body=[str(tmp_path / "plain.npz"), GOOD])[1].population == 2


BODY = [[0, 3, 4], [2, 1, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "0 3 4\n2 1 0",
        "\ufeff0,3,4\r\n2,1,0\r\n,,\r\n",
        'sep=;\n"0";"3";"4";\n"2";"1";"0";\n',
        "0\t3\t4\n\n2\t1\t0\n",
        "# my robot\n  0,  3, 4  # head\n  2, 1, 0\n",
        "[[0. 3. 4.]\n [2. 1. 0.]]",
        json.dumps(BODY, indent=1),
    ],
)
def test_a_body_typed_as_text(text, tmp_path):
    (tmp_path / "robot.txt").write_bytes(text.encode())
    assert_same(*(voxgym.make("Walker-v0", body=body)[1] for body in (tmp_path / "robot.txt", BODY)))


@pytest.mark.parametrize("body", [BODY, [[3, 4]], [[3], [4]], [[3]]])
def test_a_body_saved_by_numpy(body, tmp_path):
    np.savetxt(tmp_path / "robot.txt", body)
    np.savetxt(tmp_path / "robot.csv", body, "%d", ",", header="voxels")
    np.save(tmp_path / "robot.npy", body)
    for path in tmp_path.iterdir():
        assert_same(voxgym.make("Walker-v0", body=path)[1], voxgym.make("Walker-v0", body=body)[1])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("\n", "it is empty"),
        ("3 4\n3", "line 2: it has 1 voxels and the first row has 2"),
        ("3,,4\n3,3,3", "line 1: .*0 for an empty voxel"),
        ("\t3\t4\n\t3\t3", "line 1: .*0 for an empty voxel"),
        ("#N/A,3\n3,3", "line 1: .*numbers"),
        ("3,0;4,0", "line 1: .*numbers"),
        ("[[3, 4], [2, 1", "its brackets"),
        ("3 9", "the body holds the unknown voxel type 9"),
    ],
)
def test_a_bad_text_body_is_refused_with_the_file_and_the_line(text, reason, tmp_path):
    (tmp_path / "robot.txt").write_text(text)
    with pytest.raises(ValueError, match=rf"robot\.txt: {reason}"):
        voxgym.make("Walker-v0", body=tmp_path / "robot.txt")


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (2, 2), (2, 3), (5, 5)])
def test_a_sampled_robot_is_accepted_whole(shape):
    pairs = [voxgym.sample_robot(shape, rng=seed) for seed in range(2)]
    bodies, links = map(list, zip(*pairs, strict=True))
    for whole, body, connections in (
        *zip(pairs, bodies, links, strict=True),
        (pairs, bodies, links),
        (tuple(pairs), bodies, links),
    ):
        expected = voxgym.make("Walker-v0", body=body, connections=connections)[1]
        assert_same(voxgym.make("Walker-v0", body=whole)[1], expected)


def test_a_pair_keeps_its_cuts_and_two_bodies_stay_a_population():
    cut = (GOOD, [[0, 0, 1], [1, 2, 3]])
    assert voxgym.make("Walker-v0", body=cut)[1].plan.num_points == 10
    assert voxgym.make("Walker-v0", body=(GOOD, GOOD))[1].population == 2
    with pytest.raises(ValueError, match="connections= must be left out"):
        voxgym.make("Walker-v0", body=cut, connections=cut[1])


def test_a_robot_that_is_drawn_on_a_large_canvas_is_cropped():
    world = EvoWorld()
    world.add_from_array("robot", GOOD, 30, 40)
    assert_same(voxgym.make("Walker-v0", body=world)[1], voxgym.make("Walker-v0", body=GOOD)[1])


def test_a_short_height_plays_as_a_body(tmp_path):
    world, path = flat_world(robot=(GOOD, 1, 1)), tmp_path / "short.json"
    path.write_text(json.dumps(world.to_json_dict() | {"grid_height": 2}))
    assert_same(voxgym.make("Walker-v0", body=path)[1], voxgym.make("Walker-v0", body=GOOD)[1])


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_damaged_and_pickled_files_are_refused_unopened(tmp_path):
    trap, path = Trap(tmp_path / "unpickled"), tmp_path / "robot.npz"
    np.savez(path, np.array([trap], object))
    holding_a_pickle = path.read_bytes()
    np.savez_compressed(path, GOOD)
    whole = path.read_bytes()
    for content in (holding_a_pickle, pickle.dumps(trap), b"", whole[:-30], whole[:70] + b"xx" + whole[72:]):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"robot\.npz: .*(damaged|pickles are never loaded)"):
            voxgym.make("Walker-v0", body=path)
    assert not trap.path.exists()
    np.savez(path, weights=GOOD)
    with pytest.raises(ValueError, match="body and connections"):
        voxgym.make("Walker-v0", body=path)


@pytest.mark.parametrize("task", VOXEL_IDS)
def test_named_slices_cover_the_observation(task):
    env, params = voxgym.make(task)
    obs = jax.eval_shape(env.reset, jax.random.key(0), params)[0]
    covered = [index for part in env.observation_slices().values() for index in range(part.start, part.stop)]
    assert covered == list(range(obs.shape[0]))


def test_both_spellings_of_wingspan():
    assert voxgym.make("WingspanMaximizer-v0")[0] == voxgym.make("WingspanMazimizer-v0")[0]


def test_fixed_terrain_of_any_length_adds_nothing_to_simulate():
    short, long = (
        voxgym.make("VoxelWorld-v0", world=flat_world(length, robot=(GOOD, 1, 1)))[1].scene
        for length in (4, 4000)
    )
    assert short.layout == long.layout
    assert short.scenery.size == long.scenery.size == 0


def test_a_users_robot_its_links_and_its_actions():
    body = np.array([[4, 2, 3], [4, 3, 4]])
    links = np.array([link for link in voxgym.get_full_connectivity(body).T.tolist() if link != [3, 4]]).T
    for connections, points in ((None, 12), (links, 13)):
        world = flat_world(new_object_1=(body, 1, 1, connections))
        assert voxgym.make("VoxelWorld-v0", world=world)[1].plan.num_points == points
    assert (
        voxgym.make("VoxelWorld-v0", world=flat_world(robot=([[CONTRACTILE, H_ACT]], 1, 1)))[0].num_actions
        == 3
    )


def test_worlds_that_cannot_be_played():
    pushing = flat_world(robot=(GOOD, 1, 1))
    pushing.task = Task(goal="push")
    swimming = flat_world(robot=(GOOD, 1, 1))
    swimming.task = Task(goal="swim")
    for world, reason in (
        (flat_world(), "no object has an actuator"),
        (flat_world(one=(GOOD, 0, 1), two=(GOOD, 4, 1)), "task.robot"),
        (flat_world(robot=([[H_ACT, 0, SOFT]], 1, 1)), "disconnected"),
        (flat_world(robot=(GOOD, 1, 1), sheet=([[SOFT] * 3000], 0, 5)), "the most is 2048"),
        (EvoWorld.from_ascii(">.G"), "GridWorld-v0"),
        (pushing, "task.target"),
        (swimming, "walk, climb"),
        (7, "an EvoWorld or the path"),
    ):
        with pytest.raises(ValueError, match=reason):
            voxgym.make("VoxelWorld-v0", world=world)


def test_slopes_compile_only_for_inspection():
    world = flat_world(robot=(GOOD, 1, 1), ramp=([[SLOPE2_UP_RIGHT_LIGHT]], 5, 1))
    with pytest.raises(ValueError, match=r"'ramp' has slopes.*allow_experimental_slopes"):
        voxgym.make("VoxelWorld-v0", world=world)
    scene = voxgym.make("VoxelWorld-v0", world=world, allow_experimental_slopes=True)[1].scene
    assert cell_types(scene.terrain, 5, 1) == SLOPE2_UP_RIGHT_LIGHT
