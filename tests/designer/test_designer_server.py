"""The server's guards and answers, with no browser."""

import json
import mimetypes
import shlex
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from click.testing import CliRunner
from designer_worlds import FLOOR, ODD_WORLDS, PAIR, TOO_SHORT, part, world, write

import voxgym
from voxgym.cli import main
from voxgym.designer import drawings, ports, server
from voxgym.designer.opened_file import OpenedFile
from voxgym.designer.usage import usage
from voxgym.envs.voxel.ids import VOXEL_IDS


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def client():
    return server.create_app(OpenedFile("mine.json")).test_client()


def drawn(text, **task):
    return drawings.to_drawing(voxgym.EvoWorld.from_ascii(text, task=task))


def saving(**changes):
    return {"drawing": drawn(">.G"), "path": str(Path("mine.json").absolute()), "version": None} | changes


def test_save_creates_the_opened_file(client):
    assert client.post("/api/save", json=saving(), headers={"Origin": "http://localhost"}).status_code == 200
    assert list(voxgym.EvoWorld.from_json("mine.json").objects) == ["agent", "goal"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://example.org"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "example.org", "Origin": "http://example.org"}, 400),
        ({"Host": "localhost.example.org"}, 400),
    ],
)
def test_other_origins_and_hosts_are_refused(client, headers, status):
    assert client.post("/api/save", json=saving(), headers=headers).status_code == status
    assert client.post("/api/open", headers=headers).status_code == status
    assert not list(Path().iterdir())


def test_a_link_can_read_nothing_but_the_page(client):
    write("mine.json", ODD_WORLDS["sparse"])
    for address in ("/api/open", "/api/session", "/mine.json", "/../server.py", "/%2e%2e/server.py"):
        assert client.get(address).status_code in (404, 405)
    with client.get("/") as page:
        assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize("opened", [None, "other.json"])
def test_only_the_opened_file_is_written(opened):
    client = server.create_app(opened and OpenedFile(opened)).test_client()
    for route in ("save", "open"):
        assert "not started with" in client.post(f"/api/{route}", json=saving()).json["error"]
    assert not list(Path().iterdir())


def test_the_page_s_types_do_not_depend_on_the_system(client, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    for name, kind in (("panels/page.js", "text/javascript"), ("style.css", "text/css")):
        with client.get(f"/{name}") as reply:
            assert reply.mimetype == kind


def test_the_designer_imports_no_command():
    sources = Path(server.__file__).parent.glob("*.py")
    assert [source.name for source in sources if "voxgym.commands" in source.read_text()] == []


def test_port_0_is_the_same_for_a_file_while_that_is_free():
    subject = str(Path().absolute())
    with ports.bind(0, subject) as first, ports.bind(0, subject) as second:
        address = first.getsockname()
        assert second.getsockname() != address
    with ports.bind(0, subject) as again:
        assert again.getsockname() == address


def test_a_world_that_would_not_load_is_not_saved(client):
    version = client.post("/api/save", json=saving()).json["version"]
    before, broken = Path("mine.json").read_bytes(), drawn(">#", max_steps=5)
    del broken["objects"][0]
    assert "no agent" in client.post("/api/save", json=saving(drawing=broken, version=version)).json["error"]
    assert Path("mine.json").read_bytes() == before


def test_a_request_past_the_size_limit_is_refused(client):
    reply = client.post("/api/import", data=b" " * (server.MAX_REQUEST_BYTES + 1))
    assert (reply.status_code, reply.json["error"]) == (413, "the designer takes at most 32 MiB at a time")


@pytest.mark.parametrize("route", ["save", "export", "check", "verdict", "mirror", "starter", "run", "step"])
@pytest.mark.parametrize("body", ["", "[]", "{}"])
def test_a_malformed_request_gets_a_reason(client, route, body):
    reply = client.post(f"/api/{route}", data=body)
    assert reply.status_code == 422
    assert reply.json["error"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"cells": 5}, "rows of 3 integers"),
        ({"cells": [[0, -1, 1]]}, "must be an integer"),
        ({"cells": [[0, 0, 1], [0, 0, 1]]}, "unique"),
        ({"cuts": [[0, 0, 1, 0]]}, "between cells of this object"),
    ],
)
def test_a_malformed_object_gets_a_reason(client, changes, cause):
    drawing = drawn(">.G")
    drawing["objects"][0] |= changes
    for route in ("check", "export"):
        assert cause in client.post(f"/api/{route}", json={"drawing": drawing}).text


@pytest.mark.parametrize(
    ("name", "changes", "message", "cells"),
    [
        ("key", {"cells": [[2, 0, 1], [3, 0, 1]]}, "overlap", [[3, 0]]),
        ("key", {"entity": {"kind": "agent"}}, "exactly one", [[0, 0], [2, 0]]),
        ("key", {"entity": {"kind": "key", "region": [3, 0, 4, 0]}}, "too few free cells", [[2, 0]]),
        ("key", {"entity": {"kind": "lava"}}, "task.target", [[2, 0]]),
        ("agent", {"entity": None}, "no agent", []),
    ],
)
def test_a_fault_comes_with_the_cells_concerned(client, name, changes, message, cells):
    drawing = drawn(">.K##", goal="pickup", target="K")
    assert client.post("/api/check", json={"drawing": drawing}).json["problem"] is None
    next(obj for obj in drawing["objects"] if obj["name"] == name).update(changes)
    problem = client.post("/api/check", json={"drawing": drawing}).json["problem"]
    assert message in problem["message"]
    assert problem["cells"] == cells


def test_a_frame_is_y_up_and_shows_what_the_agent_sees(client):
    frame = client.post("/api/run", json={"drawing": drawn("..#G\n>K#."), "trained": False}).json
    scene = frame["scene"]

    def kind(code):
        return scene["legend"][str(code)]["kind"]

    assert scene["agent"] == {"x": 0, "y": 0, "direction": "east"}
    assert (kind(scene["map"][0][1]), kind(scene["map"][1][3])) == ("key", "goal")
    assert kind(scene["view"][1][3]) == "key"
    assert sorted(scene["seen"]) == [[x, y] for x in range(3) for y in range(2)]
    assert "from 0 to 6" in client.post("/api/step", json={"run": frame["run"], "action": 7}).json["error"]
    assert client.post("/api/step", json={"run": "an earlier one", "action": 0}).status_code == 410


@pytest.mark.parametrize("name", ["GridWorld-v0", "MiniGrid-DoorKey-5x5-v0"])
def test_an_id_opens_as_a_world(client, name):
    drawing = client.post("/api/starter", json={"name": name}).json["drawing"]
    assert {"agent", "key", "door"} <= {obj.kind for obj in drawings.to_world(drawing).objects.values()}


@pytest.mark.parametrize("name", ['it\'s $(mine) "now".json', "-o.json", "a\\b\n.json"])
def test_the_shown_lines_quote_the_file_s_name(name):
    lines, names = usage(name)[drawings.GRIDWORLD], {}
    *command, argument = shlex.split(lines["command"])
    assert (command, Path(argument)) == (["voxgym", "train"], Path(name))
    assert not argument.startswith("-")
    exec(lines["python"].replace("gymnasium.make", "(lambda env_id, world: world)"), names)
    assert names["env"] == name


def test_each_voxel_id_opens_with_a_robot_that_can_run(client):
    for name in VOXEL_IDS:
        drawing = client.post("/api/starter", json={"name": name}).json["drawing"]
        verdict = client.post("/api/verdict", json={"drawing": drawing}).json
        assert (verdict["status"], verdict["warnings"]) == ("runs", []), name


@pytest.mark.parametrize(
    ("objects", "message", "cells"),
    [
        ({"robot": PAIR, "ramp": part({0: 5, 1: 7})}, "slopes", [[1, 0]]),
        ({"robot": part({4: 3, 6: 3}), "floor": FLOOR}, "disconnected", [[0, 1], [2, 1]]),
        ({"a": part({4: 3}), "b": part({7: 4}), "floor": FLOOR}, "several robots", [[0, 1], [3, 1]]),
        ({"floor": FLOOR}, "no object has an actuator", []),
    ],
)
def test_a_valid_world_that_cannot_run_says_why_and_where(client, objects, message, cells):
    drawing = client.post("/api/import", json=world(4, 2, objects)).json["drawing"]
    verdict = client.post("/api/verdict", json={"drawing": drawing}).json
    assert (verdict["status"], verdict["cells"]) == ("cannot run", cells)
    assert message in verdict["message"]
    assert "=" not in verdict["message"], "the page has no keywords to pass"
    assert message in client.post("/api/run", json={"drawing": drawing, "trained": False}).json["error"]


def test_the_command_serves_its_file_on_loopback():
    write("mine.json", ODD_WORLDS["sparse"])
    command = [sys.executable, "-m", "voxgym", "design", "mine.json", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = next(word for word in process.stdout.readline().split() if word.startswith("http"))
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(f"{address}api/open", data=json.dumps(saving()).encode()) as reply:
                assert json.load(reply)["drawing"]["height"] == 30
        finally:
            process.terminate()
    listening = server.listen(None, 0)
    assert listening.socket.getsockname()[0] == "127.0.0.1"
    listening.server_close()


def test_the_command_refuses_a_map_and_a_taken_port():
    write("clash.json", world(4, 2, {"a": FLOOR, "b": FLOOR}))
    Path("map.txt").write_text(">.G")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for file, cause in (("map.txt", "import it"), ("clash.json", "--port"), ("new.json", "--port")):
            result = CliRunner().invoke(main, ["design", file, "--port", port, "--no-browser"])
            assert (result.exit_code, cause in result.output) == (1, True)


def test_a_short_height_opens_imports_and_can_run(client):
    write("mine.json", TOO_SHORT)
    drawing = client.post("/api/open", json=saving()).json["drawing"]
    assert drawing == client.post("/api/import", json=TOO_SHORT).json["drawing"]
    assert (drawing["height"], drawing["extras"]) == (2, {"start_height": 1})
    assert client.post("/api/verdict", json={"drawing": drawing}).json["status"] == "runs"


def test_a_map_is_imported(client):
    assert client.post("/api/import", data=">.G\r\n".encode("utf-16")).json["drawing"]["width"] == 3


def test_misspelt_keys_are_treated_as_the_package_treats_them(client):
    me, key = part({0: 1}, Entity={"Kind": "agent"}), part({1: 1}, entity={"kind": "key", "colour": "red"})
    data = world(2, 1, {"me": me, "key": key}, Task={"maxSteps": 9})
    write("mine.json", data)
    drawing = client.post("/api/open", json=saving()).json["drawing"]
    assert drawing == client.post("/api/import", json=data).json["drawing"]
    assert (drawing["task"], drawing["extras"]) == ({"max_steps": 9}, {})
    assert [obj["entity"] for obj in drawing["objects"]] == [
        {"kind": "agent"},
        {"kind": "key", "color": "red"},
    ]
    data["Task"] = {"max_step": 9}
    write("mine.json", data)
    assert "did you mean 'max_steps'" in client.post("/api/import", json=data).json["error"]
    assert "did you mean 'max_steps'" in client.post("/api/open", json=saving()).json["fault"]
