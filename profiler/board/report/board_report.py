"""The report of `clawprof board`: for each ranking its table, charts, scores by group and grid of tasks."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ...render.report import (
    Block,
    Graphic,
    Header,
    Heading,
    Notes,
    PageSettings,
    PerOutput,
    Prose,
    Report,
    Section,
    Table,
    Tags,
)
from ...render.units import points
from ..ranks import AXES
from . import chart, task_grid
from .board_view import BoardView, Matrix, RankingView
from .card import build_card

_MOST_TEXT_COLUMNS = 6


def _matrix_tables(matrix: Matrix, model_header: str) -> Iterator[Table]:
    """Split a matrix into tables of equal width that fit a terminal."""
    count = len(matrix.columns)
    step = math.ceil(count / math.ceil(count / _MOST_TEXT_COLUMNS))
    for start in range(0, count, step):
        rows = [[name, *map(points, scores[start : start + step])] for name, scores in matrix.rows]
        yield Table([model_header, *matrix.columns[start : start + step]], rows)


def _ranking_sections(view: RankingView, anchor: str, folder: Path) -> Iterator[Section]:
    say, hint = view.say, Prose([view.say("board.ranking.hint")], "muted")
    links = [task_grid.report_link(row, folder) for row in view.rows]
    page = (hint, Notes(view.notes), Graphic("board.html", "standings", (view.rows, links)))
    text = (Prose(view.verdict_lines), Notes(view.notes), view.table, hint)
    yield Section(view.title, [PerOutput(page, text)], anchor=anchor)
    if view.ranking.averages:
        tags_hint = PerOutput(page=[Prose([say("board.tags.hint")], "muted")])
        yield Section(say("board.tags"), [tags_hint, view.tag_table], "averages")
    if len(view.ranking.scored) > 1:
        charts = [chart.Chart(view, axis) for axis in AXES]
        yield Section(say("board.charts"), [Graphic("board.html", "score_charts", (charts, chart))])
    if view.matrices:
        blocks: list[Block] = [PerOutput(page=[Prose([say("board.dimensions.hint")], "muted")])]
        for matrix in view.matrices:
            heat_table = Graphic("board.html", "heat_table", (matrix, task_grid.shade))
            tables = list(_matrix_tables(matrix, say("board.column.model")))
            blocks += [Heading(matrix.title), PerOutput([heat_table], tables)]
        yield Section(say("board.dimensions"), blocks)
    if view.ranking.scored:
        yield Section(say("board.grid"), [Graphic("board.html", "grids", (task_grid.build_grids, view, folder))])


def _header(view: BoardView) -> Header:
    say, sources = view.say, view.board.sources
    counts = {"runs": len(sources.entries), "models": len(view.board.tags), "speeds": len(sources.speeds)}
    tags = Tags([say(f"board.count.{name}", count=count) for name, count in counts.items() if count])
    return Header(
        say("board.title"), say("board.title"), [], [tags], Graphic("board.html", "verdicts", (view.rankings,))
    )


def build_report(view: BoardView) -> Report:
    sections = [
        section
        for number, ranking in enumerate(view.rankings, 1)
        for section in _ranking_sections(ranking, f"ranking-{number}", view.page_file.parent)
    ]
    if (speeds := view.speed_table).rows:
        hint = PerOutput(page=[Prose([view.say("board.speeds.hint")], "muted")])
        sections.append(Section(view.speed_title, [hint, speeds], "averages"))
    return Report(
        _header(view),
        sections,
        view.content,
        notes=view.notes,
        private_notes=view.private_notes,
        files=[view.say("file.report", path=view.page_file)],
        page=PageSettings(["board.css"]),
        card=partial(build_card, view.board) if view.rankings else None,
    )
