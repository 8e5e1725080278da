"""Defines how each of the eleven actions is performed and recorded."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .tree import Box, Element

_X_KEYS = {
    "enter": "Return",
    "esc": "Escape",
    "tab": "Tab",
    "backspace": "BackSpace",
    "pageup": "Prior",
    "pagedown": "Next",
    "win": "super",
    **{name: name.title() for name in ("delete", "insert", "home", "end", "up", "down", "left", "right")},
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
    **{"+": "plus", "-": "minus", "=": "equal", "*": "asterisk", "/": "slash", ".": "period", ",": "comma"},
}


@dataclass(frozen=True)
class Action:
    record: dict[str, Any]
    perform: Callable[[], object] = lambda: None
    places: dict[str, Element] = field(default_factory=dict)


def xdotool(*arguments: object) -> None:
    subprocess.run(["xdotool", *map(str, arguments)], check=True)


def _move_pointer(box: Box) -> None:
    xdotool("mousemove", (box[0] + box[2]) // 2, (box[1] + box[3]) // 2, "sleep", 0.15)


def _format_keys(*keys: str) -> str:
    return "+".join(_X_KEYS.get(key, key) for key in keys)


def click(element: Element, clicks: int = 1) -> Action:
    def perform() -> None:
        _move_pointer(element.wait_for_box())
        xdotool("click", "--repeat", clicks, "--delay", 60, 1)

    return Action({"action_type": "click", "clicks": clicks}, perform, {"boxes": element})


def drag(source: Element, target: Element) -> Action:
    def perform() -> None:
        start, end = source.wait_for_box(), target.wait_for_box()
        _move_pointer(start)
        xdotool("mousedown", 1)
        for tenth in range(1, 11):  # A toolkit recognises a drag only if the pointer moves in between.
            left, top, right, bottom = (a + (b - a) * tenth // 10 for a, b in zip(start, end, strict=True))
            _move_pointer((left, top, right, bottom))
        xdotool("mouseup", 1)

    return Action({"action_type": "drag"}, perform, {"boxes": source, "to": target})


def type_text(text: str) -> Action:
    # Each Chinese character changes the keyboard's map, and a busy application needs time to notice.
    delay = 40 if text.isascii() else 400
    return Action({"action_type": "type", "text": text}, lambda: xdotool("type", "--delay", delay, "--", text))


def press(key: str) -> Action:
    return Action({"action_type": "press", "keys": [key]}, lambda: xdotool("key", _format_keys(key)))


def key_down(key: str) -> Action:
    return Action({"action_type": "keyDown", "keys": [key]}, lambda: xdotool("keydown", _format_keys(key)))


def key_up(key: str) -> Action:
    return Action({"action_type": "keyUp", "keys": [key]}, lambda: xdotool("keyup", _format_keys(key)))


def hotkey(*keys: str) -> Action:
    return Action({"action_type": "hotkey", "keys": list(keys)}, lambda: xdotool("key", _format_keys(*keys)))


def scroll(amount: int, over: Element) -> Action:
    """Scroll up if `amount` is positive, else down. The suite's scroll has no position, so `over` is not recorded."""

    def perform() -> None:
        _move_pointer(over.wait_for_box())
        xdotool("click", "--repeat", abs(amount), "--delay", 60, 4 if amount > 0 else 5)

    return Action({"action_type": "scroll", "amount": amount}, perform)


def wait(meanwhile: Callable[[], object] = lambda: time.sleep(1)) -> Action:
    return Action({"action_type": "wait"}, meanwhile)


COMPLETE = Action({"action_type": "complete"})
FAIL = Action({"action_type": "fail"})
