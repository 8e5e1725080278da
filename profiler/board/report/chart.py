"""Score against time or price, in four named quadrants, with the Pareto front."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ...speed.results.schema import is_simulated
from ...suites.run_format import Point
from .board_view import SIGNS, RankingRow, RankingView
from .label_placement import Box, Canvas, width_of
from .notes import listed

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
# An axis spans this much at least, so that a trifle does not look like a gulf.
_LEAST_POINTS, _LEAST_SHARE = 10, 0.4
_LOGARITHMIC_FROM = 10


@dataclass(frozen=True)
class Dot:
    number: int  # Its place in the ranking's table.
    line: RankingRow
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

    def at(self, value: float) -> float:
        bend = math.log if self.logarithmic else float
        share = (bend(value) - bend(self.low)) / (bend(self.high) - bend(self.low))
        return round(self.start + share * self.length, 1)

    def ticks(self, most: int) -> list[float]:
        """Round values."""
        if self.logarithmic:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            for factors in ((1, 2, 5), (1, 3), (1,)):
                values = [v for power in powers for f in factors if self.low <= (v := f * 10.0**power) <= self.high]
                if len(values) <= most:
                    break
            return values[:: math.ceil(len(values) / most)]
        least = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(least))
        step = next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power > least)
        return [number * step for number in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def _widened(values: Sequence[float], least: float, highest: float = math.inf) -> tuple[float, float]:
    width = max(max(values) - min(values), least)
    low = min(max((min(values) + max(values) - width) / 2, 0), highest - width)
    return low, low + width


def _short_names(lines: Sequence[RankingRow]) -> list[str]:
    """Without their providers, where that leaves them distinct. The simulator keeps its own."""
    models = (line.standing.entry.model for line in lines)
    starts = (0 if is_simulated(model) else model.rfind("/") + 1 for model in models)
    short = [line.label[start:] for line, start in zip(lines, starts, strict=True)]
    return short if all(short) and len(set(short)) == len(short) else [line.label for line in lines]


class Chart:
    def __init__(self, view: RankingView, axis: str) -> None:
        self.axis, self._view = axis, view
        scored = view.lines[: len(view.ranking.scored)]
        self._known = {
            n: (line, x) for n, line in enumerate(scored, 1) if (x := line.standing.outlay(axis)) is not None
        }
        self._unknown = [line.label for number, line in enumerate(scored, 1) if number not in self._known]
        self.dots: list[Dot] = []
        self.labels: list[PointLabel] = []
        self.numbered = False
        if len(self._known) > 1:
            self._draw()

    def _draw(self) -> None:
        outlays = [outlay for _, outlay in self._known.values()]
        scores = [s for line, _ in self._known.values() for s in line.standing.interval or [line.standing.score or 0]]
        logarithmic = 0 < min(outlays) * _LOGARITHMIC_FROM < max(outlays)
        ends = (min(outlays), max(outlays)) if logarithmic else _widened(outlays, max(outlays) * _LEAST_SHARE or 1)
        self.across = Scale(*ends, _FIELD.left + _MARGIN, _FIELD.width - 2 * _MARGIN, logarithmic)
        bottom = _FIELD.top + _FIELD.height - _MARGIN / 2
        self.up = Scale(*_widened(scores, _LEAST_POINTS, 100), bottom, _MARGIN - _FIELD.height)
        for number, (line, outlay) in self._known.items():
            standing = line.standing
            whisker = list(map(self.up.at, standing.interval or ())) if len(self._known) <= _MOST_NUMBERED else []
            x, y = self.across.at(outlay), self.up.at(standing.score or 0)
            self.dots.append(Dot(number, line, x, y, whisker, self.axis in standing.fronts))
        names = _short_names([dot.line for dot in self.dots])
        if len(names) <= _MOST_NAMED and max(map(width_of, names)) <= _WIDEST_NAME:
            self.labels = self._placed(list(zip(self.dots, names, strict=True)), _NEAR)
        if len(self.labels) < len(self.dots):
            chosen = sorted(self.dots, key=lambda dot: not dot.on_front)[:_MOST_NUMBERED]
            reach = _FAR if len(chosen) == len(self.dots) else _NEAR  # In a crowd, a long line cannot be followed.
            self.labels, self.numbered = self._placed([(dot, str(dot.number)) for dot in chosen], reach), True

    def _placed(self, wanted: Sequence[tuple[Dot, str]], reach: int) -> list[PointLabel]:
        """Clear of the front's line too, if they all fit so."""
        half = RADIUS + 1
        for avoided in (self.front, []):
            canvas = Canvas(_FIELD)
            for dot in self.dots:
                canvas.take(Box(dot.x - half, dot.y - half, 2 * half, 2 * half))
            for start, end in pairwise(avoided):
                canvas.take_line(start, end)
            boxes = [(dot, text, canvas.place(dot.x, dot.y, width_of(text), reach)) for dot, text in wanted]
            if all(box for _, _, box in boxes):
                break
        return [PointLabel(dot, text, box) for dot, text, box in boxes if box]

    def needs_leader(self, label: PointLabel) -> bool:
        """Unless its own point is the only one beside it."""
        return [dot.number for dot in self.dots if label.box.distance(dot.x, dot.y) < _BESIDE] != [label.dot.number]

    @property
    def front(self) -> list[Point]:
        return sorted((dot.x, dot.y) for dot in self.dots if dot.on_front)

    @property
    def ticks(self) -> list[tuple[float, float, str]]:
        """Along the bottom, each with the middle of its text. One that would touch its neighbour is left out."""
        found, free = [], 0.0
        for value in self.across.ticks(6):
            x, digits = self.across.at(value), f"{value:,.12f}".rstrip("0").rstrip(".")
            text = f"{digits} s" if self.axis == "time" else SIGNS[self._view.currency] + digits
            half = width_of(text) / 2
            middle = round(min(x, SIZE[0] - half - 2), 1)
            if middle - half >= free:
                found.append((x, middle, text))
                free = middle + half + 10
        return found

    @property
    def notes(self) -> list[str]:
        say, unlabelled = self._view.say, len(self.dots) - len(self.labels)
        lines = [say("board.chart.logarithmic")] if self.dots and self.across.logarithmic else []
        lines += [say("board.chart.unlabelled", count=unlabelled)] if unlabelled else []
        lines += [] if self.dots else [say("board.chart.too_few")]
        return lines + ([say(f"board.chart.no_{self.axis}", names=listed(self._unknown, say))] if self._unknown else [])


def legend(charts: Sequence[Chart]) -> list[tuple[int, RankingRow]]:
    return sorted({label.dot.number: label.dot.line for c in charts if c.numbered for label in c.labels}.items())
