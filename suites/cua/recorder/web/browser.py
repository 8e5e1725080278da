"""Shows a generated page in headless Chromium, and works it with the mouse and the keyboard."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright import sync_api

from .page import Page

Box = tuple[int, int, int, int]

_SMALLEST_TARGET_PX = 14
# With these, a letter has the same pixels wherever it stands, which makes the images much smaller.
_FLAGS = ["--disable-lcd-text", "--disable-font-subpixel-positioning", "--font-render-hinting=full", "--disable-gpu"]
_TIMEOUT_MS = 120_000


class UnexpectedState(Exception):
    """The page is not in the state that a script expects."""


@contextmanager
def open_tab() -> Iterator[sync_api.Page]:
    with sync_api.sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS).new_page(offline=True)
        tab.set_default_timeout(_TIMEOUT_MS)
        tab.set_content('<!doctype html><html lang="zh-CN"><body>')
        tab.add_script_tag(path=Path(__file__).with_name("browser.js"))
        yield tab


class Window:
    def __init__(self, tab: sync_api.Page, page: Page) -> None:
        self._tab, self._page = tab, page
        tab.set_viewport_size({"width": page.size[0], "height": page.size[1]})
        self.refresh()

    def refresh(self) -> None:
        """Pass the browser's events to the page, and draw it again."""
        for role, key, value in self._tab.evaluate("events.splice(0)"):
            self._page.handle(role, key, value)
        if clipped := self._tab.evaluate("shown => show(shown)", [self._page.render(), self._page.focus]):
            raise UnexpectedState(f"These do not fit: {clipped[:5]}")

    def measure(self, key: str) -> Box:
        if not (box := self._tab.evaluate("key => measure(key)", key)):
            raise UnexpectedState(f"{key} is missing, repeated, covered or off the screen")
        left, top, right, bottom = box
        if min(right - left, bottom - top) < _SMALLEST_TARGET_PX:
            raise UnexpectedState(f"{key} is too small: {box}")
        return left, top, right, bottom

    def capture(self) -> Image.Image:
        return Image.open(io.BytesIO(self._tab.screenshot())).convert("RGB")

    def drag(self, source: str, target: str) -> None:
        for key, act in ((source, self._tab.mouse.down), (target, self._tab.mouse.up)):
            left, top, right, bottom = self.measure(key)
            self._tab.mouse.move((left + right) / 2, (top + bottom) / 2)
            act()
        self.refresh()

    def click(self, key: str) -> None:
        self.drag(key, key)

    def type_text(self, text: str) -> None:
        self._tab.keyboard.insert_text(text.removesuffix("\n"))
        if text.endswith("\n"):
            self._tab.keyboard.press("Enter")
        self.refresh()
