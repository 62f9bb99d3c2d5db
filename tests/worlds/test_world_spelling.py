"""Keys that are spelled in another way, misspelt or unrelated, and keys in any order, at every level."""

import copy
import json
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from voxgym.worlds import Entity, EvoWorld, Task

FIXTURES = Path(__file__).parent / "fixtures"
OPTIONAL = {"task", "entity", "color", "state", "direction", "contains", "region", "carrying", "goal"}
OPTIONAL |= {"target", "max_steps", "mission", "robot", "landmarks", "see_through_walls", "metadata"}
KNOWN = OPTIONAL | {"grid_width", "grid_height", "objects", "indices", "types", "neighbors", "kind", "on"}
quick = settings(max_examples=100)


def laden():
    legend = {
        "a": {"kind": "agent", "carrying": {"kind": "key", "color": "red"}, "on": {"kind": "floor"}},
        "b": {"kind": "ball", "target": True},
    }
    task = {"goal": "put_near", "landmarks": ["B"], "see_through_walls": True}
    return EvoWorld.from_ascii("abB", legend, task).to_json_dict()


FILES = [
    *(json.loads((FIXTURES / f"v1-{name}.json").read_bytes()) for name in ("gridworld", "voxel")),
    laden(),
]


def records(data):
    """Yields each dict whose keys the format defines."""
    yield data
    inner = [data[key] for key in ("task", "entity", "contains", "carrying", "on") if key in data]
    for record in (*inner, *data.get("objects", {}).values()):
        yield from records(record)


@st.composite
def known_keys(draw, among=KNOWN):
    """A file's data, one of its records, and a known key of that record. Each key is as likely."""
    key = draw(st.sampled_from(sorted(among)))
    places = [(data, record) for data in copy.deepcopy(FILES) for record in records(data) if key in record]
    return *draw(st.sampled_from(places)), key


@st.composite
def respellings(draw, key):
    key = draw(st.sampled_from([key, key.replace("or", "our")]))
    key = key.replace("_", draw(st.sampled_from(["_", "", "-", " "])))
    return "".join(draw(st.sampled_from([letter, letter.upper()])) for letter in key)


@st.composite
def slips(draw, key):
    at = draw(st.sampled_from([at for at in range(len(key) - 1) if "_" not in key[at : at + 2]]))
    head, letter, after, tail = key[:at], key[at], key[at + 1], key[at + 2 :]
    middle = draw(st.sampled_from([after, letter * 2 + after, "q" + after, after + letter]))
    return draw(st.sampled_from([str, str.title]))(head + middle + tail)


def saved(data):
    return EvoWorld.from_json_dict(data).to_json_dict(keep_metadata=True)


@quick
@given(known_keys(), st.data())
def test_a_key_in_another_case_or_spelling_is_read_as_meant(place, choices):
    data, record, key = place
    expected = saved(data)
    record[choices.draw(respellings(key))] = record.pop(key)
    assert saved(data) == expected


@quick
@given(known_keys(), st.data())
def test_two_spellings_of_one_key_are_refused(place, choices):
    data, record, key = place
    other = choices.draw(respellings(key).filter(key.__ne__))
    record[other] = record[key]
    with pytest.raises(ValueError, match=f"both '{key}' and '{other}'"):
        saved(data)


@quick
@given(known_keys(KNOWN - {"on"}), st.data())
def test_a_slip_is_refused_with_the_likely_key(place, choices):
    data, record, key = place
    slip = choices.draw(slips(key))
    assume(slip.lower() != key)
    record[slip] = record.pop(key)
    with pytest.raises(ValueError, match=f"unknown key '{slip}'; did you mean '{key}'"):
        saved(data)


@quick
@given(known_keys(), st.sampled_from(["_{}", "//{}", "old_{}_copy", "name", "id", "tags", "layer2", "", "é"]))
def test_an_unrelated_key_survives_and_changes_nothing(place, pattern):
    data, record, key = place
    record[pattern.format(key)] = {"Colour": [1]}
    assert saved(data) == data


@quick
@given(known_keys(KNOWN - {"metadata"}), st.sampled_from([True, 1, 1.5, "1", [], [[]], {}]))
def test_a_value_of_another_type_is_refused_with_its_key(place, value):
    data, record, key = place
    assume(type(value) is not type(record[key]))
    record[key] = value
    with pytest.raises(ValueError, match=rf"\A.*{'record' if key == 'objects' else key}.*\Z|objects must"):
        saved(data)


@settings(max_examples=40)
@given(st.sampled_from(FILES), st.randoms(use_true_random=True))
def test_the_order_of_keys_objects_cells_and_links_changes_nothing(data, random):
    def shuffled(value):
        if not isinstance(value, dict):
            return value
        return {key: shuffled(value[key]) for key in random.sample(list(value), len(value))}

    mixed = shuffled(copy.deepcopy(data))
    for record in mixed["objects"].values():
        order = random.sample(range(len(record["indices"])), len(record["indices"]))
        record |= {key: [record[key][at] for at in order] for key in ("indices", "types")}
        for ends in record["neighbors"].values():
            random.shuffle(ends)
    assert saved(mixed) == data


def test_the_dicts_of_a_map_are_read_as_a_file_is():
    legend = {"d": {"Kind": "door", "colour": "red", "State": "locked"}}
    world = EvoWorld.from_ascii(">dG", legend, {"Goal": "open", "Target": "d", "maxSteps": 7})
    assert (world.objects["door"].entity, world.task) == (
        Entity("door", "red", "locked"),
        Task("open", "door", 7),
    )
    with pytest.raises(ValueError, match=r"legend\['K'\]: .*'regoin'; did you mean 'region'"):
        EvoWorld.from_ascii(">K", {"K": {"kind": "key", "regoin": [1, 0, 1, 0]}})
    with pytest.raises(ValueError, match="'colours'; did you mean 'color'"):
        EvoWorld.from_ascii(">K", {"K": {"kind": "key", "colours": "red"}})
    with pytest.raises(ValueError, match="'max_step'; did you mean 'max_steps'"):
        EvoWorld.from_ascii(">G", task={"max_step": 5})


def test_the_limit_on_nesting_holds_in_any_spelling():
    entity = {"kind": "key"}
    for _ in range(2000):
        entity = {"kind": "box", "Contains": entity}
    with pytest.raises(ValueError, match="nested too deeply"):
        Entity.of(entity)


def test_extras_that_would_not_load_as_extras_are_not_saved(tmp_path):
    with pytest.raises(ValueError, match="did you mean 'color'"):
        Entity("key", extras={"colour": "red"})
    world = EvoWorld.from_ascii(">G")
    world.extras["Task"] = {"goal": "open"}
    with pytest.raises(ValueError, match="did you mean 'task'"):
        world.to_json(tmp_path / "world.json")


def test_version_1_notes_that_resemble_keys_open_whole():
    path = FIXTURES / "v1-notes.json"
    world = EvoWorld.from_json(path)
    assert world.to_json_dict() == json.loads(path.read_bytes())
    assert world.objects["door"].entity.extras == {"stats": {"opened": 3}, "status": "new", "wind": 1}
