"""Results over time: a table and sparklines on the terminal, and a page of charts."""

from dataclasses import asdict, dataclass
from functools import cached_property

from ...core.json_access import Json
from ...core.units import Unit
from ...render import units
from ...render.report import Cell, Graphic, Header, Item, Items, PerOutput, Prose, Report, Section, Styled, Table, Tags
from ...render.text import Translator
from ..results.metrics import METRICS, METRICS_BY_KEY
from ..results.trend import Trend, TrendPoint
from . import changes
from .result_view import list_badges, model_name

_SPARKS = "▁▂▃▄▅▆▇█"
_SPARK_WIDTH = 40
_TABLE_KEYS = ("gen_tok_s", "ttft_ms", "prep_ms", "initial_ctx_tokens")
_MAX_MARKS = 20
_MOST_NOTES = 50
_PAGE_ROWS = 100


@dataclass(frozen=True)
class Series:
    label: str
    values: list[float | None]
    unit: Unit | None  # The score has none.
    caveat: str

    def format(self, value: float | None) -> str:
        return units.amount(value, self.unit) if self.unit else units.points(value)

    @property
    def first(self) -> str:
        return self.format(self.values[0])

    @property
    def last(self) -> str:
        """The latest run's value. Where that run has none, no older one stands in for it."""
        return self.format(self.values[-1])

    @property
    def top(self) -> str:
        return self.format(max(value for value in self.values if value is not None))

    @cached_property
    def highest(self) -> float:
        return max(value for value in self.values if value is not None) or 1

    @property
    def dots(self) -> list[tuple[int, float, float]]:
        """List each run's index, and its place in percent from the left and the top. The scale starts at zero."""
        known = ((index, value) for index, value in enumerate(self.values) if value is not None)
        return [
            (i, round((i + 0.5) / len(self.values) * 100, 2), round(100 - v / self.highest * 100, 2)) for i, v in known
        ]

    @property
    def spark(self) -> str:
        size = len(self.values)
        width = min(size, _SPARK_WIDTH)
        spans = (self.values[n * size // width : (n + 1) * size // width] for n in range(width))
        means = (sum(known) / len(known) if (known := [v for v in span if v is not None]) else None for span in spans)
        return "".join(" " if mean is None else _SPARKS[round(mean / self.highest * 7)] for mean in means)


@dataclass(frozen=True)
class ChangeMark:
    number: int
    left: float
    when: str
    scores: str
    differences: list[str]


def _format_score(point: TrendPoint) -> str:
    return units.points(point.score.value) if point.score else units.UNKNOWN


def _format_time(point: TrendPoint) -> str:
    return f"{point.at:%Y-%m-%d %H:%M}"


class TrendView:
    def __init__(self, trend: Trend, say: Translator) -> None:
        self.trend, self.points, self.say = trend, trend.points, say

    @property
    def headline(self) -> str:
        first, last = self.points[0], self.points[-1]
        return self.say("trend.span", count=len(self.points), first=first.at.date(), last=last.at.date())

    @property
    def subject(self) -> list[str]:
        return list(dict.fromkeys(model_name(point.result) for point in reversed(self.points)))[:6]

    @property
    def badges(self) -> list[str]:
        return [self.say("badge.simulated")] if any(point.result.model.simulated for point in self.points) else []

    @cached_property
    def series(self) -> list[Series]:
        found = []
        scores = [point.score.value if point.score and point.score.is_valid else None for point in self.points]
        for key, values in [
            ("", scores),
            *((m.key, [p.result.get_value(m.key) for p in self.points]) for m in METRICS),
        ]:
            if any(value is not None for value in values):
                sources = {p.result.get_source(key) for p in self.points if key and p.result.get_value(key) is not None}
                caveat = ", ".join(self.say(f"trend.some_{source}") for source in sorted(sources - {"measured"}))
                unit = METRICS_BY_KEY[key].unit if key else None
                found.append(Series(self.say(f"metric.{key}" if key else "column.score"), values, unit, caveat))
        return found

    def tooltip(self, series: Series, index: int) -> str:
        point, value = self.points[index], f"{series.label} {series.format(series.values[index])}"
        return " · ".join([_format_time(point), value, *list_badges(point.result, self.say)])

    def is_doubtful(self, index: int) -> bool:
        result = self.points[index].result
        return not result.is_valid or result.is_partial or result.run is None or bool(result.host and result.host.busy)

    @cached_property
    def marks(self) -> list[ChangeMark]:
        changed = [index for index, point in enumerate(self.points) if point.differences]
        return [
            ChangeMark(
                number,
                round(index / len(self.points) * 100, 2),
                _format_time(self.points[index]),
                f"{_format_score(self.points[index - 1])} → {_format_score(self.points[index])}",
                [changes.describe_difference(found, self.say) for found in self.points[index].differences[:12]],
            )
            for number, index in enumerate(changed[-_MAX_MARKS:], 1)
        ]

    @property
    def notes(self) -> list[str]:
        say, trend = self.say, self.trend
        # A file is named without its path: the page may be shared, and the path holds the user's home.
        notes = [
            say("trend.skipped", why=say.problem(why).replace(str(path), path.name)) for path, why in trend.skipped
        ]
        notes += [say("trend.demos", count=trend.simulated_runs_omitted)] if trend.simulated_runs_omitted else []
        more = sum(bool(point.differences) for point in self.points) - _MAX_MARKS
        return notes + ([say("trend.more_marks", count=more)] if more > 0 else [])

    def as_json(self) -> Json:
        return {
            "results": [
                {
                    "file": str(point.path),
                    "started_at": point.at.isoformat(),
                    "model": point.result.model.name,
                    "score": point.score and point.score.value,
                    "grade": point.score and point.score.grade,
                    "valid": point.result.is_valid,
                    "partial": point.result.is_partial,
                    "simulated": point.result.model.simulated,
                    "busy": bool(point.result.host and point.result.host.busy),
                    "metrics": {metric.key: point.result.get_value(metric.key) for metric in METRICS},
                    "sources": point.result.sources,
                    "differences": [asdict(found) for found in point.differences],
                }
                for point in self.points
            ],
            "skipped": [{"file": str(path), "reason": self.say.problem(why)} for path, why in self.trend.skipped],
        }

    def _run_row(self, point: TrendPoint) -> list[Cell]:
        result, say = point.result, self.say
        figures = [
            ("≈" if result.get_source(key) == "estimated" else "")
            + units.amount(result.get_value(key), METRICS_BY_KEY[key].unit)
            for key in _TABLE_KEYS
        ]
        remarks = [*([say("trend.changed")] if point.differences else []), *list_badges(result, say)]
        return [
            _format_time(point),
            _format_score(point),
            *figures,
            Styled(self.say("text.semicolon").join(remarks), "fair"),
        ]

    def _table_sections(self, last: int) -> list[Section]:
        say = self.say
        sparks: list[list[Cell]] = [[s.label, s.first, s.spark, s.last, Styled(s.caveat, "fair")] for s in self.series]
        overview = Table(["", say("column.first"), "", say("column.latest"), ""], sparks, words=(0, 2, 4))
        headers = [say("column.date"), say("column.score"), *(say(f"metric.{key}") for key in _TABLE_KEYS), ""]
        rows = [self._run_row(point) for point in self.points[-max(last, _PAGE_ROWS) :]]
        more = Prose([say("trend.more_runs", count=len(self.points) - len(rows))] if self.points[len(rows) :] else [])
        runs = PerOutput([Table(headers, rows[::-1], (0, 6)), more], [Table(headers, rows[-last:], (0, 6))])
        return [Section("", [PerOutput(text=[overview])]), Section(say("trend.runs"), [runs])]

    def _graph_sections(self) -> list[Section]:
        if not self.series:
            return []
        first, *others = self.series
        large = (Prose([self.say("trend.hint")], "muted"), Graphic("trend.html", "large_graph", (first, self)))
        return [
            Section(f"{first.label} · {first.first} → {first.last}", [PerOutput(page=large)]),
            Section("", [Graphic("trend.html", "small_graphs", (others, self))], "unframed"),
        ]

    def build_report(self, last: int) -> Report:
        """Build the report. Its text lists only the `last` runs."""
        if not self.points:
            return Report(None, [], self.as_json(), notes=self.notes)
        items = [Item(mark.when, mark.differences, weight=mark.scores) for mark in self.marks]
        changes = PerOutput([Items(items, numbered=True)], [Items(items[-last:])])
        return Report(
            Header(self.say("trend.title"), self.headline, self.badges, [Tags(self.subject)]),
            [*self._graph_sections(), *self._table_sections(last), Section(self.say("page.differences"), [changes])],
            self.as_json(),
            notes=self.notes[:_MOST_NOTES],
            private_notes=self.notes[_MOST_NOTES:],
        )
