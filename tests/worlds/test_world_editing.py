"""Entities, and adding, moving, mirroring and removing objects."""

import copy

import numpy as np
import pytest

from voxgym import worlds
from voxgym.worlds import FIXED, H_ACT, KINDS, RIGID, V_ACT, Entity, EvoWorld, WorldObject


@pytest.fixture
def world():
    world = EvoWorld()
    world.add_from_array("hook", [[1, 0], [2, 3]], x=0, y=0)
    world.add_from_array("pebble", [[1]], x=1, y=1)
    return world


def test_entities_resolve_defaults_and_letter_case():
    colors = ["grey", "blue", "blue", "blue", "blue", "blue", "green", "red", "red"]
    assert [Entity(kind).color for kind in KINDS] == colors
    assert (Entity("door").state, Entity("agent").direction) == ("closed", "east")
    assert {Entity("DOOR", "Gray", "Locked")} == {Entity("door", "grey", "locked")}


def test_boxes_nest_three_deep():
    box = Entity("box", contains=Entity("box", contains={"kind": "box", "contains": {"kind": "key"}}))
    assert box.contains.contains.contains == Entity("key")
    with pytest.raises(ValueError, match="at most 3 deep"):
        Entity("box", contains=box)


def test_arrays_have_row_0_on_top_and_adjacent_cells_are_linked(world):
    assert world.to_json_dict()["objects"]["hook"] == {
        "indices": [0, 1, 2],
        "types": [2, 3, 1],
        "neighbors": {"0": [1, 2], "1": [0], "2": [0]},
    }


def test_connections_index_the_flattened_array_empty_margins_included():
    world = EvoWorld()
    structure = np.array([[0, 0, 0], [0, H_ACT, V_ACT], [0, RIGID, 0]], float)
    world.add_from_array("robot", structure, x=1, y=0, connections=[[7], [4]])
    robot = world.objects["robot"]
    assert (world.grid_width, world.grid_height, robot.get_pos()) == (4, 3, (2, 0))
    assert robot.positions[robot.links].tolist() == [[[2, 0], [2, 1]]]
    assert robot.get_connections().tolist() == [[0], [2]]


def test_empty_connections_link_nothing():
    assert len(WorldObject.from_array("dust", [[1, 1]], np.empty((2, 0))).links) == 0


def test_an_entity_sets_the_cell_type_and_its_region_is_in_world_coordinates(world):
    world.add_from_array("goal", [[True]], x=3, y=2, entity={"kind": "goal", "region": [0, 0, 3, 2]})
    assert world.objects["goal"].types.tolist() == [FIXED]
    assert world.objects["goal"].region == (0, 0, 3, 2)


def test_moving_frees_the_old_cells_grows_the_grid_and_keeps_the_order(world):
    world.move_object("hook", 2, 1)
    world.translate_object("pebble", -1, -1)
    assert str(world).splitlines()[1:4] == ["..R.", "..SH", "R..."]
    assert list(world.objects) == ["hook", "pebble"]


def test_an_object_may_move_onto_its_own_cells(world):
    world.remove_object("pebble")
    world.translate_object("hook", 1, 0)
    assert world.objects["hook"].get_pos() == (1, 0)


def test_a_removed_object_can_be_added_again(world):
    before = copy.copy(world)
    pebble = world.remove_object("pebble")
    assert world != before
    world.add_object(pebble)
    assert world == before


def test_a_region_moves_with_its_object():
    world = EvoWorld.from_ascii(">..\n...", {">": Entity("agent", region=(0, 0, 1, 1))})
    world.move_object("agent", 1, 1)
    assert world.objects["agent"].region == (1, 0, 2, 1)
    with pytest.raises(ValueError, match=r"'agent': entity\.region"):
        world.translate_object("agent", 0, -1)


@pytest.mark.parametrize(
    ("axis", "structure", "link"), [("x", [[0, 1], [3, 2]], [1, 3]), ("y", [[2, 3], [1, 0]], [0, 2])]
)
def test_mirroring_flips_cells_and_links_in_place(axis, structure, link):
    world = EvoWorld()
    world.add_from_array("hook", [[1, 0], [2, 3]], x=4, y=2, connections=[[0], [2]])
    world.mirror_object("hook", axis)
    hook = world.objects["hook"]
    assert hook.get_pos() == (4, 2)
    assert hook.get_structure().tolist() == structure
    assert hook.get_connections().T.tolist() == [link]


def test_mirroring_flips_slopes():
    def ramp(way, *weights):
        return WorldObject.from_array("ramp", [[getattr(worlds, f"SLOPE3_{way}_{part}") for part in weights]])

    rising = ramp("UP_RIGHT", "LIGHT", "MID", "HEAVY")
    assert rising.types.tolist() == [19, 20, 21]
    assert rising.mirrored("x") == ramp("UP_LEFT", "HEAVY", "MID", "LIGHT")
    assert rising.mirrored("y") == ramp("DOWN_LEFT", "LIGHT", "MID", "HEAVY")


@pytest.mark.parametrize(
    ("symbol", "axis", "direction"),
    [(">", "x", "west"), (">", "y", "east"), ("^", "y", "south"), ("A", "x", "random")],
)
def test_mirroring_turns_the_agent(symbol, axis, direction):
    world = EvoWorld.from_ascii(symbol)
    world.mirror_object("agent", axis)
    assert world.objects["agent"].entity.direction == direction


@pytest.mark.parametrize(
    ("method", "arguments", "expected"),
    [
        ("add_from_array", ("hook", [[1]], 5, 5), "'hook': the name is taken"),
        ("add_from_array", ("bar", [[1, 1, 1]], 1, 0), "'bar': its indices overlap object 'hook'"),
        ("add_from_array", ("bar", [[1]], -1, 0), "'bar': x must be an integer from 0"),
        ("add_from_array", ("bar", [[0]], 5, 5), "'bar': it has no cells"),
        ("add_from_array", ("bar", [1, 1], 5, 5), "'bar': structure must be a two-dimensional array"),
        ("add_from_array", ("bar", [[1], [1, 1]], 5, 5), "'bar': structure"),
        ("add_from_array", ("bar", [[1.5]], 5, 5), "structure must be an integer from 0 to 30, not 1.5"),
        ("add_from_array", ("bar", [[1, 0]], 5, 5, [[0], [1]]), "cell 1 of structure is EMPTY"),
        ("add_from_array", ("bar", [[1, 1]], 5, 5, [[0], [2]]), "connections must be an integer from 0 to 1"),
        ("add_from_array", ("bar", [[1, 1]], 5, 5, [[0, 1]]), r"connections must be \(2, k\)"),
        ("add_from_array", (7, [[1]], 5, 5), "the name must be a string"),
        ("move_object", ("pebble", 1, 0), "'pebble': its indices overlap object 'hook'"),
        ("move_object", ("pebble", 2000, 2000), "past the size limit"),
        ("translate_object", ("hook", -1, 3), "'hook': .* off the grid"),
        ("translate_object", ("hook", 0.5, 0), "'hook': dx must be an integer"),
        ("mirror_object", ("hook",), "'hook': its indices overlap object 'pebble'"),
        ("mirror_object", ("hook", "z"), "axis must be one of x, y"),
        ("remove_object", ("rock",), r"one of the objects \['hook', 'pebble'\], not 'rock'"),
    ],
)
def test_a_refused_edit_changes_nothing(world, method, arguments, expected):
    before = world.to_json_dict()
    with pytest.raises(ValueError, match=expected):
        getattr(world, method)(*arguments)
    assert world.to_json_dict() == before
    for x, y in np.ndindex(2, 2):
        with pytest.raises(ValueError, match="overlap"):
            world.add_from_array("probe", [[1]], x, y)


def test_a_file_is_added_whole_or_not_at_all(world, tmp_path):
    other = EvoWorld()
    other.add_from_array("ledge", [[FIXED]], x=4, y=0)
    other.add_from_array("robot", [[H_ACT]], x=1, y=1)
    other.task = {"goal": "walk"}
    other.to_json(tmp_path / "other.json")
    before = world.copy()
    with pytest.raises(ValueError, match=r"other\.json: object 'robot': its indices overlap object 'pebble'"):
        world.add_from_json(tmp_path / "other.json")
    assert world == before
    world.remove_object("pebble")
    world.add_from_json(tmp_path / "other.json")
    assert str(world).splitlines()[1:3] == ["RH...", "SH..F"]
    assert world.task.goal == "walk"


def test_objects_cannot_be_changed_behind_the_worlds_back(world):
    with pytest.raises(TypeError):
        del world.objects["hook"]
    with pytest.raises(ValueError, match="read-only"):
        world.objects["hook"].positions[0, 0] = 9
