"""Find actions written as JSON or as calls. Calls are parsed into a syntax tree, and nothing is evaluated."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyjson5

from ....core.json_access import Json, get_dict, get_string
from ...run_format import Action, Point
from . import action_names

_MOST_TRIES, _MOST_DEPTH = 200, 12
_PIECE = re.compile(r"""\"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|[][(){}]""", re.DOTALL)
_OPENING = re.compile(r"""\{(?=\s*(?:["'“]|\w+\s*:))|\[(?=\s*\{)""")
_BRACELESS = re.compile(r"""\s*["']\w+["']\s*:""")
_LOOSE_KEYS = re.compile(r"""(?<=:)\s*('[^']{1,20}'(?:\s*,\s*'[^']{1,20}')+)(?=\s*})""")
_CALL = re.compile(r"(?:^|[;:：])[ \t`]*((?:\w{1,20}\.)?(\w{1,30}))\(", re.MULTILINE)
_LOOSE = re.compile(
    r"""\s*(\w+)\s*=\s*(['"])(.*?)\2\s*(?:,(?=\s*\w+\s*=)|(\))(?=[ \t`]*$))""", re.DOTALL | re.MULTILINE
)
_TAGGED = re.compile(r"""(?<!['"])<(?:point|box|bbox|\|box_start\|)>([^<]{0,200})<(?:/point|/box|/bbox|\|box_end\|)>""")
# This matches comments, fences, tags, and statements of a script that are no action.
_NOT_PROSE = re.compile(r"(?m)#.*|```\w*|</?\w+>|^[ \t]*(?:import |[\w.]+\(|\w+ = ).*")
# These two take a distance, and not a place.
_RELATIVE = ("pyautogui.drag", "pyautogui.move")
_ESCAPES = {"n": "\n", "t": "\t"}
_TOOLS = {"computer", "computer_use", "computer_call", "mobile_use", "tool_use", "function", "function_call"}
# These are pyautogui's arguments, in their order.
_POSITIONAL = {
    "click": ("x", "y", "clicks", "interval", "button"),
    "scroll": ("clicks", "x", "y"),
    "type": ("text",),
    "complete": ("status",),
    "press": ("keys", "presses"),
    **dict.fromkeys(("keyDown", "keyUp"), ("keys",)),
}


def _find_closing_bracket(text: str, start: int) -> int | None:
    """Return where the bracket at `start` has been closed."""
    depth = 0
    for piece in _PIECE.finditer(text, start):
        depth += (piece[0] in "([{") - (piece[0] in ")]}")
        if not 0 < depth <= _MOST_DEPTH:
            return None if depth else piece.end()
    return None


def _parse_tree(source: str) -> ast.expr | None:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(source, mode="eval").body
    return None


def _literal(node: ast.expr | None) -> Any:
    with suppress(ValueError, TypeError, RecursionError):
        value = ast.literal_eval(node) if node else None
        return json.loads(json.dumps(value))  # This refuses what JSON could not have said.
    return None


def _decode(text: str) -> Any:
    """Decode JSON, or what a model takes for it."""
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    for spelling in (text, _LOOSE_KEYS.sub(r"[\1]", text.translate(str.maketrans("，：“”", ',:""')))):
        with suppress(ValueError, pyjson5.Json5Exception):
            return pyjson5.decode(spelling, maxdepth=_MOST_DEPTH)
        if value := _literal(_parse_tree(spelling)):
            return value
    return None


def _find_objects(text: str) -> Iterator[tuple[int, int, Any]]:
    position = 0
    for _ in range(_MOST_TRIES):
        if not (opening := _OPENING.search(text, position)):
            return
        end = _find_closing_bracket(text, opening.start())
        if end and (value := _decode(text[opening.start() : end])):
            yield opening.start(), end, value
            position = end
        else:
            position = opening.end()


def _read_object(value: Any, y_first: bool | None, name: str = "", depth: int = 0) -> list[Action]:
    """An object names its action, or holds an object that does. One with only a place is a click there."""
    if depth > _MOST_DEPTH:
        return []
    if isinstance(value, str):
        value = _decode(value) or value
    if isinstance(value, list) and value and all(isinstance(part, dict) for part in value):
        return [found for part in value for found in _read_object(part, y_first, name, depth + 1)]
    given: Json = value if isinstance(value, dict) else {"coordinate": value}
    names = (get_string(given, key) for key in ("action_type", "action", "name", "type"))
    named = [each for each in names if each and each not in _TOOLS]
    called = named[:1] if "arguments" in given and "action" not in get_dict(given, "arguments") else []
    name = next((each for each in (*named, name) if action_names.get_kind(each)), None) or next(iter(called), name)
    wrappers = ("arguments", "input", "args", "parameters", "function", "function_call", "functionCall")
    inner = [given[key] for key in wrappers if key in given]
    inner += [given[key] for key in ("actions", "action") if isinstance(given.get(key), dict | list)]
    if inner:
        return _read_object(inner[0], y_first, name, depth + 1)
    if (
        name := name
        if action_names.get_kind(name)
        else get_string(given, "action_type") or get_string(given, "action") or name
    ):
        return [action_names.build_action(name, given, y_first)]
    return [action_names.build_action("click", given, y_first)] if action_names.find_point(given, y_first) else []


def _json_actions(text: str, y_first: bool | None) -> Iterator[tuple[int, int, list[Action]]]:
    if _BRACELESS.match(text):  # These are an object's members, without its braces.
        yield 0, len(text), _read_object(_decode("{" + text + "}"), y_first)
    for start, end, value in _find_objects(text):
        yield start, end, _read_object(value, y_first)


def _arguments(source: str, kind: str) -> Json | None:
    if not isinstance(call := _parse_tree(f"f{source}"), ast.Call):
        return None
    values = [_literal(node) for node in call.args]
    given = dict(zip(_POSITIONAL.get(kind, ("x", "y")), values, strict=False))
    if kind == "hotkey" and values:
        given = {"keys": values[0] if len(values) == 1 else values}
    return given | {word.arg: _literal(word.value) for word in call.keywords if word.arg}


def _loose_arguments(text: str, position: int) -> tuple[Json | None, int | None]:
    """UI-TARS and GLM leave quotes and line breaks in a text as they are."""
    given = {}
    while argument := _LOOSE.match(text, position):
        given[argument[1]] = re.sub(r"\\(.)", lambda sign: _ESCAPES.get(sign[1], sign[1]), argument[3])
        position = argument.end()
        if argument[4]:
            return given, position
    return None, None


def _call_actions(text: str) -> Iterator[tuple[int, int, list[Action]]]:
    position = 0
    for _ in range(_MOST_TRIES):
        if not (call := _CALL.search(text, position)):
            return
        bracket = position = call.end() - 1
        if not (kind := action_names.get_kind(call[2]) or ("other" if call[1].startswith("pyautogui.") else None)):
            continue
        end = _find_closing_bracket(text, bracket)
        given = _arguments(text[bracket:end], kind) if end else None
        if given is None:
            given, end = _loose_arguments(text, bracket + 1)
        if given is not None and end:
            position = end
            yield (
                call.start(1),
                end,
                [action_names.build_action(call[1] if call[1] in _RELATIVE else call[2], given, False)],
            )


def _tags(text: str) -> list[tuple[int, int, list[Action]]]:
    """Read only the last tag: several are not several clicks."""
    found = [(tag, point) for tag in _TAGGED.finditer(text) if (point := action_names.to_point(tag[1]))]
    return [(tag.start(), tag.end(), [Action(action_type="click", points=[point])]) for tag, point in found[-1:]]


def find_tagged(text: str) -> Point | None:
    return next((click.points[0] for _, _, (click,) in _tags(text)), None)


def find_actions(text: str, y_first: bool | None) -> list[Action]:
    """Return the actions that stand together at the end. What prose parts from them was a draft."""
    spans = sorted([*_json_actions(text, y_first), *_call_actions(text), *_tags(text)], key=lambda span: span[0])
    found: list[Action] = []
    reached = 0
    for start, end, each in spans:
        if each and start >= reached:  # This skips what another action has in its text.
            between = _NOT_PROSE.sub("", text[reached:start])
            found, reached = ([] if re.search(r"\w", between) else found) + each, end
    # A script's pauses are not its action.
    return action_names.merge_actions([each for each in found if each.action_type != "wait"] or found[:1])
