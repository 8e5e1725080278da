"""A computer-use run's HTML report: each screenshot, with the target and the model's point drawn on it."""

import base64
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from ....render.report import Graphic, PageSettings, Report, Section
from ....render.text import Translator, plain
from ....render.units import points
from ...report.suite_view import category_name, describe_problem
from ...run_format import Action, Answer, Point, Row, Size
from .. import screen_items
from ..replies.parsing import parse_answers
from ..screen_items import ExpectedAction, Item
from ..screen_prompts import find_centre
from .cua_view import CuaView

# The screenshots of our own dataset fit in this, so its report is one file. Those that do not fit are linked.
_EMBEDDED_BYTES = 16 << 20
_SCREENSHOT_NAME = re.compile(r"screens/[0-9a-f]{16}\.(png|jpeg|webp)")
_PAGE_CHARS, _MOST_CHARS, _LEAST_CHARS = 4_000_000, 6000, 300
_MOST_CARDS = 10_000
# The close-up is square, and shows at least this share of the screen's width.
_CLOSE_UP_SHARE = 0.13


@dataclass(frozen=True)
class Drawing:
    size: Size
    picture: int | None
    targets: list[tuple[str, str]]  # A class, and the corners of a polygon.
    rings: list[Point]  # Around targets that are too small to find.
    points: list[Point]
    is_drag: bool
    close_up_style: str


@dataclass(frozen=True)
class Pane:
    verdict: str  # right, wrong or unreadable
    drawing: Drawing
    wanted: list[str]
    said: str
    reply: str


@dataclass(frozen=True)
class Card:
    row: Row
    item: Item
    facts: list[str]
    reason: str
    panes: list[Pane]

    @property
    def first_miss(self) -> int:
        return next((number for number, pane in enumerate(self.panes) if pane.verdict != "right"), 0)


def _describe_targets(shapes: list[list[float]], say: Translator) -> str:
    """A polygon is given by the box around it."""
    bounds = [(min(shape[::2]), min(shape[1::2]), max(shape[::2]), max(shape[1::2])) for shape in shapes]
    boxes = say("cua.or").join("({:.0f}, {:.0f})–({:.0f}, {:.0f})".format(*box) for box in bounds)
    return say("cua.inside", boxes=plain(boxes, 300))


def _describe_action(action: Action | ExpectedAction, say: Translator) -> str:
    kind = action.action_type
    details = [say.of("cua.action", action.text if kind == "other" else kind)]
    if action.clicks != 1:
        details.append(f"×{action.clicks}")
    if action.button != "left":
        details.append(say.of("cua.button", action.button))
    if kind == "scroll" and action.amount:
        negative, positive = ("←", "→") if action.sideways else ("↓", "↑")
        details.append(positive if action.amount > 0 else negative)
    if kind == "type":
        details.append("“{}”".format(plain(action.text.replace("\n", "⏎"), 300)))
    details.append(plain(("+" if kind == "hotkey" else ", ").join(action.keys), 200))
    if isinstance(action, Action):
        details.append(
            " → ".join(f"({x:.6g}, {y:.6g})" for x, y in ((round(x, 1), round(y, 1)) for x, y in action.points))
        )
    else:
        details.append(" → ".join(_describe_targets(shapes, say) for shapes in (action.boxes, action.to) if shapes))
    return " ".join(filter(None, details))


def _list_expected(item: Item, number: int, say: Translator) -> list[str]:
    """Describe each right answer to the item's screen of that number."""
    if item.kind == "information":
        return [plain(answer, 300) for answer in item.answers]
    if item.kind == "grounding":
        return [say("cua.absent") if item.absent else f"{say('cua.action.click')} {_describe_targets(item.boxes, say)}"]
    rights = item.steps[number].actions
    return [" + ".join(_describe_action(each, say) for each in (right, *right.then)) for right in rights]


def _describe_found(item: Item, answer: Answer, say: Translator) -> str:
    """Describe what was read from the reply. Of the readings of an answer to a question, the last is the narrowest."""
    if item.kind == "information":
        return "".join(plain(reading, 300) for reading in parse_answers(answer.reply)[-1:])
    return " + ".join(_describe_action(action, say) for action in answer.actions)


def _format_corners(shape: Sequence[float]) -> str:
    if len(shape) == 4:
        left, top, right, bottom = shape
        shape = left, top, right, top, right, bottom, left, bottom
    return " ".join(f"{value:.1f}" for value in shape)


def _extent(shape: Sequence[float]) -> float:
    return max(max(axis) - min(axis) for axis in (shape[::2], shape[1::2]))


def _style_close_up(shapes: list[list[float]], near: list[Point], size: Size) -> str:
    """Return the style of the close-up. Of several targets, it shows the one that the model came closest to."""
    if not shapes:
        return ""
    at = near[0] if near else find_centre(shapes[0])
    shape = min(shapes, key=lambda each: sum(abs(a - b) for a, b in zip(find_centre(each), at, strict=True)))
    side = min(max(size[0] * _CLOSE_UP_SHARE, _extent(shape) * 1.15), *size)
    left, top = (
        min(max(centre - side / 2, 0), whole - side) for centre, whole in zip(find_centre(shape), size, strict=True)
    )
    return f"left:{-left / side:.2%};top:{-top / side:.2%};width:{size[0] / side:.2%}"


class _CardBuilder:
    def __init__(self, view: CuaView) -> None:
        self.view, self.say = view, view.say
        self.pictures: dict[str, int] = {}
        replies = sum(len(row.answers) for row in view.summary.rows)
        self._chars = max(min(_PAGE_CHARS // max(replies, 1), _MOST_CHARS), _LEAST_CHARS)

    def _build_drawing(self, item: Item, number: int, answer: Answer) -> Drawing:
        size = item.screens[number].size or (16, 9)
        expected = [each for step in item.steps[number : number + 1] for r in step.actions for each in (r, *r.then)]
        shapes = [("target", shape) for shape in item.boxes + [box for right in expected for box in right.boxes]]
        shapes += [("goal", shape) for right in expected for shape in right.to]
        first = next((action for action in answer.actions if action.points), None)
        places = first.points if first else []
        name = answer.screen or ""
        is_there = os.path.isfile(self.view.summary.folder.path / name)
        picture = self.pictures.setdefault(name, len(self.pictures)) if is_there else None
        return Drawing(
            size=size,
            picture=picture,
            targets=[(kind, _format_corners(shape)) for kind, shape in shapes],
            rings=[find_centre(shape) for _, shape in shapes if _extent(shape) < size[0] / 50],
            # A point off the screen is drawn at its edge.
            points=[(min(max(x, 0), size[0]), min(max(y, 0), size[1])) for x, y in places if max(x, y) >= 0],
            is_drag=bool(first and first.action_type == "drag"),
            close_up_style="" if picture is None else _style_close_up([shape for _, shape in shapes], places, size),
        )

    def _build_pane(self, item: Item, number: int, answer: Answer) -> Pane:
        say, reply = self.say, answer.reply
        return Pane(
            verdict="unreadable" if answer.unreadable else "right" if answer.right else "wrong",
            drawing=self._build_drawing(item, number, answer),
            wanted=list(dict.fromkeys(_list_expected(item, number, say))),
            said=_describe_found(item, answer, say),
            reply=reply if len(reply) <= self._chars else "… " + reply[-self._chars :],
        )

    def build_card(self, row: Row, item: Item) -> Card:
        say, graded = self.say, row.answers[: len(item.screens)] if row.score is not None else []
        facts = [item.id, item.application, item.element and say.of("cua.tag", item.element)]
        facts += [item.difficulty and say(f"suite.difficulty.{item.difficulty}")]
        if self.view.summary.run.samples > 1:
            facts.append(say("suite.attempt", number=row.sample))
        checks = row.automated.checks if row.automated else {}
        facts += [f"{say.of('cua.part', name)} {points(share * 100)}" for name, share in checks.items()]
        panes = [self._build_pane(item, number, answer) for number, answer in enumerate(graded)]
        return Card(row, item, list(filter(None, facts)), describe_problem(row, say), panes)


def _picture_rules(pictures: dict[str, int], folder: Path) -> Iterator[bytes]:
    """Yield a CSS rule for each screenshot. Only the run's own copies are read: a run may come from someone else."""
    bytes_left = _EMBEDDED_BYTES
    for name, number in pictures.items():
        path, address = folder / name, "./" + quote(name, errors="replace")
        match = _SCREENSHOT_NAME.fullmatch(name)
        own = match and os.path.isfile(path) and os.path.realpath(path) == os.path.join(os.path.realpath(folder), name)
        if match and own and (size := path.stat().st_size) <= bytes_left:
            bytes_left -= size
            address = f"data:image/{match[1]};base64,{base64.b64encode(path.read_bytes()).decode()}"
        yield f'.p{number}{{background-image:url("{address}")}}\n'.encode()


def add_screenshots(report: Report, view: CuaView) -> Report:
    summary, say, builder = view.summary, view.say, _CardBuilder(view)
    items, order = screen_items.read(summary.folder), {task.id: place for place, task in enumerate(summary.run.tasks)}
    rows = [row for row in summary.rows if row.task_id in items and row.reason != "reply_missing"]
    shown = sorted(rows, key=lambda row: row.score == 1)[:_MOST_CARDS]
    groups: dict[str, dict[str, list[Card]]] = defaultdict(lambda: defaultdict(list))
    for row in sorted(shown, key=lambda row: (order[row.task_id], row.sample)):
        item = items[row.task_id]
        groups[say(f"cua.kind.{item.kind}")][category_name("cua", item.scenario, say)].append(
            builder.build_card(row, item)
        )
    section = Section(say("cua.items"), [Graphic("cua.html", "items", (groups, len(rows) - len(shown)))], "items")
    page = PageSettings(["cua.css"], _picture_rules(builder.pictures, summary.folder.path), shows_local_images=True)
    return replace(report, sections=[*report.sections, section], page=page)
