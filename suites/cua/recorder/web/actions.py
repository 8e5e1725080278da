"""Defines how each action on a generated page is performed and recorded."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .browser import Window


@dataclass(frozen=True)
class Action:
    record: dict[str, Any]
    perform: Callable[[Window], None]
    places: dict[str, str] = field(default_factory=dict)  # The key of the element for each list of boxes.


def click(key: str) -> Action:
    return Action({"action_type": "click"}, lambda window: window.click(key), {"boxes": key})


def drag(source: str, target: str) -> Action:
    return Action({"action_type": "drag"}, lambda window: window.drag(source, target), {"boxes": source, "to": target})


def type_text(text: str) -> Action:
    return Action({"action_type": "type", "text": text}, lambda window: window.type_text(text))


def enter_line(value: object) -> Action:
    """Type the value and Enter, which moves the cursor to the next field."""
    return type_text(f"{value}\n")


COMPLETE = Action({"action_type": "complete"}, lambda _: None)
