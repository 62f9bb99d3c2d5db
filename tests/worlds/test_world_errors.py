"""Bad worlds are refused with one line that names the file, the object, the field and what is accepted."""

import json
import pickle
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from voxgym.worlds import EvoWorld, WorldError

FIXTURES = Path(__file__).parent / "fixtures"
ABSENT = object()


def refusal(tmp_path, content):
    """Returns the message that a file is refused with, less the file's name."""
    path = tmp_path / "bad.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ValueError, match=rf"\A{re.escape(str(path))}: .{{1,300}}\Z") as error:
        EvoWorld.from_json(path)
    return str(error.value).removeprefix(f"{path}: ")


def changed(fixture, place, value):
    """Returns the text of a fixture whose value at the dotted `place` is replaced."""
    parent = data = json.loads((FIXTURES / fixture).read_bytes())
    *parents, last = place.split(".")
    for key in parents:
        parent = parent[key]
    if value is ABSENT:
        del parent[last]
    else:
        parent[last] = value
    return json.dumps(data)


def boxes(depth):
    return {"kind": "box", "contains": boxes(depth - 1)} if depth else {"kind": "key"}


@pytest.mark.parametrize(
    ("place", "value", "expected"),
    [
        *[
            ("grid_width", bad, "grid_width must be an integer from 1")
            for bad in (0, -1, 5.0, "5", True, None)
        ],
        ("grid_height", float("nan"), "grid_height must be an integer from 1 to 4096, not nan"),
        ("grid_height", ABSENT, "has no grid_height"),
        ("objects", [], "objects must be a JSON object"),
        ("objects.crates", 3, "'crates': its record must be a JSON object"),
        ("objects.crates", {"indices": [], "types": [], "neighbors": {}}, "'crates': it has no cells"),
        ("objects.crates.types", ABSENT, "'crates': its record has no types"),
        ("objects.crates.types", [1], "'crates': indices and types must have equal length, not 2 and 1"),
        ("objects.crates.types", [1, 31], r"'crates': types\[1\] must be an integer from 0 to 30, not 31"),
        ("objects.crates.types", [True, 1], r"'crates': types\[0\] must be an integer"),
        ("objects.crates.types", "12", "'crates': types must be a list of integers"),
        ("objects.crates.indices", [12, 12], "'crates': indices must be unique, but 12"),
        *[
            ("objects.crates.indices", [12, bad], r"'crates': indices\[1\]")
            for bad in (-1, 14.0, "14", 10**30)
        ],
        ("objects.crates.neighbors.14", ABSENT, "'crates': neighbors has no key \"14\""),
        ("objects.crates.neighbors.13", [], "'crates': each key of neighbors must be one of this object's"),
        ("objects.crates.neighbors.12", [11], r"'crates': each value of neighbors\[\"12\"\] .* not 11"),
        ("objects.crates.neighbors.12", [14.0], r"'crates': neighbors\[\"12\"\]\[0\] must be an integer"),
        ("objects.crates.neighbors.12", 14, r"'crates': neighbors\[\"12\"\] must be a list"),
        (
            "objects.crates",
            {"indices": [11], "types": [1], "neighbors": {"11": []}},
            r"'crates': its indices overlap object 'walker' at \(x, y\) = \(1, 2\), index 11",
        ),
        ("objects.ground.friction", float("inf"), "'ground': 'friction' in an object must be JSON data"),
        ("notes", json.loads("[" * 40 + "]" * 40), "'notes' in the world is nested too deeply"),
        ("task", "walk", "task must be a JSON object"),
        ("task.robot", "runner", r"task.robot must be one of the objects \['ground', 'walker', 'crates'\]"),
        ("task.goal", "Reach", "there is no agent"),
    ],
)
def test_a_bad_voxel_world(tmp_path, place, value, expected):
    assert re.search(expected, refusal(tmp_path, changed("v1-voxel.json", place, value)))


@pytest.mark.parametrize(
    ("place", "value", "expected"),
    [
        ("objects.gate.entity", "door", "'gate': entity must be a JSON object"),
        ("objects.gate.entity.kind", ABSENT, "'gate': entity has no kind"),
        ("objects.gate.entity.kind", "portal", "'gate': entity.kind must be one of wall, .*, not 'portal'"),
        (
            "objects.gate.entity.color",
            "pink",
            "'gate': entity.color must be one of red, .*random, not 'pink'",
        ),
        ("objects.gate.entity.state", 2, "'gate': entity.state must be one of open, closed, locked"),
        ("objects.gate.entity.direction", "east", "'gate': entity.direction is accepted only .* agent"),
        ("objects.gate.entity.contains", {"kind": "key"}, "'gate': entity.contains is accepted only .* box"),
        ("objects.gate.types", [1], r"'gate': types must be 5 \(FIXED\) for kind door"),
        (
            "objects.divider.types",
            [5, 3],
            r"'divider': types must be 5 \(FIXED\) for an object with no entity",
        ),
        ("objects.prize.entity.state", "open", "'prize': entity.state is accepted only .* door"),
        ("objects.pit.entity.color", "blue", "'pit': entity.color of the lava must be one of red,"),
        ("objects.agent.entity.direction", "up", "'agent': entity.direction must be one of east, south"),
        ("objects.agent", ABSENT, "there is no agent"),
        (
            "objects.prize.entity",
            {"kind": "agent"},
            "'agent' and object 'prize': entity.kind is agent in 2 cells",
        ),
        ("objects.pit.entity.kind", "agent", "entity.kind is agent in 3 cells"),
        (
            "objects.chest.entity.contains",
            {"kind": "agent"},
            "'chest': entity.contains: .* goal, lava, not 'agent'",
        ),
        (
            "objects.chest.entity.contains.region",
            [0, 0, 1, 1],
            "'chest': .* not accepted inside another entity",
        ),
        ("objects.chest.entity", boxes(4), "'chest': entity.contains .* at most 3 deep"),
        ("objects.chest.entity", boxes(300), "'chest': entity.contains .* at most 3 deep"),
        ("objects.chest.entity.region", [0, 0, 1], r"'chest': entity.region must be \[x_min, y_min"),
        ("objects.chest.entity.region", [1, 0, 0, 2], "'chest': entity.region .* no min above its max"),
        ("objects.chest.entity.region", [0, 0, 5, 2], r"'chest': entity.region .* grid, \[0, 0, 4, 2\]"),
        ("objects.chest.entity.region", [2, 0, 2, 2], "'chest': entity.region .* needs 1 and has 0"),
        ("task.goal", "walk", "task.goal must be one of reach, pickup, open, go_to"),
        ("task.goal", "open", r"task.target for the goal open .* door \(\['gate'\]\), not 'prize'"),
        ("task.goal", "reach", "task.target for the goal reach .* goal or floor or door"),
        ("task.target", "gate", "task.target for the goal pickup .* key or ball or box"),
        ("task.target", ABSENT, r"task.target .*\['chest', 'prize'\]"),
        ("task", {"goal": "go_to", "target": "agent"}, "task.target for the goal go_to"),
        ("task.robot", "agent", "task.robot is accepted only in a voxel world"),
        *[("task.max_steps", bad, "task.max_steps must be an integer from 1") for bad in (0, 2**31, 9.5)],
        ("task.mission", "x" * 257, "task.mission must be at most 256 characters"),
        ("task.mission", "\ud800", "task.mission must be a string"),
    ],
)
def test_a_bad_gridworld(tmp_path, place, value, expected):
    assert re.search(expected, refusal(tmp_path, changed("v1-gridworld.json", place, value)))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "not valid JSON"),
        ('{\n"grid_width": 3,,', "not valid JSON: .* line 2"),
        (b"\x89PNG\r\n\x1a\n", "not valid JSON"),
        ("9" * 5000, "not valid JSON"),
        ("[" * 200_000, "nested too deeply"),
        ("[]", "the world must be a JSON object"),
    ],
    ids=["empty", "broken", "binary", "long-number", "deep", "list"],
)
def test_a_file_that_is_no_world(tmp_path, content, expected):
    assert re.search(expected, refusal(tmp_path, content))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"mat":', '"gate":', "objects holds 'gate' twice"),
        ('"state"', '"color"', "object 'gate': entity holds 'color' twice"),
        ('"12": []', '"2": []', "object 'divider': neighbors holds '2' twice"),
        ('"author"', '"grid_width"', "the world holds 'grid_width' twice"),
    ],
)
def test_a_repeated_key(tmp_path, old, new, expected):
    assert expected in refusal(tmp_path, (FIXTURES / "v1-gridworld.json").read_text().replace(old, new))


def test_a_long_name_with_line_breaks_still_gives_one_short_line(tmp_path):
    assert "line\\n" in refusal(tmp_path, changed("v1-voxel.json", "objects", {"line\n" * 1000: None}))


def test_later_errors_name_the_source_file():
    world = EvoWorld.from_json(FIXTURES / "v1-gridworld.json")
    world.remove_object("prize")
    with pytest.raises(ValueError, match=r"v1-gridworld\.json: task\.target"):
        world.check_gridworld()


def lone_cell(width, height, index):
    cell = {"indices": [index], "types": [1], "neighbors": {str(index): []}}
    return {"grid_width": width, "grid_height": height, "objects": {"cell": cell}}


@pytest.mark.parametrize(
    "build",
    [
        lambda: EvoWorld.from_json_dict(lone_cell(1025, 1024, 0)),
        lambda: EvoWorld.from_json_dict(lone_cell(10**9, 10**9, 0)),
        lambda: EvoWorld.from_json_dict(lone_cell(2, 1, 10**6), grow=True),
        lambda: EvoWorld.from_json_dict(lone_cell(2, 1, 10**12), grow=True),
        lambda: EvoWorld.from_json_dict(lone_cell(2, 1, 0)).translate_object("cell", 4000, 4000),
        lambda: EvoWorld().add_from_array("slab", np.broadcast_to(1, (10**5, 10**5)), 0, 0),
        lambda: EvoWorld.from_ascii("#" * 5000),
    ],
)
def test_a_world_past_the_size_limit_is_refused_before_it_is_allocated(build):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"4096|1048575"):
            build()
        assert tracemalloc.get_traced_memory()[1] < 500_000
    finally:
        tracemalloc.stop()


def test_the_largest_grid_loads():
    world = EvoWorld.from_json_dict(lone_cell(1024, 1024, 1024 * 1024 - 1))
    assert world.objects["cell"].get_pos() == (1023, 1023)


@pytest.mark.parametrize(
    ("name", "changes", "objects", "cells"),
    [
        ("key", {"indices": [3], "neighbors": {"3": []}}, {"key", "wall"}, {(3, 0)}),
        ("key", {"entity": {"kind": "agent"}}, {"agent", "key"}, {(0, 0), (2, 0)}),
        ("key", {"entity": {"kind": "key", "region": [0, 0, 9, 0]}}, {"key"}, {(2, 0)}),
        ("key", {"entity": {"kind": "key", "color": "pink"}}, {"key"}, set()),
        ("wall", {"types": [1, 1]}, {"wall"}, {(3, 0), (4, 0)}),
    ],
)
def test_an_error_carries_its_objects_and_cells(tmp_path, name, changes, objects, cells):
    data = EvoWorld.from_ascii(">.K##").to_json_dict()
    data["objects"][name] |= changes
    (path := tmp_path / "bad.json").write_text(json.dumps(data))
    with pytest.raises(WorldError, match=r"bad\.json: ") as caught:
        EvoWorld.from_json(path)
    sent = pickle.loads(pickle.dumps(caught.value))
    assert (set(sent.objects), set(sent.cells), str(sent)) == (objects, cells, str(caught.value))
