"""The grid of tasks against runs on a board's page, whose cells link to each run's own report."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from ...render import units
from ...suites.report.suite_view import category_name
from ...suites.run_format import PlannedTask
from .board_view import RankingRow, RankingView

# A browser lays out only the grids that are open, so hundreds of runs cost it no more than these.
_RUNS_PER_GRID = 25


@dataclass(frozen=True)
class Grid:
    first: int
    rows: Sequence[RankingRow]
    # Each task with its cells, by category.
    groups: dict[str, list[tuple[PlannedTask, Markup]]]


def shade(score: float | None) -> str:
    return "" if score is None else f"s{min(int(score // 20), 4)}"


def report_link(row: RankingRow, folder: Path) -> str:
    report = row.standing.entry.page
    return quote(os.fsencode(os.path.relpath(report, folder))) if report else ""


def _round_score(mean: float) -> int:
    """Round a share to points, so that only full marks read 100 and only no marks read 0."""
    if mean > 1 - 1e-9:
        return 100
    return min(max(round(mean * 100), 1), 99) if mean > 1e-9 else 0


def _render_cells(row: RankingRow, folder: Path) -> dict[str, str]:
    """Write the cells here, since a template takes several times as long. Foreign text in them is percent-encoded."""
    entry, link, cells = row.standing.entry, report_link(row, folder), {}
    for task in entry.tasks:
        mean = entry.means.get(task.id)
        score = None if mean is None else _round_score(mean)
        text = units.UNKNOWN if score is None else score
        text = f'<a href="{link}#{quote(task.id)}">{text}</a>' if link else text
        cells[task.id] = f'<td class="{shade(score)}">{text}</td>'
    return cells


def build_grids(view: RankingView, folder: Path) -> Iterator[Grid]:
    scored = view.scored_rows
    for start in range(0, len(scored), _RUNS_PER_GRID):
        rows = scored[start : start + _RUNS_PER_GRID]
        columns = [_render_cells(row, folder) for row in rows]
        groups = defaultdict(list)
        for task in {task.id: task for row in rows for task in row.standing.entry.tasks}.values():
            cells = Markup("".join(column.get(task.id, "<td></td>") for column in columns))
            groups[category_name(view.ranking.suite, task.category, view.say)].append((task, cells))
        yield Grid(start + 1, rows, groups)
