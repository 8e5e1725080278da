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

_PATIENCE_S = 40
_MOST_CHILDREN = 1000  # A spreadsheet has billions. Its cells are asked for by row and column.
_SCREEN = Atspi.CoordType.SCREEN


class Missing(Exception):
    """What a script expects is not so."""


def eventually(attempt: Callable[[], T], patience_s: float = _PATIENCE_S) -> T:
    deadline = time.monotonic() + patience_s
    while True:
        while GLib.MainContext.default().iteration(False):  # The events that keep the tree's cache true.
            pass
        try:
            return attempt()
        except (Missing, GLib.Error):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.3)


def has_state(node: Node, state: str) -> bool:
    return bool(node.get_state_set().contains(getattr(Atspi.StateType, state.upper())))


def text_of(node: Node) -> str:
    return str(Atspi.Text.get_text(node, 0, -1)) if node.get_text_iface() else ""


def _corners(rect: Any) -> Box:
    return rect.x, rect.y, rect.x + rect.width, rect.y + rect.height


def _box_of(node: Node) -> Box:
    return _corners(Atspi.Component.get_extents(node, _SCREEN))


def showing(parent: Node, depth: int = 0) -> Iterator[tuple[int, Node]]:
    with suppress(GLib.Error):
        count = parent.get_child_count()
        for child in map(parent.get_child_at_index, range(count if count <= _MOST_CHILDREN else 0)):
            if child and (child.get_role_name() == "application" or has_state(child, "showing")):
                yield depth, child
                yield from showing(child, depth + 1)


def outline() -> str:
    """For whoever writes a script."""
    lines = []
    for depth, node in showing(Atspi.get_desktop(0)):
        with suppress(GLib.Error):
            name, tip, text = node.get_name(), node.get_description(), text_of(node)
            if name or tip or text or node.get_role_name() not in ("filler", "panel", "separator", "section"):
                said = {"name": name, "tip": tip, "text": text if text != name else ""}
                facts = " ".join(f"{key}={value[:60]!r}" for key, value in said.items() if value)
                box = _box_of(node) if node.get_component_iface() else ""
                lines.append(f"{' ' * depth}{node.get_role_name()} {facts} {box}")
    return "\n".join(lines)


@dataclass(frozen=True)
class Element:
    """Looked up anew each time it is used, and waited for."""

    label: str
    find: Callable[[], Node]
    measure: Callable[[Node], Box] = _box_of

    def box(self) -> Box:
        return eventually(lambda: self.measure(self.find()))

    def text(self) -> str:
        return eventually(lambda: text_of(node := self.find()) or str(node.get_name()))

    def value(self) -> float:
        return float(eventually(lambda: Atspi.Value.get_current_value(self.find())))

    def has(self, state: str) -> bool:
        return eventually(lambda: has_state(self.find(), state))

    def exists(self) -> bool:
        try:
            return bool(eventually(self.find, 0))
        except Missing:
            return False

    def parent(self) -> "Element":
        return Element(f"parent of {self.label}", lambda: self.find().get_parent())

    def cell(self, row: int, column: int) -> "Element":
        """Of a table, counted from 0."""
        return Element(
            f"{self.label}[{row}, {column}]", lambda: Atspi.Table.get_accessible_at(self.find(), row, column)
        )

    def words(self, words: str) -> "Element":
        """Where they stand in this element's text, on one line."""

        def measure(node: Node) -> Box:
            if (text := text_of(node)).count(words) != 1:
                raise Missing(f"{words!r} is not once in {self.label}")
            start = text.index(words)
            return _corners(Atspi.Text.get_range_extents(node, start, start + len(words), _SCREEN))

        return Element(f"{words!r} in {self.label}", self.find, measure)


def _fits(wanted: Name, read: Callable[[], str | None]) -> bool:
    if wanted is None:
        return True
    found = (read() or "").strip()
    return found == wanted if isinstance(wanted, str) else bool(wanted.search(found))


def ui(
    role: Name,
    name: Name = None,
    *,
    tip: Name = None,
    text: Name = None,
    within: Element | None = None,
    nth: int | None = None,
) -> Element:
    """The one element on the screen that fits. Where several do, `nth` has to say which."""
    given = (role, name, tip, text, nth)
    label = " ".join(repr(part) for part in given if part is not None)

    def fits(node: Node) -> bool:
        readers = (node.get_role_name, node.get_name, node.get_description, lambda: text_of(node))
        return all(map(_fits, (role, name, tip, text), readers))

    def find() -> Node:
        found = [node for _, node in showing(within.find() if within else Atspi.get_desktop(0)) if fits(node)]
        if not (len(found) == 1 if nth is None else -len(found) <= nth < len(found)):
            raise Missing(f"{len(found)} elements fit {label}")
        return found[nth or 0]

    return Element(label, find)
