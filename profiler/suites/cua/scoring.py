"""The matching rules, and an item's score."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from ...core.json_access import Json
from ..run_format import Action, Answer, Attempt, Point, Row, ScorePart, Size
from .coordinates import SPACES, CoordinateConvention, convert
from .replies import key_names, parsing
from .screen_items import ExpectedAction, Item

PARTS = {"completion": 0.1, "action_type": 0.1, "action_detail": 0.8}
_UNMARKED: Json = {"actions": [], "right": False, "right_type": False, "right_in": [], "unreadable": False}
_EDGE = 1e-9  # This keeps a point on an edge from falling off it by a float's last digit.
_IGNORED = re.compile(r"""[\s"'`“”„‘’「」『』《》]|\*\*""")


def is_inside(point: Point, shape: Sequence[float]) -> bool:
    """An edge is inside."""
    x, y = point
    if len(shape) == 4:
        return shape[0] - _EDGE <= x <= shape[2] + _EDGE and shape[1] - _EDGE <= y <= shape[3] + _EDGE
    corners, within = list(zip(shape[::2], shape[1::2], strict=True)), False
    for (ax, ay), (bx, by) in zip(corners, corners[1:] + corners[:1], strict=True):
        side = (bx - ax) * (y - ay) - (by - ay) * (x - ax)
        if abs(side) <= _EDGE and is_inside(point, (min(ax, bx), min(ay, by), max(ax, bx), max(ay, by))):
            return True
        within ^= (ay > y) != (by > y) and (side > 0) == (by > ay)
    return within


def _hits(point: Point, shapes: Sequence[Sequence[float]]) -> bool:
    return any(is_inside(point, shape) for shape in shapes)


def normalise(answer: str) -> str:
    return _IGNORED.sub("", unicodedata.normalize("NFKC", answer).casefold()).rstrip(".。")


def _is_typed_right(text: str, right: ExpectedAction, *, enter_follows: bool) -> bool:
    """Enter may be left for the next step. It may come now where this step or the next has it."""
    if text.endswith("\n") and not (right.text.endswith("\n") or enter_follows):
        return False
    given, wanted = (unicodedata.normalize("NFC", each).strip() for each in (text, right.text))
    return given.casefold() == wanted.casefold() if right.any_case else given == wanted


def _matches(action: Action, right: ExpectedAction, *, enter_follows: bool) -> bool:
    kind, points = right.action_type, action.points
    if action.action_type != kind:
        return False
    if kind in ("click", "moveTo"):
        same = (action.clicks, action.button) == (right.clicks, right.button)
        return same and bool(points) and _hits(points[0], right.boxes)
    if kind == "drag":
        return len(points) == 2 and _hits(points[0], right.boxes) and _hits(points[1], right.to)
    if kind == "scroll":
        placed = not (points and right.boxes) or _hits(points[0], right.boxes)
        return placed and action.sideways == right.sideways and action.amount * right.amount > 0
    if kind == "type":
        return _is_typed_right(action.text, right, enter_follows=enter_follows)
    if kind == "hotkey":
        return key_names.sort_modifiers(action.keys) == key_names.sort_modifiers(right.keys)
    return action.keys == [key_names.normalise(key) for key in right.keys]


def _is_right(item: Item, number: int, actions: list[Action]) -> bool:
    if item.kind == "grounding":
        point = actions[0].points[0]
        return max(point) < 0 if item.absent else _hits(point, item.boxes)
    following = [right for step in item.steps[number + 1 : number + 2] for right in step.actions]
    enter = any(r.action_type == "press" and list(map(key_names.normalise, r.keys)) == ["enter"] for r in following)
    return any(
        len(actions) == len(whole := [right, *right.then])
        and all(_matches(*pair, enter_follows=enter) for pair in zip(actions, whole, strict=True))
        for right in item.steps[number].actions
    )


def _read(item: Item, answer: Answer, y_first: bool | None) -> list[Action]:
    if item.kind == "agent":
        return parsing.parse_actions(answer.reply, y_first, cut=answer.cut)[:20]
    point = parsing.parse_point(answer.reply, y_first, cut=answer.cut)
    return [Action(action_type="click", points=[point])] if point else []


def _score_parts(item: Item, number: int, answer: Answer, convention: CoordinateConvention) -> Json:
    if item.kind == "information":
        said = parsing.parse_answers(answer.reply)
        right = bool(set(map(normalise, said)) & set(map(normalise, item.answers)) - {""})
        return {"right": right, "unreadable": not said}
    if not (written := _read(item, answer, convention.y_first)):
        return {"unreadable": True}
    size = item.screens[number].size or (1, 1)
    readings: dict[Size, tuple[bool, list[Action]]] = {}

    def reading(frame: Size) -> tuple[bool, list[Action]]:
        if frame not in readings:
            placed = [a.model_copy(update={"points": [convert(p, frame, size) for p in a.points]}) for a in written]
            readings[frame] = _is_right(item, number, placed), placed
        return readings[frame]

    points = [point for action in written for point in action.points]
    frames = _list_frames(convention, size, answer.sent)
    # Of two wrong readings, the one that is on the screen is shown.
    own = sorted(frames[convention.space], key=lambda frame: any(x > frame[0] or y > frame[1] for x, y in points))
    right, actions = max(map(reading, own), key=lambda pair: pair[0])
    kinds = [each.action_type for step in item.steps[number : number + 1] for each in step.actions]
    right_in = [space for space in SPACES if points and any(reading(frame)[0] for frame in frames[space])]
    return {"right": right, "right_type": actions[0].action_type in kinds, "actions": actions, "right_in": right_in}


@functools.lru_cache(256)
def _list_frames(convention: CoordinateConvention, size: Size, sent: Size | None) -> dict[str, list[Size]]:
    ways = {space: replace(convention, space=space) for space in SPACES}
    return {space: way.list_frames(sent or way.fit_size(size)) for space, way in ways.items()}


def grade(item: Item, attempt: Attempt, convention: CoordinateConvention) -> Row:
    answers = [
        answer.model_copy(update=_UNMARKED | _score_parts(item, number, answer, convention))
        for number, answer in enumerate(attempt.answers)
    ]
    right, checks = fmean(answer.right for answer in answers), {}
    if item.kind == "agent":
        shares = float(right == 1), fmean(answer.right_type for answer in answers), right
        checks = dict(zip(PARTS, shares, strict=True))
    score = round(sum(PARTS[name] * share for name, share in checks.items()), 12) if checks else right
    marks = {"answers": answers, "score": score, "automated": ScorePart(score=score, checks=checks)}
    return Row.model_validate(dict(attempt) | marks)
