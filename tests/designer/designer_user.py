"""Someone at the designer, with a mouse and a keyboard."""

import json
import threading
from pathlib import Path

from playwright.sync_api import expect

from voxgym.designer.server import listen

SCREEN_POINT = """async ([x, y]) => {
    const { camera } = await import("./board.js");
    await new Promise(requestAnimationFrame);
    const { left, top } = camera.canvas.getBoundingClientRect();
    return [left + camera.x(x + 0.5), top + camera.y(y + 0.5)];
}"""
_COLOR = """([x, y]) => {
    const board = document.querySelector("#board");
    const { left, top } = board.getBoundingClientRect();
    return [...board.getContext("2d").getImageData(x - left, y - top, 1, 1).data.slice(0, 3)];
}"""


class Server:
    def __init__(self, file, checkpoint):
        self._file, self._checkpoint, self.port = file, checkpoint, 0
        self.start()

    def start(self, port=None, file=None):
        self._file = file or self._file
        self._server = listen(self._file, self.port if port is None else port, self._checkpoint)
        self.port = self._server.port
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.01])
        self._thread.start()

    def stop(self):
        self._server.shutdown()
        self._thread.join()


class User:
    """Cells are `(x, y)`, y-up; a fraction points between two of them."""

    def __init__(self, page, server):
        self.page, self.server = page, server
        self.verdict, self.notice = page.locator("#verdict"), page.get_by_role("alert")
        page.goto(f"http://127.0.0.1:{server.port}/")
        expect(self.verdict).to_be_visible()

    def click(self, *names):
        for name in names:
            self.page.get_by_role("button", name=name, exact=True).click()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def type(self, label, text):
        self.field(label).fill(str(text))
        self.field(label).blur()

    def choose(self, label, option):
        self.field(label).select_option(label=option)
        self.field(label).blur()

    def select(self, name):
        self.page.locator(".list .name").get_by_text(name, exact=True).click()

    def names(self):
        return self.page.locator(".list .name")

    def targets(self):
        return self.page.locator(".list button:has(.tag) .name")

    def new_tab(self):
        return User(self.page.context.new_page(), self.server)

    def reload(self):
        self.page.reload()
        expect(self.verdict).to_be_visible()

    def sees(self, cell):
        (x, y), box = self.screen_point(cell), self.page.locator("#board").bounding_box()
        return 0 < x - box["x"] < box["width"] and 0 < y - box["y"] < box["height"]

    def screen_point(self, cell):
        return self.page.evaluate(SCREEN_POINT, list(cell))

    def drag(self, *cells, button="left"):
        first, *rest = map(self.screen_point, cells)
        self.page.mouse.move(*first)
        self.page.mouse.down(button=button)
        for point in rest:
            self.page.mouse.move(*point)
        self.page.mouse.up(button=button)

    def color_at(self, cell):
        self.page.mouse.move(0, 0)
        return self.page.evaluate(_COLOR, self.screen_point(cell))

    def start_from(self, name):
        self.click("New")
        self.page.get_by_role("dialog").get_by_text(name, exact=True).click()
        expect(self.notice).to_contain_text("Opened")
        self.dismiss()

    def dismiss(self):
        # A click would wait in vain for a notice that has just timed out.
        self.field("Dismiss").evaluate_all("buttons => buttons.forEach((button) => button.click())")

    def import_file(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.click("Import")
        chooser.value.set_files(path)
        expect(self.notice).to_contain_text(Path(path).name)

    def export_file(self):
        with self.page.expect_download() as download:
            self.click("Export")
        return Path(download.value.path())

    def export(self):
        return json.loads(self.export_file().read_text())
