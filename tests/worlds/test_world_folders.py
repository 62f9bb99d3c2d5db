"""`world=` takes a folder."""

import pytest

import voxgym
from voxgym import EvoWorld
from voxgym.worlds.shipped import shipped_world


def test_a_folder_gives_its_world_files_in_natural_order(tmp_path):
    for name, limit in {"Level-10.json": 10, "level-9.JSON": 9}.items():
        EvoWorld.from_ascii(">G", task={"max_steps": limit}).to_json(tmp_path / name)
    (tmp_path / "map.txt").write_text(">.G")
    for name in ("._level-9.json", "picture.png", "README.txt"):
        (tmp_path / name).write_bytes(b"\0")
    (tmp_path / "old.json").mkdir()
    env, params = voxgym.make("GridWorld-v0", world=tmp_path)
    assert (params.count, *params.step_limits[:2]) == (3, 9, 10)
    assert env.compile_worlds(tmp_path).count == 3
    assert voxgym.make("GridWorld-v0", world=[tmp_path, tmp_path / "map.txt"])[1].count == 4


def test_a_folder_of_voxel_worlds_is_a_list(tmp_path):
    with pytest.raises(ValueError, match=r"holds no \.json or \.txt file"):
        voxgym.make("VoxelWorld-v0", world=tmp_path)
    for name in "ab":
        shipped_world("voxel-playground").to_json(tmp_path / f"{name}.json")
    assert voxgym.make("VoxelWorld-v0", world=str(tmp_path))[1].count == 2
