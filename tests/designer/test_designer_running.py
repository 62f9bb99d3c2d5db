"""From a sketch to a running environment, in a real browser."""

import shutil

import gymnasium
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

LEFT, RIGHT, FORWARD, PICK_UP, TOGGLE = 0, 1, 2, 3, 5
KEYS = {LEFT: "ArrowLeft", RIGHT: "ArrowRight", FORWARD: "ArrowUp", PICK_UP: "p", TOGGLE: "Space"}


def make_as_the_page_says(user):
    shutil.copy(user.export_file(), "world.json")
    names = {"gymnasium": gymnasium}
    exec(user.field("Python").inner_text(), names)
    return names["env"]


def picture(canvas):
    return canvas.evaluate("canvas => canvas.toDataURL()")


def test_a_gridworld_is_drawn_played_to_its_goal_and_made_by_gymnasium(design):
    user = design()
    user.start_from("Gridworld")
    user.drag((3, 1), (3, 7))
    user.click("Door", "yellow", "locked")
    user.drag((3, 7))
    expect(user.verdict).to_contain_text("Unsolvable")
    user.click("Key")
    user.drag((1, 6))
    user.click("Goal")
    user.drag((4, 7))
    expect(user.verdict).to_contain_text("Solvable")

    fetching, leaving = [RIGHT, PICK_UP], [LEFT, FORWARD, TOGGLE, FORWARD, FORWARD]
    user.click("Run")
    expect(user.field("Step")).to_have_text("0 of 432")
    first_view = picture(user.field("What the agent sees"))
    user.press(*map(KEYS.get, fetching))
    expect(user.field("Carrying")).to_have_text("yellow key")
    assert picture(user.field("What the agent sees")) != first_view
    user.press(*map(KEYS.get, leaving))
    expect(user.verdict).to_contain_text("Won at step 7")

    env = make_as_the_page_says(user)
    env.reset(seed=0)
    *_, (_, reward, terminated, _, _) = map(env.step, fetching + leaving)
    assert terminated
    expect(user.field("Return")).to_have_text(f"{reward:.3f}")

    user.press("r")
    expect(user.field("Step")).to_have_text("0 of 432")
