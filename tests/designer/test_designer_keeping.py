"""No drawing, and no version of the file, is lost without a question."""

import json
from pathlib import Path

import pytest
from designer_worlds import FLOOR, ODD_WORLDS, cells, world, write
from playwright.sync_api import expect

from voxgym.designer.opened_file import OpenedFile

pytestmark = [pytest.mark.browser, pytest.mark.slow]

FLAT = world(4, 6, {"floor": FLOOR})


@pytest.fixture
def user(design):
    return design(write("mine.json", FLAT))


def on_disk():
    return json.loads(Path("mine.json").read_text())


@pytest.mark.parametrize("in_another_tab", [False, True])
def test_a_drawing_that_new_replaced_comes_back_after_a_reload(user, in_another_tab):
    user.drag((1, 1))
    drawn, replacer = user.export(), user.new_tab() if in_another_tab else user
    replacer.start_from("Gridworld")
    replacer.start_from("Voxel world")
    expect(user.names()).to_have_text(["ground"])
    user.reload()
    user.click("Earlier")
    expect(user.page.get_by_role("button", name="Forget it")).to_have_count(1)
    user.page.get_by_role("button", name="Voxel world, 4 × 6").click()  # noqa: RUF001
    assert user.export() == drawn


def test_a_drawing_outlasts_a_save_over_it_and_being_brought_back(user):
    user.start_from("Gridworld")
    user.click("Save")
    expect(user.notice).to_have_text("Saved mine.json.")
    user.reload()
    first = user.page.get_by_role("button", name="Voxel world, 4 × 6")  # noqa: RUF001
    user.click("Earlier")
    first.click()
    assert user.export() == FLAT

    user.click("Earlier")
    first.locator("+ button").click()
    expect(first).to_have_count(0)
    user.click("Close")
    user.start_from("Gridworld")
    user.click("Earlier")
    expect(first).to_be_visible()


def test_new_asks_first_when_the_browser_has_no_room(user):
    user.drag((1, 1))
    user.page.evaluate("""() => {
        for (let size = 2 ** 23; size >= 1; size /= 2) {
            try { localStorage.setItem(size, "x".repeat(size)); } catch {}
        }
    }""")
    user.page.on("dialog", lambda dialog: dialog.dismiss())
    user.click("New")
    with user.page.expect_event("dialog") as question:
        user.page.get_by_role("dialog").get_by_text("Gridworld", exact=True).click()
    assert "no room" in question.value.message
    assert list(user.export()["objects"]) == ["floor", "robot"]


def test_a_file_that_does_not_exist_is_not_offered(design):
    user = design("new.json")
    user.drag((6, 1))
    user.reload()
    expect(user.notice).to_have_text("Your unsaved changes are back.")
    assert (6, 1) in cells(user.export(), "wall")


def test_an_old_tab_never_shows_another_server_s_file(user):
    user.drag((1, 1))
    user.reload()
    user.server.stop()
    user.server.start(file=OpenedFile(write("other.json", ODD_WORLDS["cut"])))
    user.click("Open the saved file")
    expect(user.notice).to_contain_text("not started with this page's file")
    assert list(user.export()["objects"]) == ["floor", "robot"]


def test_undo_remembers_which_version_of_the_file_a_drawing_began_from(user):
    user.drag((1, 1))
    write("mine.json", ODD_WORLDS["cut"])
    user.reload()
    user.click("Open the saved file")
    expect(user.names()).to_have_text(["robot"])
    user.click("Undo", "Save")
    expect(user.notice).to_contain_text("has changed on disk")
    assert on_disk() == ODD_WORLDS["cut"]


def test_undo_past_a_save_is_no_conflict(user):
    user.drag((1, 1))
    user.click("Save")
    expect(user.notice).to_have_text("Saved mine.json.")
    user.dismiss()
    user.click("Undo", "Save")
    expect(user.notice).to_have_text("Saved mine.json.")
    assert on_disk() == FLAT


def test_port_0_brings_back_what_was_drawn_while_the_server_was_down(user):
    user.server.stop()
    user.drag((1, 1))
    expect(user.verdict).to_contain_text("The server has stopped")
    exported = user.export()
    user.server.start(port=0)
    assert user.new_tab().export() == exported
    assert list(cells(exported, "robot")) == [(1, 1)]


def test_export_writes_the_same_file_without_the_server(user):
    for name, data in ODD_WORLDS.items():
        user.import_file(write(f"{name}.json", data))
        user.page.route("**/api/export", lambda route: route.abort(), times=1)
        assert json.dumps(user.export()) == json.dumps(data)


def test_a_broken_file_shows_its_cause_on_a_working_page_and_is_not_overwritten(user):
    Path("mine.json").write_text('{"grid_width": 4,')
    user.reload()
    fault = user.page.locator("#file-fault")
    expect(fault).to_contain_text("mine.json: not valid JSON")
    user.start_from("Gridworld")
    user.click("Save")
    expect(user.notice).to_contain_text("could not be opened")
    assert Path("mine.json").read_text() == '{"grid_width": 4,'

    write("mine.json", FLAT)
    user.click("Try again")
    expect(user.names()).to_have_text(["floor"])
    expect(fault).to_have_count(0)
