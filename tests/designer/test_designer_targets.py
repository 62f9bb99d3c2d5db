"""The targets and the mission that the page shows are those of the file."""

import numpy as np
import pytest
from designer_worlds import write_map
from playwright.sync_api import expect

import voxgym
from voxgym.envs.gridworld import cells
from voxgym.envs.gridworld.compiler import compile_gridworld
from voxgym.envs.gridworld.missions import decode_mission

pytestmark = [pytest.mark.browser, pytest.mark.slow]

ROOM = "......\n......\n>....G"


def compiled(user):
    return compile_gridworld(voxgym.EvoWorld.from_json(user.export_file()))


def winning_cells(user):
    return {(x, y) for y, x in np.argwhere(cells.is_target(compiled(user).cells[::-1])).tolist()}


def free_cell(user):
    level = compiled(user)
    free = level.cells == cells.EMPTY
    free[*level.agent_pos] = False
    return tuple(np.argwhere(free[::-1])[0, ::-1].tolist())


def is_marked(user, cell):
    return user.color_at(np.add(cell, 0.3).tolist()) == [0x4F, 0x5B, 0xD5]


def test_a_chosen_target_replaces_an_id_s_own_and_is_marked(design):
    user = design()
    user.start_from("MiniGrid-KeyCorridorS4R3-v0")
    (old,), new = winning_cells(user), free_cell(user)
    assert is_marked(user, old)
    user.click("Ball", "random")
    user.drag(new)
    user.choose("Target", "random_ball")
    assert winning_cells(user) == {new}
    assert (is_marked(user, old), is_marked(user, new)) == (False, True)


def test_a_new_goal_takes_a_target_and_a_mission_of_its_own(design):
    user = design()
    user.start_from("MiniGrid-DoorKey-8x8-v0")
    ball = free_cell(user)
    user.click("Ball")
    user.drag(ball)
    user.choose("Goal", "pickup")
    expect(user.field("Mission")).to_have_attribute("placeholder", "pick up the blue ball")
    assert decode_mission(compiled(user).mission) == "pick up the blue ball"
    assert winning_cells(user) == {ball}
    user.choose("Goal", "reach")
    user.type("Mission", "my words")
    user.choose("Goal", "open")
    user.click("Keep the old one")
    assert user.export()["task"]["mission"] == "my words"
    user.choose("Goal", "pickup")
    expect(user.notice).to_contain_text("The mission now follows the goal")
    user.click("Undo")
    expect(user.notice).to_have_count(0)


def test_a_second_goal_square_wins_too(design):
    user = design()
    user.start_from("MiniGrid-Empty-5x5-v0")
    user.click("Goal")
    user.drag((2, 2))
    assert winning_cells(user) == {(3, 1), (2, 2)}
    assert is_marked(user, (2, 2))


def test_each_click_makes_a_ball_and_a_stroke_of_them_splits(design):
    user = design(write_map("room.json", ROOM))
    user.click("Ball")
    user.drag((1, 1))
    user.drag((2, 1))
    user.field("This ball is a target").check()
    expect(user.field("Goal")).to_have_value("pickup")
    assert winning_cells(user) == {(2, 1)}

    user.drag((1, 2), (3, 2))
    user.choose("Target", "ball_3")
    user.click("Split")
    expect(user.targets()).to_have_text(["ball_3", "ball_4", "ball_5"])
    expect(user.field("Target")).to_have_value("ball_3, ball_4, ball_5")
    user.field("This ball is a target").uncheck()
    assert winning_cells(user) == {(2, 2), (3, 2)}


def test_a_target_in_a_box_is_shown_and_replaced(design):
    box = {"B": {"kind": "box", "contains": {"kind": "key", "target": True}}}
    user = design(write_map("box.json", ">.B.O", box, goal="pickup"))
    expect(user.field("Target")).to_have_value("key of box")
    user.choose("Target", "ball")
    assert user.export()["objects"]["box"]["entity"]["contains"] == {"kind": "key"}


def test_the_target_follows_its_object_past_refused_names_and_goes_with_it(design):
    user = design(write_map("room.json", ">.K.O", goal="pickup", target="O"))
    user.select("ball")
    for name, reason in (("key", "Another object is named"), ("", "needs a name"), (" ", "needs a name")):
        user.type("Name", name)
        expect(user.notice).to_contain_text(reason)
        expect(user.field("Name")).to_have_value("ball")
    user.type("Name", "prize")
    expect(user.notice).to_have_count(0)
    assert winning_cells(user) == {(4, 0)}

    user.click("Delete")
    user.select("key")
    user.type("Name", "prize")
    expect(user.names()).to_have_text(["agent", "prize"])
    expect(user.targets()).to_have_count(0)


def test_an_instruction_is_shown_and_edited_by_its_clauses(design):
    mission = "open the door, then pick up a key"
    user = design(write_map("errand.json", "O.>.D.K", goal="instruction", mission=mission))
    expect(user.field("Clause 2: verb")).to_have_value("pick up")
    assert [is_marked(user, (x, 0)) for x in (0, 4, 6)] == [False, True, True]
    user.choose("Clause 2: verb", "put")
    user.choose("Clause 2: next to: kind", "ball")
    user.choose("Clause 2: link", "after you")
    user.choose("Clause 1: colour", "red")
    expect(user.verdict).to_contain_text("the world has no red door")
    user.choose("Clause 1: colour", "blue")
    user.field("Strict").first.check()
    user.click("Add a clause")
    assert user.export()["task"] == {
        "goal": "instruction",
        "mission": "open the blue door after you put a key next to a ball and put a key next to a ball",
        "strict": [True, False, False],
    }

    user.choose("Goal", "fetch")
    user.choose("Goal", "instruction")
    expect(user.field("Mission")).to_have_value("go to the blue key")
    expect(user.verdict).to_contain_text("Solvable")


def test_unsolvable_says_why(design):
    user = design(write_map("hall.json", ">...."))
    expect(user.verdict).to_contain_text("no goal square")
    user.click("Goal")
    user.drag((4, 0))
    user.click("Wall")
    user.drag((2, 0))
    expect(user.verdict).to_contain_text("walls or lava")
    user.click("Door", "yellow", "locked")
    user.drag((2, 0))
    expect(user.verdict).to_contain_text("no yellow key")
