"""Find elements, and their boxes on the screen, in the accessibility tree."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import gi

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi, GLib  # noqa: E402

Node = Any
Box = tuple[int, int, int, int]
Name = str | re.Pattern[str] | None
T = TypeVar("T")

_TIMEOUT_S = 40
_MAX_CHILDREN = 1000  # A spreadsheet has billions of children, so its cells are looked up by row and column.
_SCREEN = Atspi.CoordType.SCREEN


class UnexpectedState(Exception):
    """The screen is not in the state that a script expects."""


def retry(attempt: Callable[[], T], timeout_s: float = _TIMEOUT_S) -> T:
    deadline = time.monotonic() + timeout_s
    while True:
        while GLib.MainContext.default().iteration(False):  # Handling events keeps the tree's cache up to date.
            pass
        try:
            return attempt()
        except (UnexpectedState, GLib.Error):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.3)


def has_state(node: Node, state: str) -> bool:
    return bool(node.get_state_set().contains(getattr(Atspi.StateType, state.upper())))


def read_text(node: Node) -> str:
    return str(Atspi.Text.get_text(node, 0, -1)) if node.get_text_iface() else ""


def _to_box(rect: Any) -> Box:
    return rect.x, rect.y, rect.x + rect.width, rect.y + rect.height


def _measure_box(node: Node) -> Box:
    return _to_box(Atspi.Component.get_extents(node, _SCREEN))


def walk_visible(parent: Node, depth: int = 0) -> Iterator[tuple[int, Node]]:
    with suppress(GLib.Error):
        count = parent.get_child_count()
        for child in map(parent.get_child_at_index, range(count if count <= _MAX_CHILDREN else 0)):
            if child and (child.get_role_name() == "application" or has_state(child, "showing")):
                yield depth, child
                yield from walk_visible(child, depth + 1)


def format_outline() -> str:
    """Format the visible tree as indented text, to help a script's author."""
    lines = []
    for depth, node in walk_visible(Atspi.get_desktop(0)):
        with suppress(GLib.Error):
            name, tip, text = node.get_name(), node.get_description(), read_text(node)
            if name or tip or text or node.get_role_name() not in ("filler", "panel", "separator", "section"):
                fields = {"name": name, "tip": tip, "text": text if text != name else ""}
                facts = " ".join(f"{key}={value[:60]!r}" for key, value in fields.items() if value)
                box = _measure_box(node) if node.get_component_iface() else ""
                lines.append(f"{' ' * depth}{node.get_role_name()} {facts} {box}")
    return "\n".join(lines)


@dataclass(frozen=True)
class Element:
    """An element is looked up again on each use, which waits until it appears."""

    label: str
    find: Callable[[], Node]
    measure: Callable[[Node], Box] = _measure_box

    def wait_for_box(self) -> Box:
        return retry(lambda: self.measure(self.find()))

    def read_text(self) -> str:
        return retry(lambda: read_text(node := self.find()) or str(node.get_name()))

    def read_value(self) -> float:
        return float(retry(lambda: Atspi.Value.get_current_value(self.find())))

    def has_state(self, state: str) -> bool:
        return retry(lambda: has_state(self.find(), state))

    def exists(self) -> bool:
        try:
            return bool(retry(self.find, 0))
        except UnexpectedState:
            return False

    def locate_parent(self) -> "Element":
        return Element(f"parent of {self.label}", lambda: self.find().get_parent())

    def locate_cell(self, row: int, column: int) -> "Element":
        """Locate a cell of this table. Rows and columns count from 0."""
        return Element(
            f"{self.label}[{row}, {column}]", lambda: Atspi.Table.get_accessible_at(self.find(), row, column)
        )

    def locate_words(self, words: str) -> "Element":
        """Locate `words` in this element's text. They must be on one line."""

        def measure(node: Node) -> Box:
            if (text := read_text(node)).count(words) != 1:
                raise UnexpectedState(f"{words!r} is not once in {self.label}")
            start = text.index(words)
            return _to_box(Atspi.Text.get_range_extents(node, start, start + len(words), _SCREEN))

        return Element(f"{words!r} in {self.label}", self.find, measure)


def _matches(wanted: Name, read: Callable[[], str | None]) -> bool:
    if wanted is None:
        return True
    found = (read() or "").strip()
    return found == wanted if isinstance(wanted, str) else bool(wanted.search(found))


def locate(
    role: Name,
    name: Name = None,
    *,
    tip: Name = None,
    text: Name = None,
    within: Element | None = None,
    nth: int | None = None,
) -> Element:
    """Locate the one visible element that matches. If several match, `nth` must say which."""
    given = (role, name, tip, text, nth)
    label = " ".join(repr(part) for part in given if part is not None)

    def matches(node: Node) -> bool:
        readers = (node.get_role_name, node.get_name, node.get_description, lambda: read_text(node))
        return all(map(_matches, (role, name, tip, text), readers))

    def find() -> Node:
        found = [node for _, node in walk_visible(within.find() if within else Atspi.get_desktop(0)) if matches(node)]
        if not (len(found) == 1 if nth is None else -len(found) <= nth < len(found)):
            raise UnexpectedState(f"{len(found)} elements fit {label}")
        return found[nth or 0]

    return Element(label, find)
