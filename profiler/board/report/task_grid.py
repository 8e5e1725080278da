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
_RUNS_A_GRID = 25


@dataclass(frozen=True)
class Grid:
    first: int
    lines: Sequence[RankingRow]
    # Each task with its cells, by category.
    groups: dict[str, list[tuple[PlannedTask, Markup]]]


def shade(score: float | None) -> str:
    return "" if score is None else f"s{min(int(score // 20), 4)}"


def report_link(line: RankingRow, folder: Path) -> str:
    report = line.standing.entry.page
    return quote(os.fsencode(os.path.relpath(report, folder))) if report else ""


def _cells(line: RankingRow, folder: Path) -> dict[str, str]:
    """Write the cells here, since a template takes several times as long. Foreign text in them is percent-encoded."""
    entry, link, cells = line.standing.entry, report_link(line, folder), {}
    for task in entry.tasks:
        mean = entry.means.get(task.id)
        # Only full marks read 100, and only none 0.
        score = mean if mean is None else min(max(round(mean * 100), int(mean > 1e-9)), 99 + (mean > 1 - 1e-9))
        text = units.UNKNOWN if score is None else score
        text = f'<a href="{link}#{quote(task.id)}">{text}</a>' if link else text
        cells[task.id] = f'<td class="{shade(score)}">{text}</td>'
    return cells


def build_grids(view: RankingView, folder: Path) -> Iterator[Grid]:
    scored = view.lines[: len(view.ranking.scored)]
    for start in range(0, len(scored), _RUNS_A_GRID):
        lines = scored[start : start + _RUNS_A_GRID]
        columns = [_cells(line, folder) for line in lines]
        groups = defaultdict(list)
        for task in {task.id: task for line in lines for task in line.standing.entry.tasks}.values():
            cells = Markup("".join(column.get(task.id, "<td></td>") for column in columns))
            groups[category_name(view.ranking.suite, task.category, view.say)].append((task, cells))
        yield Grid(start + 1, lines, groups)
