"""World files as commands and `world=` meet them. Nothing here compiles a step."""

import json
from pathlib import Path

import jax
import numpy as np
import pytest
from click.testing import CliRunner

import voxgym
from voxgym import FIXED, H_ACT, SLOPE_UP_LEFT, SOFT, EvoWorld
from voxgym.cli import main
from voxgym.commands.targets import resolve
from voxgym.render.images import save_gif

ROBOT = [[H_ACT, SOFT]]


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, status=0):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output.splitlines()


def voxel_world(task=None, **objects):
    world = EvoWorld()
    world.add_from_array("ground", [[FIXED] * 9], 0, 0)
    for place, (name, structure) in enumerate(objects.items()):
        world.add_from_array(name, structure, 4 * place, 1)
    world.task = task
    return world


def write_short(world):
    Path("short.json").write_text(json.dumps(world.to_json_dict() | {"grid_height": world.grid_height - 1}))


@pytest.mark.parametrize(
    ("world", "cause"),
    [
        (voxel_world({"goal": "jmup"}, robot=ROBOT), "task.goal must be one of walk, climb, jump"),
        (voxel_world({"goal": "jmup"}), "task.goal must be one of walk, climb, jump"),
        (voxel_world({"goal": ""}, robot=ROBOT), "task.goal must be one of walk"),
        (voxel_world({"goal": "push"}, robot=ROBOT), "needs task.target"),
        (voxel_world({"goal": "push", "target": "robot"}, robot=ROBOT), "other than the robot"),
        (voxel_world({"robot": "crate"}, crate=[[SOFT]]), "no actuator"),
        (voxel_world(robot=[[H_ACT, 0, SOFT]]), "disconnected"),
        (voxel_world(one=ROBOT, two=ROBOT), "several robots"),
        (voxel_world(robot=ROBOT, ramp=[[SLOPE_UP_LEFT]]), "has slopes"),
    ],
)
def test_check_refuses_a_voxel_world_that_cannot_be_played_as_it_states(world, cause):
    world.to_json("world.json")
    (line,) = run("check world.json", status=1)
    assert line.startswith("world.json: ")
    assert line.count("world.json") == 1
    assert cause in line


@pytest.mark.parametrize(
    "world",
    [
        voxel_world(ramp=[[SLOPE_UP_LEFT]], crates=[[SOFT, 0, SOFT]]),
        voxel_world({"author": "me"}, crate=[[SOFT]]),
        voxel_world({"goal": "Push", "target": "crate"}, robot=ROBOT, crate=[[SOFT]]),
    ],
)
def test_check_passes_plain_terrain_and_a_playable_world(world):
    world.to_json("world.json")
    assert run("check world.json") == ["world.json: ok (voxel world, 9 x 2)"]


def test_fix_leaves_a_read_only_file_alone():
    write_short(voxel_world(crate=[[SOFT]]))
    before = Path("short.json").read_bytes()
    Path("short.json").chmod(0o444)
    assert run("check --fix short.json", status=1) == ["short.json: Permission denied"]
    assert Path("short.json").read_bytes() == before


def test_a_short_height_is_played_and_shown_but_fails_the_check():
    write_short(terrain := voxel_world(crate=[[SOFT]]))
    assert resolve("short.json") == ("VoxelWorld-v0", {"world": terrain})
    assert run("show short.json")[:3] == ["Voxel world, 9 x 2", "S........", "FFFFFFFFF"]
    assert run("show short.json --png short.png") == ["wrote short.png"]
    assert "grid_height must be at least 2" in run("check short.json", status=1)[0]


def assert_plays_as(path, world):
    first, second = (voxgym.make("GridWorld-v0", world=source)[1] for source in (path, world))
    jax.tree.map(np.testing.assert_array_equal, first, second)


def test_a_short_gridworld_plays():
    write_short(world := EvoWorld.from_ascii(".G\n>."))
    assert_plays_as("short.json", world)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_map_in_a_file_plays(encoding):
    Path("map.txt").write_bytes("    \r\n >KX\r\n ##G\r\n".encode(encoding))
    world = EvoWorld.from_ascii("....\n.>KX\n.##G")
    assert_plays_as("map.txt", world)
    assert resolve("map.txt") == ("GridWorld-v0", {"world": world})


def test_a_bad_map_names_its_file():
    Path("map.txt").write_text(">.?")
    assert run("check map.txt", status=1)[0].startswith("map.txt: the character in row 0, column 2")
    with pytest.raises(ValueError, match="from_ascii"):
        voxgym.make("GridWorld-v0", world=">.\n.G")


def test_a_second_world_is_not_ignored():
    voxel_world().to_json("world.json")
    assert "world= must be left out" in run("show world.json -o world=other.json", status=1)[0]


def test_a_picture_is_not_saved_under_another_format_s_name():
    voxel_world().to_json("world.json")
    assert "end its name with .png" in run("show world.json --out picture.jpg", status=1)[0]
    with pytest.raises(ValueError, match=r"v\.mp4: .*end its name with \.gif"):
        save_gif([np.zeros((2, 2, 3), np.uint8)], "v.mp4", 10)
    assert [path.name for path in Path().iterdir()] == ["world.json"]
