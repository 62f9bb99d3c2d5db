"""The focus, the keyboard, the view and the notices."""

import pytest
from designer_worlds import FLOOR, PAIR, cells, part, world, write, write_map
from playwright.sync_api import expect

from voxgym import H_ACT, RIGID, SOFT, V_ACT, EvoWorld

pytestmark = [pytest.mark.browser, pytest.mark.slow]

# Presses keys in one turn of the event loop, so that no reply can come between them.
_AT_ONCE = """(events) => events.forEach((event) =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", { ...event, bubbles: true })))"""
_RULER_INK = """() => {
    const board = document.querySelector("#board");
    const { data } = board.getContext("2d").getImageData(0, 100, 30, board.height - 200);
    return data.filter((value, at) => at % 4 === 0 && data[at + 3] > 200 && value < 190).length;
}"""


@pytest.fixture
def user(design):
    user = design(write_map("room.json", "......\n..K...\n>....G"))
    user.select("key")
    user.click("Move")
    return user


@pytest.fixture
def wide(design):
    rows = [">" + "." * 199, *["." * 200] * 8, "." * 199 + "G"]
    user = design(write_map("wide.json", "\n".join(rows)))
    user.press(*"+" * 10)
    return user


def test_fields_keep_the_focus(user):
    user.field("Width").focus()
    user.press("ArrowUp", "ArrowUp", "ArrowUp")
    user.field("Step limit").fill("123")
    user.press("Enter", "Backspace", "Control+s", "Backspace", "Enter")
    expect(user.field("Step limit")).to_be_focused()
    data = user.export()
    assert (data["grid_width"], data["task"], list(cells(data, "key"))) == (9, {"max_steps": 1}, [(2, 1)])
    user.click("Undo")
    expect(user.field("Step limit")).to_have_value("12")


def test_letters_after_a_dropdown_are_shortcuts(user):
    before = user.export()
    for label, key, tool in (("Colour", "g", "Region"), ("Goal", "f", "Fill")):
        user.field(label).focus()
        user.press("p", key)
        expect(user.page.get_by_role("button", name=tool, pressed=True)).to_be_visible()
    assert user.export() == before


def test_space_pauses_a_run_that_enter_started(design):
    user = design(write("robot.json", world(4, 2, {"floor": FLOOR, "robot": PAIR})))
    user.page.get_by_role("button", name="Run", exact=True).press("Enter")
    expect(user.verdict).to_have_text("Running")
    user.press("Space")
    expect(user.verdict).to_have_text("Paused")


def test_quick_saves_and_mirrors_each_build_on_the_last(design):
    user = design(write("mine.json", world(2, 2, {"robot": part({0: H_ACT, 1: SOFT, 2: V_ACT})})))
    statuses = []
    user.page.on("response", lambda reply: reply.url.endswith("/save") and statuses.append(reply.status))
    user.select("robot")
    saving = {"key": "s", "ctrlKey": True}
    user.page.evaluate(_AT_ONCE, [{"key": "m"}, {"key": "M", "shiftKey": True}, saving, saving])
    assert cells(user.export(), "robot") == {(1, 1): H_ACT, (0, 1): SOFT, (1, 0): V_ACT}
    assert statuses == [200, 200]
    assert EvoWorld.from_json("mine.json") == EvoWorld.from_json(user.export_file())


def test_keys_and_a_sideways_scroll_pan_and_the_rulers_stay(wide):
    start, level = wide.screen_point((100, 5))
    wide.press("Control+ArrowRight")
    assert wide.screen_point((100, 5)) == [start - 160, level]
    wide.page.mouse.move(start, level)
    wide.page.mouse.wheel(50, 0)
    wide.page.wait_for_function(
        "camera => camera.center[0] > 100 + 200 / camera.size",
        arg=wide.page.evaluate_handle("import('./board.js').then((board) => board.camera)"),
    )
    assert wide.screen_point((100, 5)) == [start - 210, level]
    assert not wide.sees((0, 5))
    assert wide.page.evaluate(_RULER_INK) > 20


def test_a_chosen_object_comes_into_view_and_a_run_gives_the_view_back(wide):
    assert not wide.sees((199, 0))
    wide.select("goal")
    assert wide.sees((199, 0))
    place = wide.screen_point((199, 0))
    wide.click("Run")
    expect(wide.verdict).to_have_text("Running")
    wide.press("0")
    assert wide.screen_point((199, 0)) != place
    wide.press("Escape")
    assert wide.screen_point((199, 0)) == place


def test_the_keyboard_paints_and_cuts(design):
    user = design(write("flat.json", world(4, 6, {"floor": FLOOR})))
    user.press(*["ArrowLeft"] * 4, *["ArrowDown"] * 7, "ArrowUp", "Enter", "ArrowRight", "3", "r")
    user.page.keyboard.down("Shift")
    user.press("ArrowRight", "ArrowUp")
    user.page.keyboard.up("Shift")
    user.press("l", "Shift+ArrowLeft")
    data = user.export()
    assert cells(data, "robot") == {(0, 1): RIGID} | dict.fromkeys([(1, 1), (2, 1), (1, 2), (2, 2)], H_ACT)
    assert data["objects"]["robot"]["neighbors"]["10"] == [6]


def test_a_region_stays_put_while_its_object_is_in_it_and_never_leaves_the_grid(design):
    agent = {">": {"kind": "agent", "region": [0, 0, 2, 1]}}
    user = design(write_map("room.json", ".....\n>...G", agent))

    def region():
        return user.export()["objects"]["agent"]["entity"]["region"]

    user.press("v")
    user.drag((0, 0), (2, 1))
    assert region() == [0, 0, 2, 1]
    user.drag((2, 1), (4, 1))
    assert region() == [2, 0, 4, 1]
    user.drag((4, 1), (2, 1))
    user.type("Width", 4)
    assert region() == [2, 0, 3, 1]


def test_a_red_notice_goes_with_its_cause_and_a_refused_width_leaves_its_field(user):
    user.drag((2, 1), (5, 0))
    user.click("Export")
    expect(user.notice).to_contain_text("Cannot export")
    user.click("Undo")
    expect(user.notice).to_have_count(0)
    for width in (0, 5000, "", 2.5):
        user.type("Width", width)
        expect(user.notice).to_contain_text("Width: ")
        expect(user.field("Width")).to_have_value("6")


def test_a_split_into_too_many_objects_is_refused(wide):
    wide.press("0", "6", "f")
    wide.drag((50, 5))
    wide.press("x")
    expect(wide.notice).to_contain_text("at most 256 objects")


def test_a_new_object_is_named_after_what_is_painted(user):
    user.click("New object", "Ball")
    user.drag((3, 2))
    expect(user.names()).to_have_text(["key", "agent", "goal", "ball"])
