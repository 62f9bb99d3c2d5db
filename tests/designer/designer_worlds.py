"""Small world files, each with an oddity of real ones."""

import json
from pathlib import Path

from voxgym import EvoWorld


def part(types, neighbors=None, **keys):
    """An object's record, from its types by index. By default it has no links."""
    stated = {str(index): (neighbors or {}).get(index, []) for index in types}
    return {"indices": list(types), "types": list(types.values()), "neighbors": stated, **keys}


def world(width, height, objects, **keys):
    return {"grid_width": width, "grid_height": height, "objects": objects, **keys}


def write(name, data, encoding="utf-8"):
    Path(name).write_text(json.dumps(data), encoding)
    return name


def write_map(name, text, legend=None, **task):
    EvoWorld.from_ascii(text, legend, task or None).to_json(name)
    return name


def cells(data, name):
    """An object's types by `(x, y)`."""
    record = data["objects"][name]
    places = (divmod(index, data["grid_width"])[::-1] for index in record["indices"])
    return dict(zip(places, record["types"], strict=True))


FLOOR = part(dict.fromkeys(range(4), 5), {0: [1], 1: [0, 2], 2: [1, 3], 3: [2]})
PAIR = part({5: 3, 6: 6}, {5: [6], 6: [5]})
TOO_SHORT = world(4, 1, {"floor": FLOOR, "robot": PAIR}, start_height=1)

# Each is as the designer writes it, with sorted lists, links stated both ways, and objects in EvoGym's order.
ODD_WORLDS = {
    "sparse": world(4, 30, {"floor": FLOOR, "robot": PAIR}),
    "cut": world(4, 3, {"robot": part({5: 3, 6: 4, 9: 2, 10: 1}, {5: [9], 6: [10], 9: [5, 10], 10: [6, 9]})}),
    "distant-links": world(4, 3, {"robot": part({3: 3, 4: 2, 9: 1}, {3: [4, 9], 4: [3, 4], 9: [3]})}),
    "pieces": world(4, 3, {"robot": PAIR, "floor": FLOOR, "crates": part({8: 1, 11: 2})}),
    "nested": world(3, 2, {"cup": part(dict.fromkeys((0, 1, 2, 3, 5), 5)), "robot": part({4: 4})}),
    "slopes": world(24, 1, {"ramps": part({index: 7 + index for index in range(24)})}),
    "names": world(4, 1, {name: part({at: 2}) for at, name in enumerate(["9", "1", "__proto__", "é 😀"])}),
    "annotated": world(
        4,
        2,
        {"floor": FLOOR | {"friction": 1.0}, "robot": PAIR},
        task={"goal": "walk", "robot": "robot", "level": [1e-07, None]},
        seed=2**64 + 1,
        metadata={
            "spawn": {"x": 2, "y": 1},
            "target": None,
            "direction": "right",
            "mirror_enabled": True,
            "__proto__": {"zoom": 2.0},
        },
    ),
    "odd-metadata": world(4, 2, {"robot": PAIR}, metadata=["a", 1]),
    "gridworld": world(
        4,
        2,
        {
            "walls": part({0: 5, 3: 5}),
            "me": part({1: 1}, entity={"kind": "agent", "direction": "random", "region": [0, 0, 2, 1]}),
            "chest": part({2: 1}, entity={"kind": "box", "contains": {"kind": "key", "worth": 2**60 + 1}}),
            "gate": part({7: 5}, entity={"kind": "door", "state": "locked"}, layer="top"),
        },
        task={"goal": "open", "target": "gate", "max_steps": 50, "mission": "open it"},
    ),
}
