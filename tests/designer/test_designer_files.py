"""Import, Export, Save and drafts, in a real browser."""

import json
from pathlib import Path

import pytest
from designer_user import User
from designer_worlds import FLOOR, ODD_WORLDS, PAIR, TOO_SHORT, cells, part, world, write
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


@pytest.fixture
def user(design):
    return design(write("mine.json", ODD_WORLDS["annotated"]))


def on_disk():
    return json.loads(Path("mine.json").read_text())


def test_import_then_export_loses_nothing(user):
    for name, data in ODD_WORLDS.items():
        user.import_file(write(f"{name}.json", data, "utf-8-sig"))
        # As text, so that the order of objects and the spelling of numbers count.
        assert json.dumps(user.export()) == json.dumps(data)

    one_way = part({6: 6, 5: 3}, {6: [5]})
    user.import_file(write("unsorted.json", world(4, 2, {"robot": one_way}), "utf-16"))
    assert user.export()["objects"] == {"robot": PAIR}


def test_a_bad_import_shows_the_cause_and_changes_nothing(user):
    Path("torn.json").write_text('{"grid_width": 4,')
    causes = {
        "torn.json": "not valid JSON",
        write("clash.json", world(4, 2, {"a": FLOOR, "b": FLOOR})): "overlap object 'a'",
        write("slip.json", TOO_SHORT | {"tsak": {}}): "did you mean 'task'",
    }
    for name, cause in causes.items():
        user.import_file(name)
        expect(user.notice).to_contain_text(cause)
    assert user.export() == ODD_WORLDS["annotated"]

    user.import_file(write("short.json", TOO_SHORT))
    assert user.export() == TOO_SHORT | {"grid_height": 2}
    user.click("Undo")
    assert user.export() == ODD_WORLDS["annotated"]


def test_metadata_is_edited_and_saved_and_changes_nothing_else(user):
    user.page.get_by_text("Metadata").click()
    user.type("Spawn x", "")
    user.type("Target y", 1)
    user.choose("Metadata direction", "west")
    user.field("Mirror enabled").uncheck()
    user.press("Control+s")
    expect(user.notice).to_have_text("Saved mine.json.")

    before = ODD_WORLDS["annotated"]
    edits = {"spawn": None, "target": {"x": 0, "y": 1}, "direction": "west", "mirror_enabled": False}
    assert on_disk() == before | {"metadata": before["metadata"] | edits}


def test_save_asks_before_it_replaces_another_program_s_change(user):
    user.drag((3, 1))
    write("mine.json", ODD_WORLDS["sparse"])
    user.page.reload()
    user.click("Save")
    expect(user.notice).to_contain_text("has changed on disk")
    assert on_disk() == ODD_WORLDS["sparse"]
    user.click("Overwrite it")
    expect(user.notice).to_have_text("Saved mine.json.")
    assert (3, 1) in cells(on_disk(), "robot")

    write("mine.json", ODD_WORLDS["cut"])
    user.page.reload()
    assert user.export() == ODD_WORLDS["cut"], "with nothing unsaved, the file is read again"


def test_a_drawing_outlasts_a_reload_the_server_and_the_tab(user):
    user.drag((3, 1))
    user.page.reload()
    expect(user.notice).to_contain_text("unsaved changes")
    user.click("Dismiss")
    user.server.stop()
    user.drag((0, 1))
    expect(user.verdict).to_contain_text("The server has stopped")
    user.server.start()
    expect(user.verdict).not_to_contain_text("The server has stopped")
    context = user.page.context
    user.page.close()

    data = User(context.new_page(), user.server).export()
    assert list(cells(data, "robot")) == [(0, 1), (1, 1), (2, 1), (3, 1)]
    assert data["seed"] == ODD_WORLDS["annotated"]["seed"]
    assert on_disk() == ODD_WORLDS["annotated"]


def test_two_tabs_of_one_file_keep_each_other_s_work(user):
    other = user.new_tab()
    other.press("n")
    other.drag((3, 1))
    expect(user.names()).to_have_count(3)
    user.press("n")
    user.drag((0, 1))
    other.page.reload()
    assert list(other.export()["objects"]) == ["floor", "robot", "object", "object_2"]


def test_names_and_missions_stay_text(design):
    markup = "<img src=x id=injected>"
    me, goal = (
        part({at: kind}, entity={"kind": name}) for at, kind, name in ((0, 1, "agent"), (1, 5, "goal"))
    )
    data = world(2, 1, {markup: me, "goal": goal}, task={"mission": markup})
    user = design(write("<b id=injected>.json", data))
    user.select(markup)
    expect(user.field("Name")).to_have_value(markup)
    user.click("Run")
    expect(user.page.locator(".mission")).to_have_text(markup)
    expect(user.page.locator("#injected")).to_have_count(0)
    user.click("Draw", "Duplicate")
    expect(user.verdict).to_contain_text(markup)
    expect(user.field("Train")).to_have_text("voxgym train '<b id=injected>.json'")
    expect(user.page.locator("#injected")).to_have_count(0)
