"""One name for each key, whether a reply takes its names from pyautogui, X11, a browser or Chinese."""

import re
import unicodedata
from collections.abc import Iterable

_MODIFIERS = {"ctrl", "shift", "alt", "win"}
_SPELLINGS = {
    "ctrl": "control ctl ctrlleft ctrlright controlleft controlright controll controlr",
    "shift": "shiftleft shiftright shiftl shiftr",
    "alt": "option altleft altright altl altr",
    "win": "windows super meta cmd command winleft winright superl metaleft ⌘",
    "enter": "return kpenter 回车",
    "esc": "escape",
    "delete": "del",
    "insert": "ins",
    "backspace": "退格",
    "space": "spacebar 空格",
    "pageup": "pgup prior",
    "pagedown": "pgdn pgdown next",
    "up": "arrowup uparrow ↑",
    "down": "arrowdown downarrow ↓",
    "left": "arrowleft leftarrow ←",
    "right": "arrowright rightarrow →",
    "+": "plus add",
    "-": "minus subtract",
    "=": "equal equals",
    "*": "asterisk multiply",
    "/": "slash divide",
    ".": "period",
    ",": "comma",
}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_TYPED = {" ": "space", "\n": "enter", "\t": "tab"}
# This matches a quoted name, a name of two words, a word, or a sign that separates nothing.
_KEY = re.compile(
    r"""'([^']+)'|"([^"]+)"|((?:page|arrow) (?:up|down|left|right)|(?:up|down|left|right) arrow|caps lock)"""
    r"""|([^\s+,'"\[\]()]+)|(?<=\+)\s*([+,\[\]()])\s*$"""
)


def normalise(key: str) -> str:
    key = _TYPED.get(key) or unicodedata.normalize("NFKC", key).strip().lower()
    key = re.sub(r"[\s_-]|键$", "", key) if len(key) > 1 else key
    return _NAMES.get(key, key)


def split(written: str) -> tuple[str, ...]:
    """ctrl+s, ctrl s, Ctrl-S and 'ctrl', 's' are the same two keys."""
    if len(written) == 1:
        return (normalise(written),)
    text = unicodedata.normalize("NFKC", written).lower().translate(str.maketrans("‘’“”", "''\"\""))
    text = re.sub(r"\b(ctrl|control|shift|alt|cmd)-(?=.)", r"\1+", text)
    return tuple(normalise(found[found.lastindex or 0]) for found in _KEY.finditer(text))


def sort_modifiers(keys: Iterable[str]) -> list[str]:
    """Modifiers that lead may come in any order. All else keeps its place."""
    names = [normalise(key) for key in keys]
    leading = next((place for place, name in enumerate(names) if name not in _MODIFIERS), len(names))
    return sorted(names[:leading]) + names[leading:]
