import os
import shutil

import pytest
from designer_user import Server, User
from playwright.sync_api import expect, sync_playwright

from voxgym.designer.opened_file import OpenedFile

PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def tool():
    """Finds the first of some programs. Without one the test is skipped, or in CI fails."""

    def find(*names):
        path = next(filter(None, map(shutil.which, names)), None)
        if path is None:
            (pytest.fail if os.environ.get("VOXGYM_REQUIRE_TOOLS") else pytest.skip)(f"found no {names[0]}")
        return path

    return find


# Playwright keeps an event loop running, which must not outlive these tests' modules.
@pytest.fixture(scope="module")
def browser(tool):
    chromium = tool("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def design(browser, tmp_path, monkeypatch):
    """Starts a server in an empty folder and opens its page. A script error fails the test."""
    monkeypatch.chdir(tmp_path)
    context = browser.new_context(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE_MS)
    servers, errors = [], []
    context.on("weberror", lambda error: errors.append(error.error.stack))

    def start(file=None, checkpoint=None):
        servers.append(Server(file and OpenedFile(file), checkpoint))
        return User(context.new_page(), servers[-1])

    yield start
    context.close()
    for server in servers:
        server.stop()
    assert not errors
