"""Prints how fast the page answers on 200 x 90 worlds. It asserts no times, and runs only when it is named:

pytest -s tests/designer/measure_designer.py
"""

import numpy as np
import pytest
from playwright.sync_api import expect

from voxgym import CONTRACTILE, FIXED, H_ACT, RIGID, SOFT, V_ACT, EvoWorld

pytestmark = pytest.mark.browser

# The pointer moves once in each frame, so the time between frames is what a user sees.
FRAME_TIMES = """async (button) => {
    const board = document.querySelector("#board"), box = board.getBoundingClientRect();
    board.setPointerCapture = () => {};
    const send = (type, step) => board.dispatchEvent(new PointerEvent(type, {
        button,
        clientX: box.left + box.width / 2 + 300 * Math.sin(step / 25),
        clientY: box.top + box.height / 2 - 20 + 120 * Math.sin(step / 11),
    }));
    send("pointerdown", 0);
    const times = [];
    for (let step = 0; step <= 120; step++) {
        send("pointermove", step);
        await new Promise(requestAnimationFrame);
        times.push(performance.now());
    }
    send("pointerup", 120);
    return times;
}"""
KEY_TIMES = """async () => {
    const { watch } = await import("./store.js");
    const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    let answered;
    watch(["run"], () => answered());
    const times = [];
    while (times.length < 100) {
        await pause(30 + 20 * Math.random());
        const start = performance.now();
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft", bubbles: true }));
        await new Promise((resolve) => (answered = resolve));
        await new Promise(requestAnimationFrame);
        await pause(0);
        times.push(performance.now() - start);
    }
    return times;
}"""


def report(name, times):
    median, high, most = np.percentile(times, [50, 95, 100])
    print(f"\n{name}: median {median:.0f} ms, 95th percentile {high:.0f} ms, most {most:.0f} ms", end="")


def test_drawing(design):
    world, materials = EvoWorld(), [RIGID, SOFT, H_ACT, V_ACT, CONTRACTILE]
    world.add_from_array("ground", np.full((45, 200), FIXED), 0, 0)
    world.add_from_array("robot", np.random.default_rng(0).choice(materials, (45, 200)), 0, 45)
    world.to_json("large.json")
    user = design("large.json")
    for name, key, button in (("paint", "b", 0), ("rectangle", "r", 0), ("move", "v", 0), ("pan", "b", 1)):
        user.press(key)
        expect(user.verdict).not_to_have_class("busy")
        report(f"a frame of {name}", np.diff(user.page.evaluate(FRAME_TIMES, button)))
        user.press("Control+z")


def test_playing(design):
    cells = np.random.default_rng(0).choice(list("...#L"), (90, 200))
    cells[45, 100:102] = list(">G")
    EvoWorld.from_ascii("\n".join(map("".join, cells))).to_json("large.json")
    user = design("large.json")
    expect(user.verdict).to_contain_text("Solvable")
    user.click("Run")
    expect(user.verdict).to_have_text("Running")
    report("from a key to its painted frame", user.page.evaluate(KEY_TIMES))
