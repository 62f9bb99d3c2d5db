"""Which object a voxel goes to, what the page warns of, and whether the real EvoGym opens the result."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from designer_worlds import FLOOR, PAIR, cells, part, world, write
from playwright.sync_api import expect

from voxgym import FIXED, H_ACT, RIGID, SOFT, EvoWorld
from voxgym.worlds.shipped import shipped_world

pytestmark = [pytest.mark.browser, pytest.mark.slow]

# Prints where each object is at the start, in voxels, and fails if a step does.
IN_EVOGYM = """
import json, sys, evogym, numpy
world = evogym.EvoWorld.from_json(sys.argv[1])
sim = evogym.EvoSim(world)
corners = {name: sim.object_pos_at_time(0, name).min(axis=1).round(6).tolist() for name in world.objects}
sim.set_action("robot", numpy.ones(sim.get_dim_action_space("robot")))
assert not sim.step()
print(json.dumps(corners))
"""


@pytest.fixture
def open_in_evogym(tool):
    benchmark = Path(__file__).parents[2] / "benchmarks" / ".venvs" / "evogym" / "bin" / "python"
    python = tool(os.environ.get("EVOGYM_PYTHON", str(benchmark)))
    return lambda path: subprocess.run([python, "-c", IN_EVOGYM, path], capture_output=True, text=True)


def assert_opens(user, open_in_evogym):
    path = user.export_file()
    result = open_in_evogym(path)
    assert result.returncode == 0, result.stderr
    drawn = {name: list(obj.get_pos()) for name, obj in EvoWorld.from_json(path).objects.items()}
    assert json.loads(result.stdout.splitlines()[-1]) == drawn


def test_a_robot_drawn_on_a_step_is_a_robot(design, open_in_evogym):
    user = design()
    user.start_from("Voxel world")
    user.click("Fixed")
    user.drag((5, 1), (9, 1))
    user.click("Horizontal")
    user.drag((6, 2), (8, 2))
    expect(user.verdict).to_have_text("Ready to run")
    data = user.export()
    assert set(cells(data, "ground").values()) == {FIXED}
    assert cells(data, "robot") == dict.fromkeys([(6, 2), (7, 2), (8, 2)], H_ACT)
    assert_opens(user, open_in_evogym)


def test_a_welded_robot_is_reported_and_freed_by_a_new_object_or_by_split(design):
    user = design(write("flat.json", world(4, 4, {"floor": FLOOR})))
    user.select("floor")
    user.click("Horizontal")
    user.page.keyboard.down("Shift")
    user.drag((0, 1), (2, 1))
    user.page.keyboard.up("Shift")
    expect(user.verdict).to_contain_text("the robot, 'floor', has fixed cells")
    user.click("Split")
    expect(user.verdict).to_have_text("Ready to run")
    expect(user.names()).to_have_text(["floor", "robot"])

    user.click("Undo", "New object")
    for x in (0, 2, 1):
        user.drag((x, 1))
    expect(user.verdict).to_have_text("Ready to run")
    assert list(cells(user.export(), "robot")) == [(0, 1), (1, 1), (2, 1)]


def test_a_robot_keeps_its_name_when_a_larger_box_is_split_from_it(design):
    user = design(write("mine.json", world(4, 5, {"floor": FLOOR, "robot": PAIR}, task={"robot": "robot"})))
    user.select("robot")
    user.drag((0, 4), (3, 4))
    user.press("x")
    expect(user.names()).to_have_text(["floor", "robot", "object"])
    expect(user.verdict).to_have_text("Ready to run")


def test_cells_painted_against_a_file_s_robot_join_it(design):
    user = design(write("mine.json", world(4, 4, {"floor": FLOOR, "walker": PAIR})))
    user.drag((1, 3), (1, 2))
    data = user.export()
    assert list(data["objects"]) == ["floor", "walker"]
    assert cells(data, "walker")[1, 3] == RIGID


def test_an_evogym_terrain_takes_a_robot_and_a_step_and_opens_in_evogym(design, open_in_evogym):
    pusher = shipped_world("voxel-push-soft").to_json_dict()
    pusher["objects"] = {name: pusher["objects"][name] for name in ("package", "ground")}
    user = design()
    user.import_file(write("Pusher-v0.json", pusher))
    expect(user.verdict).to_have_text("Valid, but cannot run: no object has an actuator; add a robot")
    user.click("Rectangle", "Horizontal")
    user.drag((1, 1), (5, 5))
    user.click("Fixed")
    user.drag((20, 1), (25, 2))
    expect(user.verdict).to_have_text("Ready to run")
    data = user.export()
    assert (data["grid_height"], len(cells(data, "robot"))) == (6, 25)
    assert_opens(user, open_in_evogym)

    user.choose("Goal", "push")
    user.choose("Target", "ground")
    expect(user.verdict).to_contain_text("the target, 'ground', has fixed cells")
    expect(user.verdict).to_have_class("warning")


def test_a_world_that_evogym_cannot_open_in_any_order_says_so(design, open_in_evogym):
    user = design(write("flat.json", world(4, 4, {"floor": FLOOR})))
    user.click("Fixed")
    user.drag((3, 1), (3, 2))
    user.click("Horizontal")
    user.drag((2, 1), (2, 3), (3, 3))
    warning = user.page.get_by_text("EvoGym cannot open this world, since 'floor' and 'robot'")
    expect(warning).to_be_visible()
    assert "overlaps" in open_in_evogym(user.export_file()).stderr
    user.drag((3, 3), button="right")
    expect(user.verdict).to_have_text("Ready to run")
    expect(warning).to_have_count(0)


def test_a_cut_link_and_an_object_in_pieces_are_warned_of(design, open_in_evogym):
    crates = part({16: SOFT, 17: SOFT, 19: SOFT}, {16: [17]})
    user = design(write("mine.json", world(4, 5, {"floor": FLOOR, "crates": crates})))
    user.click("Rectangle", "Horizontal")
    user.drag((0, 1), (3, 2))
    user.click("Links")
    user.drag((1.45, 2))
    expect(user.verdict).to_contain_text("may fold into itself")
    expect(user.page.get_by_text("EvoGym would drop object 'crates'")).to_be_visible()
    result = open_in_evogym(user.export_file())
    assert "object must be connected" in result.stdout + result.stderr
    user.select("crates")
    user.press("x")
    expect(user.names()).to_have_text(["floor", "crates", "robot", "crates_2"])
