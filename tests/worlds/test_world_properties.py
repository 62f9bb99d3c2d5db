"""Properties that hold for generated worlds, edits and damaged files."""

import contextlib
import json
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from voxgym.worlds import COLORS, KINDS, EvoWorld, WorldObject

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("*.json"))
quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)

shapes = st.tuples(st.integers(1, 4), st.integers(1, 4))
structures = arrays(np.int64, shapes, elements=st.just(0) | st.integers(1, 30)).filter(np.any)
words = st.sampled_from([*KINDS, *COLORS, "random", "locked", "west", "open", "gate", "kind", "region"])
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 20) | st.integers() | st.floats() | words | st.just("a\nb"),
    lambda values: st.lists(values, max_size=4) | st.dictionaries(words, values, max_size=3),
    max_leaves=6,
)


@st.composite
def objects(draw, name="thing"):
    structure = draw(structures)
    cells = st.sampled_from(np.flatnonzero(structure).tolist())
    pairs = draw(st.none() | st.lists(st.tuples(cells, cells), max_size=6))
    obj = WorldObject.from_array(name, structure, None if pairs is None else np.transpose(pairs))
    return obj.translated(draw(st.integers(0, 5)), draw(st.integers(0, 5)))


@st.composite
def voxel_worlds(draw):
    world = EvoWorld()
    for name in draw(st.lists(st.sampled_from(["robot", "", 'a "b"\n', "Zoë"]), min_size=1, unique=True)):
        obj = draw(objects(name))
        with contextlib.suppress(ValueError):
            world.add_object(obj)
    return world


def cells_of(objects):
    return [tuple(cell) for obj in objects for cell in obj.positions.tolist()]


def places(data):
    """Yields the container and key of every value in `data`."""
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


@quick
@given(world=voxel_worlds())
def test_a_saved_world_loads_equal_and_saves_the_same(world, tmp_path_factory):
    folder = tmp_path_factory.mktemp("round-trip")
    world.to_json(folder / "first.json")
    loaded = EvoWorld.from_json(folder / "first.json")
    loaded.to_json(folder / "second.json")
    assert loaded == world
    assert (folder / "first.json").read_bytes() == (folder / "second.json").read_bytes()


@quick
@given(objects())
def test_structure_connections_and_position_rebuild_an_object(obj):
    rebuilt = WorldObject.from_array(obj.name, obj.get_structure(), obj.get_connections())
    assert rebuilt.translated(*obj.get_pos()) == obj


@quick
@given(objects(), st.sampled_from("xy"))
def test_mirroring_twice_changes_nothing(obj, axis):
    assert obj.mirrored(axis).mirrored(axis) == obj


@quick
@given(voxel_worlds(), st.data())
def test_a_move_is_refused_exactly_when_it_collides_or_leaves_the_grid(world, data):
    for _ in range(5):
        obj = data.draw(st.sampled_from(list(world.objects.values())))
        dx, dy = data.draw(st.tuples(st.integers(-3, 3), st.integers(-3, 3)))
        moved = [(x + dx, y + dy) for x, y in cells_of([obj])]
        others = set(cells_of(other for other in world.objects.values() if other is not obj))
        allowed = np.min(moved) >= 0 and others.isdisjoint(moved)
        with contextlib.suppress(ValueError):
            world.translate_object(obj.name, dx, dy)
        assert cells_of([world.objects[obj.name]]) == (moved if allowed else cells_of([obj]))
    assert EvoWorld.from_json_dict(world.to_json_dict()) == world


@settings(quick, max_examples=400)
@given(st.sampled_from(FIXTURES), st.booleans(), st.data())
def test_a_damaged_file_loads_whole_or_is_refused_in_one_line(path, grow, data):
    damaged = json.loads(path.read_bytes())
    for _ in range(data.draw(st.integers(1, 2))):
        container, key = data.draw(st.sampled_from(list(places(damaged))))
        if data.draw(st.booleans()):
            del container[key]
        else:
            container[key] = data.draw(json_values)
    message = ""
    try:
        world = EvoWorld.from_json_dict(damaged, grow)
    except ValueError as error:
        message = str(error)
    else:
        assert EvoWorld.from_json_dict(json.loads(json.dumps(world.to_json_dict(), allow_nan=False))) == world
    assert "\n" not in message
