"""The page in a stock Firefox. Playwright needs a patched one, so this speaks WebDriver BiDi itself."""

import itertools
import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from designer_user import SCREEN_POINT, Server
from designer_worlds import ODD_WORLDS, cells, write, write_map
from websockets.sync.client import connect

from voxgym.designer.opened_file import OpenedFile

pytestmark = [pytest.mark.browser, pytest.mark.slow]

PATIENCE_S = 120
UP = "\ue013"
_UNTIL_SHOWN = """async ([selector, text]) => {
    const changes = { subtree: true, childList: true, characterData: true };
    while (!document.querySelector(selector)?.textContent.includes(text))
        await new Promise((resolve) => new MutationObserver(resolve).observe(document, changes));
}"""
_MIDDLE = """(selector) => {
    const { x, y, width, height } = document.querySelector(selector).getBoundingClientRect();
    return [x + width / 2, y + height / 2];
}"""


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, itertools.count(), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE_S)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def _act(self, device, *actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", context=self._tab, actions=[source])

    def open(self, server):
        address = f"http://127.0.0.1:{server.port}/"
        self._send("browsingContext.navigate", context=self._tab, url=address, wait="complete")

    def call(self, function, argument):
        code = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        reply = self._send(
            "script.evaluate", expression=code, target={"context": self._tab}, awaitPromise=True
        )
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def wait_for(self, selector, text):
        self.call(_UNTIL_SHOWN, [selector, text])

    def click_at(self, x, y):
        presses = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", {"type": "pointerMove", "x": round(x), "y": round(y)}, *presses)

    def click(self, selector):
        self.click_at(*self.call(_MIDDLE, selector))

    def press(self, keys):
        self._act("key", *({"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")))


@pytest.fixture(scope="module")
def firefox(tool, tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    # The page needs no network, and Firefox is to look nothing up by itself.
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    program = tool("firefox-esr", "firefox")
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(process.terminate)
        address = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
        yield Firefox(stack.enter_context(connect(f"{address}/session", proxy=None, open_timeout=PATIENCE_S)))


@pytest.fixture
def serve(firefox, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:

        def start(file):
            stack.callback((server := Server(OpenedFile(file), None)).stop)
            firefox.open(server)
            return server

        yield start
    assert not firefox.errors


def test_a_drawing_is_painted_kept_and_saved(firefox, serve):
    before = ODD_WORLDS["annotated"]
    server = serve(write("mine.json", before))
    firefox.wait_for("#verdict", "Ready to run")
    firefox.click_at(*firefox.call(SCREEN_POINT, [3, 1]))
    firefox.click("[aria-label=Height]")
    firefox.press(UP + UP)
    firefox.open(server)
    firefox.wait_for("#notice", "Your unsaved changes are back")
    firefox.click(".primary")
    firefox.wait_for("#notice", "Saved mine.json")
    after = json.loads(Path("mine.json").read_text())
    assert (3, 1) in cells(after, "robot")
    assert (after["grid_height"], after["seed"]) == (4, before["seed"])


def test_a_gridworld_is_played(firefox, serve):
    serve(write_map("hall.json", ">.G"))
    firefox.wait_for("#verdict", "Solvable in 2 steps")
    firefox.click("[title^=Run]")
    firefox.wait_for("#verdict", "Running")
    firefox.press(UP + UP)
    firefox.wait_for("#verdict", "Won at step 2")
