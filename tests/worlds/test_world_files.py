"""Loading and saving valid world files."""

import json
import os
import pickle
import stat
from pathlib import Path

import pytest

from voxgym.worlds import CONTRACTILE, H_ACT, SLOPE_UP_RIGHT, SOFT, V_ACT, Entity, EvoWorld, Task, files

FIXTURES = Path(__file__).parent / "fixtures"
VOXEL = FIXTURES / "v1-voxel.json"
GRIDWORLD = FIXTURES / "v1-gridworld.json"


def one_object(indices, types, neighbors, height=2):
    record = {"indices": indices, "types": types, "neighbors": neighbors}
    return {"grid_width": 3, "grid_height": height, "objects": {"thing": record}}


def test_version_1_voxel_world_opens_whole():
    world = EvoWorld.from_json(VOXEL)
    ground, walker, crates = world.objects.values()
    assert (world.grid_width, world.grid_height, world.is_gridworld) == (5, 4, False)
    assert (ground.types[-1], ground.extras) == (SLOPE_UP_RIGHT, {"friction": 0.5})
    assert walker.get_structure().tolist() == [[SOFT, CONTRACTILE], [H_ACT, V_ACT]]
    assert walker.get_pos() == (0, 1)
    assert walker.get_connections().T.tolist() == [[0, 1], [0, 2], [1, 3]]
    assert crates.positions.tolist() == [[2, 2], [4, 2]]
    assert crates.get_connections().shape == (2, 0)
    assert world.task == Task("walk", max_steps=500, robot="walker", extras={"difficulty": 2})
    assert world.extras == {"start_height": 1}
    assert world.metadata["spawn"] == {"x": 0, "y": 1}


def test_version_1_gridworld_opens_whole():
    world = EvoWorld.from_json(GRIDWORLD)
    key = Entity("key", "yellow", extras={"label": "brass"})
    assert world.is_gridworld
    assert [(name, obj.get_pos(), obj.entity) for name, obj in world.objects.items()] == [
        ("divider", (2, 0), None),
        ("pillar", (4, 2), Entity("wall", "purple")),
        ("gate", (2, 1), Entity("door", "yellow", state="locked")),
        ("chest", (0, 0), Entity("box", "random", contains=key, region=(0, 0, 1, 2))),
        ("agent", (0, 1), Entity("agent", direction="north", region=(0, 0, 0, 2))),
        ("prize", (4, 1), Entity("ball", extras={"worth": 3})),
        ("pit", (3, 0), Entity("lava")),
        ("mat", (3, 1), Entity("floor")),
        ("exit", (3, 2), Entity("goal")),
    ]
    assert world.task == Task("pickup", "prize", 90, "pick up the blue ball", extras={"hint": ["chest"]})
    assert world.extras == {"author": "Zoë"}


@pytest.mark.parametrize("path", [VOXEL, GRIDWORLD], ids=lambda path: path.stem)
class TestEachFixture:
    def test_saves_as_the_same_text(self, path, tmp_path):
        EvoWorld.from_json(path).to_json(tmp_path / "saved.json", keep_metadata=True)
        assert (tmp_path / "saved.json").read_text() == path.read_text()

    def test_metadata_is_left_out_by_default_and_changes_nothing(self, path, tmp_path):
        world = EvoWorld.from_json(path)
        world.to_json(tmp_path / "saved.json")
        saved = EvoWorld.from_json(tmp_path / "saved.json")
        assert saved.metadata is None
        assert saved == world

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
    def test_loads_as_windows_saves_it(self, path, encoding, tmp_path):
        text = json.dumps(json.loads(path.read_bytes()), indent=4, ensure_ascii=False)
        (tmp_path / "windows.json").write_text(text, encoding, newline="\r\n")
        assert EvoWorld.from_json(tmp_path / "windows.json") == EvoWorld.from_json(path)

    def test_pickles(self, path):
        world = EvoWorld.from_json(path)
        assert pickle.loads(pickle.dumps(world)).to_json_dict() == world.to_json_dict()


def test_unsorted_one_way_and_repeated_links_are_written_sorted_both_ways():
    untidy = one_object([2, 0, 1], [4, 3, 2], {"1": [2, 0, 2], "2": [], "0": []})
    tidy = one_object([0, 1, 2], [3, 2, 4], {"0": [1], "1": [0, 2], "2": [1]})
    assert EvoWorld.from_json_dict(untidy).to_json_dict() == tidy


def test_links_need_not_join_adjacent_cells():
    data = one_object([0, 1, 5], [1, 1, 1], {"0": [0, 5], "1": [], "5": [0]})
    assert EvoWorld.from_json_dict(data).to_json_dict() == data


def test_empty_cells_are_dropped_with_their_links():
    data = one_object([0, 1, 2], [1, 0, 2], {"0": [1, 2], "1": [2], "2": []})
    assert EvoWorld.from_json_dict(data).to_json_dict() == one_object([0, 2], [1, 2], {"0": [2], "2": [0]})


@pytest.mark.parametrize("order", [1, -1])
def test_an_object_may_lie_inside_the_box_around_another(order):
    cup = {"indices": [0, 1, 2, 3, 5], "types": [5] * 5, "neighbors": {key: [] for key in "01235"}}
    pebble = {"indices": [4], "types": [1], "neighbors": {"4": []}}
    objects = dict([("cup", cup), ("pebble", pebble)][::order])
    world = EvoWorld.from_json_dict({"grid_width": 3, "grid_height": 2, "objects": objects})
    assert list(world.objects) == list(objects)


def test_a_short_height_is_refused_with_its_repair_and_grow_keeps_the_indices():
    data = one_object([3, 6], [5, 5], {"3": [6], "6": [3]}) | {"start_height": 1}
    with pytest.raises(ValueError, match=r"'thing'.*grid_height must be at least 3.*grow=True.*check --fix"):
        EvoWorld.from_json_dict(data)
    assert EvoWorld.from_json_dict(data, grow=True).to_json_dict() == data | {"grid_height": 3}


def test_grow_never_shrinks():
    assert EvoWorld.from_json_dict(one_object([0], [1], {"0": []}, height=9), grow=True).grid_height == 9


def test_a_world_shares_no_data_with_its_dicts():
    data = json.loads(GRIDWORLD.read_bytes())
    world = EvoWorld.from_json_dict(data)
    data["task"]["hint"].clear()
    world.to_json_dict()["task"]["hint"].clear()
    assert world.task.extras == {"hint": ["chest"]}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")
def test_saving_keeps_permissions_and_follows_links(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    EvoWorld.from_json(VOXEL).to_json(link)
    assert link.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert EvoWorld.from_json(real) == EvoWorld.from_json(VOXEL)


def test_a_new_file_gets_ordinary_permissions(tmp_path):
    (tmp_path / "ordinary").touch()
    EvoWorld().to_json(tmp_path / "new.json")
    assert (tmp_path / "new.json").stat().st_mode == (tmp_path / "ordinary").stat().st_mode


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    path = tmp_path / "world.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        EvoWorld.from_json(VOXEL).to_json(path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_world_that_would_not_load_is_not_saved(tmp_path):
    world = EvoWorld.from_json(GRIDWORLD)
    world.remove_object("agent")
    with pytest.raises(ValueError, match=r"cannot save .*world\.json: there is no agent"):
        world.to_json(tmp_path / "world.json")
    assert not list(tmp_path.iterdir())


def test_only_a_regular_file_is_replaced(tmp_path):
    with pytest.raises(ValueError, match="regular file"):
        EvoWorld().to_json(tmp_path)


def test_the_file_size_limit_holds_for_loading_and_saving(tmp_path, monkeypatch):
    world = EvoWorld.from_json(VOXEL)
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    with pytest.raises(ValueError, match=r"v1-voxel\.json: the file is past the size limit"):
        EvoWorld.from_json(VOXEL)
    with pytest.raises(ValueError, match="past the size limit"):
        world.to_json(tmp_path / "world.json")


@pytest.mark.skipif("VOXGYM_EVOGYM_WORLDS" not in os.environ, reason="VOXGYM_EVOGYM_WORLDS names no folder")
def test_evogym_files_survive_load_and_save(tmp_path):
    def content(path):
        data = json.loads(path.read_bytes())
        for name, obj in data["objects"].items():
            links = {frozenset((int(start), end)) for start, ends in obj["neighbors"].items() for end in ends}
            data["objects"][name] = dict(zip(obj["indices"], obj["types"], strict=True)), links
        return data, list(data["objects"])

    paths = sorted(Path(os.environ["VOXGYM_EVOGYM_WORLDS"]).glob("*.json"))
    assert paths
    for path in paths:
        EvoWorld.from_json(path).to_json(tmp_path / path.name)
        assert content(tmp_path / path.name) == content(path), path.name
