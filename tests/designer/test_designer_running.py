"""From a sketch to a running environment, in a real browser."""

import shlex
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from click.testing import CliRunner
from designer_worlds import FLOOR, PAIR, world, write, write_map
from playwright.sync_api import expect

from voxgym import EvoWorld
from voxgym.cli import main
from voxgym.envs.voxel.gait import Wave
from voxgym.softbody.constants import VOXEL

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


@pytest.mark.slow
def test_a_robot_is_drawn_moves_and_is_made_by_gymnasium(design):
    user = design()
    user.start_from("Voxel world")
    expect(user.verdict).to_contain_text("no object has an actuator")
    user.press("3")
    user.drag((10, 3), (14, 3))
    user.press("4")
    user.drag((10, 1), (10, 2))
    user.drag((14, 1), (14, 2))
    user.type("Step limit", 120)
    expect(user.verdict).to_have_text("Ready to run")

    user.click("Run")
    expect(user.verdict).to_contain_text("Out of time at step 120")
    travelled = float(user.field("Return").inner_text())
    assert travelled > VOXEL
    above = (user.color_at((12 + travelled / VOXEL, y)) for y in np.arange(2, 5, 0.5).tolist())
    assert any(red > blue + 50 for red, _, blue in above), "its orange back is drawn where it has walked to"

    env = make_as_the_page_says(user)
    env.reset(seed=0)
    gait = Wave.along(EvoWorld.from_json("world.json").objects["robot"])
    rewards = [env.step(np.asarray(gait.act(None, None, step)[0]))[1] for step in range(120)]
    assert sum(rewards) == pytest.approx(travelled, rel=0.2)


def test_a_checkpoint_plays_or_is_refused_with_the_reason(design):
    EvoWorld.from_ascii("LLLG\nLLL.\n>...\nLLLL", task={"max_steps": 12}).to_json("corner.json")
    Path("agent.npz").write_text("not a checkpoint")
    user = design("corner.json", checkpoint="agent.npz")
    user.click("Run")
    expect(user.verdict).to_contain_text("agent.npz: it is damaged")

    # The agent was trained on this world, and its logits scaled up so that it always takes its best action.
    shutil.copy(Path(__file__).parent / "fixtures" / "corner.npz", "agent.npz")
    user.press("r")
    expect(user.verdict).to_contain_text("Won at step 6")
    user.click("Keyboard")
    expect(user.field("Step")).to_have_text("0 of 12")


@pytest.mark.slow
def test_the_train_line_runs_again_after_an_edit_and_its_agent_plays_in_the_page(design):
    user = design(write_map("room.json", ">..\n..G", max_steps=8), checkpoint="runs/room-seed0-2")

    def train():
        _, *arguments = shlex.split(user.field("Train").inner_text())
        result = CliRunner().invoke(main, [*arguments, "--steps", "100000"])
        assert result.exit_code == 0, result.output
        return result.output

    train()
    user.click("Lava")
    user.drag((1, 1))
    user.click("Save")
    expect(user.notice).to_have_text("Saved room.json.")
    train()
    assert "already finished" in train()
    assert sorted(path.name for path in Path("runs").iterdir()) == ["room-seed0", "room-seed0-2"]

    def wins():
        user.click("Run")
        expect(user.verdict).to_contain_text("at step")
        return "Won" in user.verdict.inner_text()

    # The agent samples its actions. Random ones would win about one episode in a hundred.
    assert any(wins() for _ in range(3))
    assert user.page.locator("#left .segments").evaluate("row => row.scrollWidth <= row.clientWidth")

    user.import_file(write("robot.json", world(4, 2, {"floor": FLOOR, "robot": PAIR})))
    user.click("Run")
    expect(user.verdict).to_contain_text("it was trained on a gridworld, and this is a voxel task")
    assert user.page.locator("#left .segments").evaluate("row => row.scrollWidth <= row.clientWidth")
