"""Drawing, in a real browser. What was drawn is read from the exported file."""

import pytest
from designer_worlds import FLOOR, cells, part, world, write
from playwright.sync_api import expect

from voxgym import CONTRACTILE, FIXED, H_ACT, RIGID, SLOPE_UP_LEFT, SLOPE_UP_RIGHT, SOFT, V_ACT

pytestmark = pytest.mark.browser


@pytest.fixture
def voxels(design):
    return design(write("flat.json", world(4, 6, {"floor": FLOOR})))


def test_the_tools_paint_fill_erase_and_resize(voxels):
    voxels.click("Soft", "Rectangle")
    voxels.drag((0, 1), (2, 2))
    voxels.press("b", "3")
    voxels.drag((1, 1), (1, 5))
    voxels.press("f", "4")
    voxels.drag((0, 2))
    voxels.press("b", "6")
    voxels.drag((2, 2))
    voxels.press("e")
    voxels.drag((1, 3))
    voxels.press("b")
    voxels.drag((3, 0), button="right")
    voxels.type("Height", 5)
    voxels.type("Width", 9)

    data = voxels.export()
    assert (data["grid_width"], data["grid_height"]) == (9, 5)
    assert cells(data, "floor") == dict.fromkeys([(0, 0), (1, 0), (2, 0)], FIXED)
    assert cells(data, "robot") == {
        **dict.fromkeys([(0, 1), (0, 2)], V_ACT),
        **dict.fromkeys([(1, 1), (1, 2), (1, 4)], H_ACT),
        (2, 1): SOFT,
        (2, 2): CONTRACTILE,
    }
    assert data["objects"]["robot"]["neighbors"]["10"] == [9, 11, 19]


def test_the_canvas_is_y_up_and_follows_zoom_and_pan(voxels):
    board = voxels.page.locator("#board").bounding_box()
    (left, bottom), (right, top) = voxels.screen_point((0, 0)), voxels.screen_point((1, 1))
    assert bottom > board["y"] + board["height"] / 2
    assert top < bottom
    assert max(voxels.color_at((0, 0))) < 100 < min(voxels.color_at((0, 5)))

    voxels.page.mouse.move(left, bottom)
    voxels.page.mouse.wheel(0, 100)
    voxels.drag((0, 0), (1, 0), button="middle")
    moved, _ = voxels.screen_point((0, 0))
    assert left < moved < right
    assert voxels.screen_point((1, 0))[0] - moved < right - left
    voxels.drag((2, 3))
    assert cells(voxels.export(), "robot") == {(2, 3): RIGID}
    voxels.press("Control+z", "0")
    assert voxels.screen_point((0, 0)) == [left, bottom]


def test_objects_move_mirror_and_duplicate_with_their_links_and_slopes(design):
    ell = part({0: H_ACT, 1: SOFT, 2: SLOPE_UP_RIGHT, 9: V_ACT}, {0: [1, 9], 1: [0, 2]})
    user = design(write("ell.json", world(9, 4, {"ell": ell}, task={"robot": "ell"})))
    user.press("l")
    user.drag((0.45, 0))
    user.press("v")
    user.drag((0, 0), (1, 1))
    user.press("ArrowUp")
    with user.page.expect_response("**/mirror"):
        user.press("m")
    user.type("Name", "hook")
    user.click("Duplicate")

    data = user.export()
    assert cells(data, "hook") == {(1, 2): SLOPE_UP_LEFT, (2, 2): SOFT, (3, 2): H_ACT, (3, 3): V_ACT}
    assert data["objects"]["hook"]["neighbors"] == {"19": [20], "20": [19], "21": [30], "30": [21]}
    assert data["objects"]["hook_2"]["neighbors"] == {"23": [24], "24": [23], "25": [34], "34": [25]}
    assert data["task"] == {"robot": "hook"}

    user.press("Delete", "l")
    user.drag((2.55, 2))
    objects = user.export()["objects"]
    assert list(objects) == ["hook"]
    assert objects["hook"]["neighbors"]["20"] == [19, 21]


def test_undo_and_redo_take_one_stroke_at_a_time(voxels):
    voxels.drag((0, 1), (2, 1))
    voxels.drag((0, 2))
    drawn = voxels.export()
    voxels.press("Control+z")
    assert list(cells(voxels.export(), "robot")) == [(0, 1), (1, 1), (2, 1)]
    voxels.click("Undo")
    assert list(voxels.export()["objects"]) == ["floor"]
    voxels.press("Control+Shift+z", "Control+y")
    assert voxels.export() == drawn


def test_entities_take_colours_states_contents_regions_and_a_task(design):
    user = design()
    user.start_from("Gridworld")
    user.click("Door", "purple", "locked")
    user.drag((4, 4))
    user.click("Box", "random")
    user.drag((2, 2))
    user.choose("Contains", "key")
    user.choose("Contains: Colour", "purple")
    user.click("Region")
    user.drag((3, 3), (1, 1))
    user.click("Agent", "north")
    user.drag((5, 1))
    user.choose("Carrying", "ball")
    user.choose("Goal", "open")
    user.choose("Target", "purple_door")
    user.type("Step limit", 77)
    user.type("Mission", "open up")
    user.field("See through walls").check()

    data = user.export()
    entities = {name: record.get("entity") for name, record in data["objects"].items()}
    assert entities["purple_door"] == {"kind": "door", "color": "purple", "state": "locked"}
    assert entities["random_box"] == {
        "kind": "box",
        "color": "random",
        "contains": {"kind": "key", "color": "purple"},
        "region": [1, 1, 3, 3],
    }
    assert entities["agent"] == {"kind": "agent", "direction": "north", "carrying": {"kind": "ball"}}
    assert cells(data, "agent") == {(5, 1): RIGID}
    assert data["task"] == {
        "goal": "open",
        "target": "purple_door",
        "max_steps": 77,
        "mission": "open up",
        "see_through_walls": True,
    }


@pytest.mark.slow
def test_a_babyai_level_opens_and_its_instruction_is_edited_and_played(design):
    user = design()
    user.start_from("BabyAI-GoToRedBallNoDists-v0")
    expect(user.field("Mission")).to_have_value("go to the red ball")
    user.type("Mission", "Go to the pink ball")
    expect(user.verdict).to_contain_text("'pink'")
    user.type("Mission", "Pick up the RED ball.")
    user.field("Strict").check()
    expect(user.verdict).to_contain_text("Solvable in")
    assert user.export()["task"]["strict"] is True
    user.click("Run")
    expect(user.page.locator(".mission")).to_have_text("pick up the red ball")


def test_a_fault_shows_on_its_cells_and_the_verdict_follows_the_drawing(design):
    user = design()
    user.start_from("Gridworld")
    expect(user.verdict).to_contain_text("Solvable in")
    user.drag((5, 1), (5, 7))
    expect(user.verdict).to_contain_text("Unsolvable")

    user.press("v")
    user.drag((10, 1), (11, 1))
    expect(user.verdict).to_contain_text("overlap")
    user.drag((3, 3))
    red, green, _ = user.color_at((11.3, 0.7))
    assert red > 90, "the green goal is tinted where it overlaps"
    red, green, _ = user.color_at((11, 2))
    assert red < green, "the rest of the wall is not"
    user.click("Export")
    expect(user.notice).to_contain_text("Cannot export")

    user.press("Control+z", "Control+z")
    expect(user.verdict).to_contain_text("Solvable in")
