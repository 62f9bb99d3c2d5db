"""Gridworlds from drawn maps, and worlds as text."""

import pytest

from voxgym.worlds import DEFAULT_LEGEND, SLOPE_UP_LEFT, SLOPE_UP_RIGHT, Entity, EvoWorld, Task


def test_an_indented_map_becomes_y_up_objects():
    world = EvoWorld.from_ascii(
        """
        ####
        #v G
        #K.X
        """
    )
    assert (world.grid_width, world.grid_height) == (4, 3)
    assert {name: (obj.get_pos(), obj.entity) for name, obj in world.objects.items()} == {
        "wall": ((0, 0), None),
        "agent": ((1, 1), Entity("agent", direction="south")),
        "goal": ((3, 1), Entity("goal")),
        "key": ((1, 0), Entity("key")),
        "door": ((3, 0), Entity("door", state="locked")),
    }
    assert len(world.objects["wall"].links) == 5


def test_line_ends_and_trailing_spaces_do_not_matter():
    assert EvoWorld.from_ascii("\r\n\t>.  \r\n\t.G\r\n") == EvoWorld.from_ascii(">.\n.G")


@pytest.mark.parametrize(
    ("text", "drawn"),
    [
        ("   \n>.G", "...\n>.G"),
        (">.G\n   \n", ">.G\n..."),
        (">.G\n   ", ">.G\n..."),
        (" >G\n #.", ".>G\n.#."),
        (" >G\n   ", ".>G\n..."),
        ("> G\n#  ", ">.G\n#.."),
        ("    \n ###\n #> \n    \n", "....\n.###\n.#>.\n...."),
        ("\n       \n    >.G\n    ", "...\n>.G"),
        ("\ufeff>.\n.G", ">.\n.G"),
        ("\n    >.\n    .G\n", ">.\n.G"),
        ("\n        >.\n        .G\n    ", ">.\n.G"),
        ("\n  >.\n  .G\n  ", ">.\n.G"),
        ("    >.\n    .G\n    ", ">.\n.G"),
        ("\n  #>\n  #G\n", "#>\n#G"),
        ("\n>..G\n    ", ">..G"),
        (">G# \n..# \n", ">G#\n..#"),
        (">.G\n \n\n", ">.G"),
    ],
)
def test_spaces_are_cells_unless_they_are_plainly_not(text, drawn):
    assert EvoWorld.from_ascii(text) == EvoWorld.from_ascii(drawn)


def test_a_legend_extends_the_default_and_a_character_can_be_the_target():
    legend = {"r": {"kind": "key", "color": "red"}, "G": Entity("ball"), "-": None}
    world = EvoWorld.from_ascii(">rK-G", legend, task={"goal": "pickup", "target": "r"})
    assert list(world.objects) == ["agent", "key_r", "key_K", "ball"]
    assert world.task == Task("pickup", "key_r")


@pytest.mark.parametrize("agent", ">v<^A")
def test_str_draws_the_default_legend(agent):
    others = "".join(key for key, entity in DEFAULT_LEGEND.items() if entity and entity.kind != "agent")
    rows = [agent.ljust(len(others), "."), others]
    assert str(EvoWorld.from_ascii("\n".join(rows))).splitlines()[1:3] == rows


def test_str_describes_objects_and_task():
    box = Entity("box", "red", contains=Entity("key"), region=(0, 0, 2, 0))
    assert str(EvoWorld.from_ascii("<B.", {"B": box}, Task(max_steps=9))).splitlines() == [
        "Gridworld, 3 x 1",
        "<B.",
        "'agent': 1 cell at (0, 0), agent facing west",
        "'box': 1 cell at (1, 0), red box holding (blue key) placed in [0, 0, 2, 0]",
        'task: {"max_steps": 9}',
    ]


def test_str_draws_voxel_materials():
    world = EvoWorld()
    world.add_from_array("strip", [[1, 2, 3, 4, 5, 6, 0, SLOPE_UP_RIGHT, SLOPE_UP_LEFT]], 0, 0)
    assert str(world).splitlines() == ["Voxel world, 9 x 1", "RSHVFC./\\", "'strip': 8 cells at (0, 0)"]


@pytest.mark.parametrize(
    ("text", "legend", "expected"),
    [
        ("\n  \n", None, "the map is empty"),
        ("\n     >G\n     ..\n    ", None, "left column of the map is all spaces"),
        ("    >G\n    ..", None, "left column of the map is all spaces"),
        (">G \n#  ", None, "right column of the map is all spaces"),
        (">..\n..", None, "row 1 of the map has 2 characters and row 0 has 3"),
        (">.\n?.", None, r"row 1, column 0 of the map must be in the legend, .*, not '\?'"),
        ("###", None, "no agent"),
        (">.>", None, "agent in 2 cells"),
        (">.<", None, "'agent_>' and object 'agent_<'"),
        (">", {"ab": {"kind": "key"}}, "each key of legend must be one character"),
        (">", {"k": {"kind": "kee"}}, r"legend\['k'\]: entity.kind must be one of"),
    ],
)
def test_a_bad_map(text, legend, expected):
    with pytest.raises(ValueError, match=expected):
        EvoWorld.from_ascii(text, legend)
