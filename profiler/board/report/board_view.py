"""Put a board into words and tables, for its report and for the summary in a chat."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from ...core.json_access import Json
from ...render import units
from ...render.report import Table
from ...render.text import Translator, plain
from ...render.units import points
from ...speed.results.metrics import METRICS
from ...suites import registry
from ...suites.report.suite_view import category_name
from .. import board_json, tags
from ..board import Board, Ranking
from ..ranks import AXES, VALUE_SHARE, find_best_value
from ..speed_results import FIGURES, SpeedResult
from ..standing import Standing
from .notes import RankingNotes, join_names, translate_marks

CURRENCY_SIGNS = {"USD": "$", "CNY": "¥"}
_LEVELS = ("easy", "medium", "hard")
_MOST_IN_CHAT, _MOST_TIES = 10, 3


def format_price(amount: float, currency: str) -> str:
    """Format a price to three significant digits, since an attempt often costs a fraction of a cent."""
    decimals = min(max(2 - math.floor(math.log10(amount)), 2), 12) if amount else 0
    return f"{CURRENCY_SIGNS[currency]}{amount:,.{decimals}f}"


@dataclass(frozen=True)
class RankingRow:
    """The formatted cells of one run in a ranking."""

    standing: Standing
    rank: str
    label: str
    score: str
    interval: str
    time: str
    price: str
    source: str
    speed: str
    speed_marks: list[str]
    marks: list[str]
    tags: list[str]


@dataclass(frozen=True)
class Matrix:
    """Scores in one dimension, with a row for each run and then for each tag."""

    title: str
    columns: list[str]
    rows: list[tuple[str, list[float | None]]]
    runs: int


def _format_speed_score(speed: SpeedResult) -> str:
    return f"{units.points(speed.score.value)} {speed.score.grade or ''}".strip() if speed.score else units.UNKNOWN


def _append_marks(text: str, marks: Sequence[str]) -> str:
    return " ".join(filter(None, [text, *(f"[{mark}]" for mark in marks)]))


class RankingView:
    def __init__(self, ranking: Ranking, currency: str, say: Translator) -> None:
        self.ranking, self.currency, self.say = ranking, currency, say
        self._suite = registry.load(ranking.suite)
        dataset = (
            [say.of("suite.dataset", plain(ranking.dataset, 120))]
            if ranking.dataset not in (None, self._suite.default_dataset)
            else []
        )
        self.title = " · ".join([say.of("suite.name", ranking.suite), *dataset])
        self.rows = list(map(self._build_row, ranking.standings))
        self.scored_rows = self.rows[: len(ranking.scored)]
        self.notes = RankingNotes(ranking, say).describe_all()

    def _format_axis_value(self, axis: str, value: float | None) -> str:
        if value is None:
            return units.UNKNOWN
        return units.duration(value * 1000) if axis == "time" else format_price(value, self.currency)

    def _build_row(self, standing: Standing) -> RankingRow:
        say, speed = self.say, standing.speed
        return RankingRow(
            standing=standing,
            rank=str(standing.rank or units.UNKNOWN),
            label=plain(standing.label, 300),
            score=points(standing.score),
            interval=" … ".join(map(units.points, standing.interval or ())),
            time=self._format_axis_value("time", standing.get_axis_value("time")),
            price=self._format_axis_value("price", standing.get_axis_value("price")),
            source=say(f"board.source.{standing.cost.source}") if standing.cost else "",
            speed=_format_speed_score(speed) if speed else "",
            speed_marks=translate_marks(speed.marks if speed else (), say),
            marks=translate_marks(standing.marks, say),
            tags=[plain(tag, 60) for tag in standing.tags],
        )

    def _name_best(self) -> str:
        say, best = self.say, self.scored_rows[0]
        tied = [_append_marks(row.label, row.marks) for row in self.scored_rows[1:] if row.standing.rank == 1]
        values = {"name": _append_marks(best.label, best.marks), "score": best.score}
        if not tied:
            return say("board.verdict.first", **values)
        return say("board.verdict.shared", **values, others=join_names(tied, say))

    def _name_best_value(self) -> str:
        say, best, found = self.say, self.scored_rows[0], find_best_value(self.ranking.scored)
        if not (row := next((row for row in self.scored_rows if row.standing is found), None)):
            return say("board.verdict.no_value")
        values = {"name": _append_marks(row.label, row.marks), "score": row.score, "price": row.price}
        key = "value_is_best" if row is best else "value" if best.source else "value_alone"
        unpriced = sum(not each.source for each in self.scored_rows)
        sentences = [say(f"board.verdict.{key}", **values, best=best.price, share=units.percent(VALUE_SHARE))]
        return say.sentences([*sentences, say("board.verdict.unpriced", count=unpriced) if unpriced else ""])

    def _list_ties(self) -> list[str]:
        """Name the runs below the first rank whose differences are within the noise."""
        ranks = [list(rows) for rank, rows in groupby(self.scored_rows, lambda row: row.standing.rank) if rank != 1]
        ties = [join_names([row.label for row in rows], self.say) for rows in ranks if rows[1:]]
        return [self.say("board.verdict.tie", names=names) for names in ties[:_MOST_TIES]]

    @property
    def verdict_lines(self) -> list[str]:
        if len(self.ranking.scored) < 2:
            return [self.say("board.verdict.alone" if self.ranking.scored else "board.verdict.none")]
        return [self._name_best(), self._name_best_value(), *self._list_ties()]

    def _headers(self, *names: str) -> list[str]:
        return [self.say(f"board.column.{name}") for name in names]

    @property
    def table(self) -> Table:
        rows = [
            [
                *(row.rank, _append_marks(row.label, row.marks), row.score, row.interval),
                *(row.time, row.price, row.source, _append_marks(row.speed, row.speed_marks)),
            ]
            for row in self.rows
        ]
        headers = self._headers("rank", "model", "score", "interval", "time", "price", "source", "speed")
        return Table(headers, rows, words=(0, 1))

    @property
    def tag_table(self) -> Table:
        rows = []
        for average in self.ranking.averages:
            count = len(average.models)
            means = [
                self._format_axis_value(axis, average.axis_means[axis])
                + (f" ({known}/{count})" if 0 < known < count else "")
                for axis, known in average.model_counts.items()
            ]
            name = _append_marks(plain(average.name, 60), translate_marks(average.marks, self.say))
            rows.append([name, str(count), points(average.score), *means])
        return Table(self._headers("tag", "models", "score", *AXES), rows)

    def _name_column(self, dimension: str, name: str) -> str:
        if dimension == "categories":
            return category_name(self.ranking.suite, name, self.say)
        groups = {
            "kinds": f"{self._suite.name}.kind",
            "difficulties": "suite.difficulty",
            "parts": f"{self._suite.name}.figure",
        }
        return self.say.of(groups[dimension], name)

    @functools.cached_property
    def matrices(self) -> list[Matrix]:
        ranking, say = self.ranking, self.say
        named = [(row.label, row.standing.dimensions) for row in self.scored_rows]
        named += [(say("board.average", name=average.name), average.dimensions) for average in ranking.averages]
        matrices = []
        for dimension in named[0][1] if named else ():
            groups = tags.list_groups(ranking.scored, dimension)
            if dimension == "difficulties":
                groups.sort(key=lambda level: (*_LEVELS, level).index(level))
            rows = [(name, [scores[dimension].get(group) for group in groups]) for name, scores in named]
            if len(groups) > 1 and any(score is not None for _, scores in rows for score in scores):
                title = say(f"{self._suite.board_titles}.{dimension}")
                matrices.append(
                    Matrix(title, [self._name_column(dimension, g) for g in groups], rows, len(ranking.scored))
                )
        return matrices

    def chat_lines(self) -> list[str]:
        say, chat = self.say, []
        for row in self.rows[:_MOST_IN_CHAT]:
            facts = [f"{row.score} ({row.interval})" if row.interval else row.score]
            facts += [row.time if row.time != units.UNKNOWN else say("board.chat.no_time")]
            facts += [f"{row.price} ({row.source})" if row.source else say("board.chat.no_price")]
            facts += [_append_marks(say("board.chat.speed", score=row.speed), row.speed_marks)] if row.speed else []
            place = f"{row.rank}." if row.standing.rank else row.rank
            chat.append(_append_marks(f"{place} {row.label} {' · '.join(facts)}", row.marks))
        more = len(self.rows) - _MOST_IN_CHAT
        return [
            say("board.chat.title", title=self.title),
            *self.verdict_lines[:2],
            *chat,
            *([say("board.chat.more", count=more)] if more > 0 else []),
        ]


class BoardView:
    def __init__(self, board: Board, page_file: Path, say: Translator) -> None:
        self.board, self.page_file, self.say = board, page_file, say
        self.rankings = [RankingView(ranking, board.pricing.currency, say) for ranking in board.rankings]

    @functools.cached_property
    def content(self) -> Json:
        notes = [*(note for ranking in self.rankings for note in ranking.notes), *self.notes, *self.private_notes]
        return board_json.as_json(self.board) | {"notes": notes, "report_file": str(self.page_file)}

    @property
    def speed_table(self) -> Table:
        say, unit = self.say, {metric.key: metric.unit for metric in METRICS}
        rows = [
            [
                _append_marks(plain(speed.model, 300), translate_marks(speed.marks, say)),
                _format_speed_score(speed),
                *(units.amount(speed.figures[key], unit[key]) for key in FIGURES),
                f"{speed.started.astimezone():%Y-%m-%d}" if speed.started else "",
            ]
            for speed in self.board.other_speeds
        ]
        figures = [say(f"metric.{key}") for key in FIGURES]
        headers = [say("board.column.model"), say("board.column.speed"), *figures, say("board.column.date")]
        return Table(headers, rows)

    @property
    def speed_title(self) -> str:
        return self.say("board.other_speeds" if self.rankings else "board.speeds")

    @property
    def private_notes(self) -> list[str]:
        """List the errors behind `notes`. They name paths, so they stay out of anything that may be shared."""
        problems = [*(problem for _, problem in self.board.sources.skipped[:5]), self.board.pricing.config_problem]
        return [self.say.problem(problem) for problem in problems if problem]

    @property
    def notes(self) -> list[str]:
        """List the notes that concern the whole board."""
        say, pricing, skipped = self.say, self.board.pricing, self.board.sources.skipped
        lines = [say("board.skipped", names=join_names([path.name for path, _ in skipped], say))] if skipped else []
        if pricing.config_problem:
            lines.append(say("board.no_config"))
        models = {entry.model for entry in self.board.sources.entries}
        if pricing.price_list and (unlisted := sorted(models - pricing.price_list.models.keys())):
            lines.append(say("board.unlisted", names=join_names(unlisted, say)))
        return lines + ([say("board.rate", rate=f"{pricing.rate:g}")] if pricing.converted else [])

    def chat_lines(self) -> list[str]:
        """Summarise the board for a chat, with the most important lines first."""
        lines = [text for ranking in self.rankings for text in ranking.chat_lines()]
        lines += [note for ranking in self.rankings for note in ranking.notes]
        scores = [f"{model} {score}" for model, score, *_ in self.speed_table.rows]
        speeds = [f"{self.speed_title}: {join_names(scores, self.say)}"] if scores else []
        return [*lines, *self.notes, *self.private_notes, *speeds]
