"""From an action's name and arguments, in any dialect, to an action of ours."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ....core.json_access import Json
from ...run_format import Action, Point
from . import key_names

_NUMBER = re.compile(r"(?<![\w.])-?(?:\d{1,12}(?:\.\d{1,20})?|\.\d{1,20})(?!\d)", re.ASCII)
_KINDS = {
    "click": "click leftclick leftsingle clickat tap doubleclick leftdouble leftdoubleclick tripleclick rightclick "
    "rightsingle middleclick",
    "moveTo": "moveto move mousemove hover hoverat",
    "drag": "drag dragto leftdrag leftclickdrag draganddrop",
    "type": "type write typewrite typetext typetextat inputtext",
    "press": "press presskey",
    "hotkey": "hotkey key keypress keycombination",
    "keyDown": "keydown",
    "keyUp": "keyup",
    "scroll": "scroll vscroll hscroll scrollat scrolldocument",
    "wait": "wait wait5seconds sleep",
    "complete": "complete done finish finished terminate answer",
    "fail": "fail calluser",
    "mouseDown": "mousedown leftmousedown",
    "mouseUp": "mouseup leftmouseup",
    "other": "screenshot cursorposition zoom holdkey goback goforward navigate openwebbrowser moverel dragrel",
}
_KIND_OF = {name: kind for kind, names in _KINDS.items() for name in names.split()}
_STARTS = ("start_coordinate", "start_box", "start_point", "action_position", "coordinate", "coordinates", "position")
_PLACES = (*_STARTS, "point", "point_2d", "bbox_2d", "bbox", "box", "box_2d")
_ENDS = ("coordinate2", "end_box", "end_point", "end_coordinate")
_CLICKS = {"double": 2, "双": 2, "两": 2, "triple": 3, "三": 3}
_BUTTONS = {"right": "right|secondary|右", "middle": "middle|wheel|中"}
_CLICK_STYLE = re.compile(
    r"(?:clicks?|times|left|right|middle|single|double|triple|鼠标|[左右中]键|[点单双两三击次:：=]|\d){1,8}"
)
# Each direction has a sign, and may be sideways.
_DIRECTIONS = {"up|上": (1, False), "down|下": (-1, False), "right|右": (1, True), "left|左": (-1, True)}


def _squeeze(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


def get_kind(name: str) -> str | None:
    return _KIND_OF.get(_squeeze(name))


def find_numbers(value: Any) -> list[float]:
    if isinstance(value, str):
        return [float(found) for found in _NUMBER.findall(unicodedata.normalize("NFKC", value).replace("−", "-"))]
    if isinstance(value, dict):
        return find_numbers([value.get("x"), value.get("y")])
    if isinstance(value, list | tuple):
        return [number for part in value for number in find_numbers(part)]
    usable = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e12
    return [float(value)] if usable and math.isfinite(value) else []


def to_point(value: Any) -> Point | None:
    """Read a pair, or the centre of a box."""
    found = find_numbers(value)
    if len(found) == 4:
        return (found[0] + found[2]) / 2, (found[1] + found[3]) / 2
    return (found[0], found[1]) if len(found) == 2 else None


def _first(given: Json, *names: str) -> Any:
    return next((given[name] for name in names if given.get(name) is not None), None)


def find_point(given: Json, y_first: bool | None) -> Point | None:
    """Gemini's lists begin with y. Without a preset they are known by their form, which no other dialect has."""
    key = next((key for key in _PLACES if key in given and to_point(given[key])), None)
    if key is None:
        return to_point(given)
    point, acts = to_point(given[key]), "action_type" in given or "action" in given
    gemini = not acts and (key == "box_2d" or "label" in given) if y_first is None else y_first
    turned = gemini and key in ("point", "box_2d") and isinstance(given[key], list)
    return (point[1], point[0]) if point and turned else point


def _ends(given: Json) -> list[Point]:
    if isinstance(path := given.get("path"), list) and path:
        found = [to_point(path[0]), to_point(path[-1])]
    elif len(both := find_numbers(given.get("action_position"))) in (4, 8):
        found = [to_point(both[: len(both) // 2]), to_point(both[len(both) // 2 :])]
    else:
        end = _first(given, *_ENDS, *(["coordinate"] if "start_coordinate" in given else []))
        found = [find_point(given, False), to_point(end or [given.get("destination_x"), given.get("destination_y")])]
    return [point for point in found if point]


def _click(name: str, given: Json, points: list[Point]) -> Action:
    """Some models write the word "clicks", or a description, where the count belongs. It is then one."""
    said = _first(given, "clicks", "action_info")
    said = said.get("clicks") if isinstance(said, dict) else said
    style = _squeeze(said) if isinstance(said, str) else str(int((find_numbers(said) or [1])[0]))
    style = style if _CLICK_STYLE.fullmatch(style) else ""
    words = f"{name} {style} {given.get('button', '')}".lower()
    counted = next((count for word, count in _CLICKS.items() if word in words), int(re.sub(r"\D", "", style) or 1))
    button = next((side for side, pattern in _BUTTONS.items() if re.search(pattern, words)), "left")
    return Action(action_type="click", points=points, clicks=counted, button=button)


def _keys(kind: str, given: Json) -> Action:
    said = _first(given, "keys", "key", "text", "action_info", "content")
    names = [
        key_names.split(str(part)) for part in (said if isinstance(said, list | tuple) else [said]) if part is not None
    ]
    pressed = [name for part in names for name in part]
    if kind == "hotkey" and len(pressed) == 1:
        kind = "press"
    elif kind == "press" and len(names) == 1 and len(pressed) > 1 and len(set(pressed)) > 1:
        kind = "hotkey"
    times = int((find_numbers(given.get("presses")) or [1])[0])
    return Action(action_type=kind, keys=(pressed * min(times, 100))[:100])


def _scroll(name: str, given: Json, points: list[Point]) -> Action:
    """Positive is up. OpenAI's `scroll_y` alone runs the other way."""
    said = _first(given, "amount", "pixels", "clicks", "action_info", "scroll_amount", "magnitude", "step")
    amount, sideways = (find_numbers(said) or [0])[0], name == "hscroll"
    direction = str(_first(given, "direction", "scroll_direction") or (said if isinstance(said, str) else "")).lower()
    if way := next((way for words, way in _DIRECTIONS.items() if re.search(words, direction)), None):
        amount, sideways = way[0] * (abs(amount) or 1), way[1]
    elif "scroll_y" in given or "scroll_x" in given:
        across, down = ((find_numbers(given.get(key)) or [0])[0] for key in ("scroll_x", "scroll_y"))
        amount, sideways = (across, True) if abs(across) > abs(down) else (-down, False)
    return Action(action_type="scroll", points=points, amount=amount, sideways=sideways)


def build_action(name: str, given: Json, y_first: bool | None = None) -> Action:
    kind, name = get_kind(name) or "other", _squeeze(name)
    points = list(filter(None, [find_point(given, y_first)]))
    said = _first(given, "text", "content", "message", "action_info")
    text = str(said) if isinstance(said, str | int | float) else ""
    if kind == "click":
        return _click(name, given, points)
    if kind in ("press", "hotkey", "keyDown", "keyUp"):
        return _keys(kind, given)
    if kind == "scroll":
        return _scroll(name, given, points)
    if kind == "drag":
        return Action(action_type=kind, points=_ends(given))
    if kind == "type":
        return Action(action_type=kind, points=points, text=f"{text}\n" if given.get("press_enter") is True else text)
    if kind == "complete" and str(given.get("status", "")).lower().startswith("fail"):
        kind = "fail"
    return Action(action_type=kind, points=points, text=name[:60] if kind == "other" else text)


def _join(before: Action, after: Action) -> Action | None:
    pair = before.action_type, after.action_type
    pointed = {"points": after.points or before.points}
    with suppress(IndexError):
        if pair in (("moveTo", "click"), ("moveTo", "scroll"), ("moveTo", "mouseDown")):
            return after.model_copy(update=pointed)
        if pair == ("moveTo", "drag"):
            return after.model_copy(update={"points": (before.points + after.points)[-2:]})
        if pair in (("mouseDown", "moveTo"), ("mouseDown", "mouseUp")):
            ends = [before.points[0], (before.points + after.points)[-1]]
            return Action(action_type="drag" if pair[1] == "mouseUp" else "mouseDown", points=ends)
    if pair == ("type", "press") and after.keys == ["enter"]:
        return before.model_copy(update={"text": before.text + "\n"})
    if pair == ("press", "press"):
        return before.model_copy(update={"keys": before.keys + after.keys})
    return None


def merge_actions(actions: Iterable[Action]) -> list[Action]:
    """Merge calls that are one action between them, such as a move and the drag that starts there."""
    found: list[Action] = []
    for each in actions:
        if found and (one := _join(found[-1], each)):
            found[-1] = one
        else:
            found.append(each)
    return found
