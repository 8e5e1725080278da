"""Fixtures for the tests that open a page."""

import functools
import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

_FLAGS = ("--host-resolver-rules=MAP * ~NOTFOUND", "--disable-gpu", "--disable-software-rasterizer")
_running = ExitStack()


@functools.cache
def _tab():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    _running.callback(_tab.cache_clear)
    return _running.enter_context(sync_playwright()).chromium.launch(executable_path=path, args=_FLAGS).new_page()


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    """While Playwright runs, it holds the thread's event loop, and `asyncio.run` fails."""
    if nextitem is None or "tab" not in nextitem.fixturenames:
        _running.close()


@pytest.fixture
def tab():
    """Tests in a row share it, since a new one costs ten times what a page does."""
    return _tab()


@pytest.fixture
def open_page(tab):
    """Opens a page in place of the last. Each owes this: no request, no error, and nothing wider than the window."""
    requests, errors = [], []
    listeners = {
        "request": lambda request: requests.append(request.url),
        "console": lambda message: errors.append(message.text),
        "pageerror": lambda error: errors.append(error),
    }

    def visit(path, width=360, scheme="light"):
        requests.clear()
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(color_scheme=scheme)
        tab.goto(path.as_uri())
        assert (requests, errors) == ([path.as_uri()], [])
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
