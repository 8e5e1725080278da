"""Score against time or price, in four named quadrants, with the Pareto front."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ...speed.results.schema import is_simulated
from ...suites.run_format import Point
from .board_view import CURRENCY_SIGNS, RankingRow, RankingView
from .label_placement import Box, Canvas, estimate_width
from .notes import join_names

SIZE = 400, 372
PLOT = Box(32, 2, 366, 344)
# Points and labels keep out of the strips that hold the quadrants' names.
_FIELD = Box(PLOT.left + 2, PLOT.top + 24, PLOT.width - 4, PLOT.height - 48)
_MARGIN = 16
RADIUS = 4.5
_MOST_NAMED, _MOST_NUMBERED = 12, 40
_NEAR, _FAR = 40, 200
_BESIDE = 15
_WIDEST_NAME = 230
# An axis spans this much at least, so that a small difference does not look large.
_LEAST_POINTS, _LEAST_SHARE = 10, 0.4
_LOGARITHMIC_FROM = 10


@dataclass(frozen=True)
class Dot:
    number: int  # Its place in the ranking's table.
    row: RankingRow
    x: float
    y: float
    whisker: list[float]
    on_front: bool


@dataclass(frozen=True)
class PointLabel:
    dot: Dot
    text: str
    box: Box


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    start: float
    length: float
    logarithmic: bool = False

    def locate(self, value: float) -> float:
        transform = math.log if self.logarithmic else float
        share = (transform(value) - transform(self.low)) / (transform(self.high) - transform(self.low))
        return round(self.start + share * self.length, 1)

    def ticks(self, limit: int) -> list[float]:
        """Choose at most `limit` round values."""
        if self.logarithmic:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            for factors in ((1, 2, 5), (1, 3), (1,)):
                values = [v for power in powers for f in factors if self.low <= (v := f * 10.0**power) <= self.high]
                if len(values) <= limit:
                    break
            return values[:: math.ceil(len(values) / limit)]
        least = (self.high - self.low) / limit
        power = 10.0 ** math.floor(math.log10(least))
        step = next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power > least)
        return [number * step for number in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def _widen_range(values: Sequence[float], least: float, highest: float = math.inf) -> tuple[float, float]:
    width = max(max(values) - min(values), least)
    low = min(max((min(values) + max(values) - width) / 2, 0), highest - width)
    return low, low + width


def _shorten_labels(rows: Sequence[RankingRow]) -> list[str]:
    """Drop the providers from the labels, if that leaves them distinct. The simulator keeps its provider."""
    models = (row.standing.entry.model for row in rows)
    starts = (0 if is_simulated(model) else model.rfind("/") + 1 for model in models)
    short = [row.label[start:] for row, start in zip(rows, starts, strict=True)]
    return short if all(short) and len(set(short)) == len(short) else [row.label for row in rows]


class Chart:
    def __init__(self, view: RankingView, axis: str) -> None:
        self.axis, self._view = axis, view
        scored = view.scored_rows
        self._known = {
            n: (row, x) for n, row in enumerate(scored, 1) if (x := row.standing.get_axis_value(axis)) is not None
        }
        self._unknown = [row.label for number, row in enumerate(scored, 1) if number not in self._known]
        self.dots: list[Dot] = []
        self.labels: list[PointLabel] = []
        self.numbered = False
        if len(self._known) > 1:
            self._draw()

    def _draw(self) -> None:
        x_values = [x_value for _, x_value in self._known.values()]
        scores = [s for row, _ in self._known.values() for s in row.standing.interval or [row.standing.score or 0]]
        logarithmic = 0 < min(x_values) * _LOGARITHMIC_FROM < max(x_values)
        ends = (
            (min(x_values), max(x_values)) if logarithmic else _widen_range(x_values, max(x_values) * _LEAST_SHARE or 1)
        )
        self.x_scale = Scale(*ends, _FIELD.left + _MARGIN, _FIELD.width - 2 * _MARGIN, logarithmic)
        bottom = _FIELD.top + _FIELD.height - _MARGIN / 2
        self.y_scale = Scale(*_widen_range(scores, _LEAST_POINTS, 100), bottom, _MARGIN - _FIELD.height)
        for number, (row, x_value) in self._known.items():
            standing = row.standing
            whisker = (
                list(map(self.y_scale.locate, standing.interval or ())) if len(self._known) <= _MOST_NUMBERED else []
            )
            x, y = self.x_scale.locate(x_value), self.y_scale.locate(standing.score or 0)
            self.dots.append(Dot(number, row, x, y, whisker, self.axis in standing.fronts))
        names = _shorten_labels([dot.row for dot in self.dots])
        if len(names) <= _MOST_NAMED and max(map(estimate_width, names)) <= _WIDEST_NAME:
            self.labels = self._place_labels(list(zip(self.dots, names, strict=True)), _NEAR)
        if len(self.labels) < len(self.dots):
            chosen = sorted(self.dots, key=lambda dot: not dot.on_front)[:_MOST_NUMBERED]
            reach = _FAR if len(chosen) == len(self.dots) else _NEAR  # Long lines are hard to follow in a crowd.
            self.labels, self.numbered = self._place_labels([(dot, str(dot.number)) for dot in chosen], reach), True

    def _place_labels(self, wanted: Sequence[tuple[Dot, str]], reach: int) -> list[PointLabel]:
        """Place the labels clear of the points, and also of the front's line if they all still fit."""
        half = RADIUS + 1
        for avoided in (self.front, []):
            canvas = Canvas(_FIELD)
            for dot in self.dots:
                canvas.take(Box(dot.x - half, dot.y - half, 2 * half, 2 * half))
            for start, end in pairwise(avoided):
                canvas.take_line(start, end)
            boxes = [(dot, text, canvas.place(dot.x, dot.y, estimate_width(text), reach)) for dot, text in wanted]
            if all(box for _, _, box in boxes):
                break
        return [PointLabel(dot, text, box) for dot, text, box in boxes if box]

    def needs_leader(self, label: PointLabel) -> bool:
        """Return whether the label needs a line to its point: it does unless that is the only point beside it."""
        return [dot.number for dot in self.dots if label.box.distance(dot.x, dot.y) < _BESIDE] != [label.dot.number]

    @property
    def front(self) -> list[Point]:
        return sorted((dot.x, dot.y) for dot in self.dots if dot.on_front)

    @property
    def ticks(self) -> list[tuple[float, float, str]]:
        """List the x axis's ticks, each with the middle of its text. One that would touch its neighbour is left out."""
        ticks, free = [], 0.0
        for value in self.x_scale.ticks(6):
            x, digits = self.x_scale.locate(value), f"{value:,.12f}".rstrip("0").rstrip(".")
            text = f"{digits} s" if self.axis == "time" else CURRENCY_SIGNS[self._view.currency] + digits
            half = estimate_width(text) / 2
            middle = round(min(x, SIZE[0] - half - 2), 1)
            if middle - half >= free:
                ticks.append((x, middle, text))
                free = middle + half + 10
        return ticks

    @property
    def notes(self) -> list[str]:
        say, unlabelled = self._view.say, len(self.dots) - len(self.labels)
        lines = [say("board.chart.logarithmic")] if self.dots and self.x_scale.logarithmic else []
        lines += [say("board.chart.unlabelled", count=unlabelled)] if unlabelled else []
        lines += [] if self.dots else [say("board.chart.too_few")]
        if self._unknown:
            lines.append(say(f"board.chart.no_{self.axis}", names=join_names(self._unknown, say)))
        return lines


def build_legend(charts: Sequence[Chart]) -> list[tuple[int, RankingRow]]:
    return sorted({label.dot.number: label.dot.row for c in charts if c.numbered for label in c.labels}.items())
