"""Fixtures for the tests that open a page."""

import functools
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from unittest import mock

import pytest
from playwright.sync_api import sync_playwright

from profiler.core import paths
from profiler.openclaw.gateway import provision

_FLAGS = ("--host-resolver-rules=MAP * ~NOTFOUND", "--disable-gpu", "--disable-software-rasterizer")
_running = ExitStack()
# These are read before a test is given a home of its own.
_REAL_PLACES = {"CLAWPROF_CACHE": str(paths.get_cache_dir()), "HOME": os.path.expanduser("~")}
_RUN_AXE = """async () => {
    // axe cannot judge text on a gradient, so each is replaced by its lightest colour.
    document.querySelectorAll('.hero').forEach(part => part.style.background = '#7c2a22');
    document.querySelectorAll('.grade').forEach(part => part.style.background = getComputedStyle(part).backgroundColor);
    document.querySelectorAll('.item').forEach(part => part.style.contentVisibility = 'visible');
    const found = await axe.run({runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'], resultTypes: ['violations']});
    return found.violations.flatMap(rule => rule.nodes.map(node => `${rule.id} ${node.html} ${node.any[0]?.message}`));
}"""


@functools.cache
def _read_axe():
    # Fetching Node needs an event loop, and Playwright holds this thread's.
    with mock.patch.dict(os.environ, _REAL_PLACES), ThreadPoolExecutor() as pool:
        node = pool.submit(provision.find_or_install_node, print).result()
        modules = provision.install_from_npm("axe-4.11.0", node, print, "axe-core@4.11.0")
    return (modules / "axe-core" / "axe.min.js").read_text(encoding="utf-8")


def find_violations(page):
    """What axe holds against the open page, at WCAG 2.1 level AA."""
    page.evaluate(_read_axe())
    return page.evaluate(_RUN_AXE)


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
