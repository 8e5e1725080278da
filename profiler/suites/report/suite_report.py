"""The report of a suite run. A suite changes its words by deriving from `SuiteView`."""

from functools import partial

from ...render.charts import Bar
from ...render.report import (
    Bars,
    Block,
    Bullets,
    Cell,
    Figure,
    Figures,
    Graphic,
    Header,
    Heading,
    Meter,
    PerOutput,
    Prose,
    Report,
    Section,
    Table,
    Tags,
)
from ...render.text import plain
from ...render.units import points
from .card import build_card
from .suite_view import Category, SuiteView, format_interval

_MOST_FAILED = 10


def _bars(categories: list[Category]) -> Bars:
    bars = []
    for one in categories:
        detail = " · ".join(filter(None, (one.tasks, one.time, one.cost)))
        bars.append(Bar("total", 0, one.score or 0, one.name, points(one.score), detail, one.interval))
    return Bars(bars)


def _categories(view: SuiteView) -> Section:
    title, hint = view.categories_heading
    page: list[Block] = [Prose([hint], "muted"), _bars(view.categories)]
    for heading, group in view.breakdowns:
        page += [Heading(heading), _bars(group)]
    names = ("category", "score", "interval", "tasks", "time", "cost")
    rows: list[list[Cell]] = [
        [c.name, points(c.score), format_interval(c.interval), c.tasks, c.time, c.cost, Meter((c.score or 0) / 100)]
        for c in view.categories
    ]
    table = Table([*(view.say(f"suite.column.{name}") for name in names), ""], rows, words=(0, 6))
    others = [" · ".join(f"{one.name} {points(one.score)}" for one in group) for _, group in view.breakdowns]
    return Section(title, [PerOutput(page, [table, Prose(others, "muted")])], "groups")


def _failed_checks(view: SuiteView) -> Section:
    """The page has these with each attempt."""
    say, rows = view.say, []
    for row in view.summary.rows:
        for name, mismatch in row.automated.mismatches.items() if row.automated else ():
            found = plain(mismatch.found, 60) or say("suite.mismatch.nothing")
            rows.append([row.task_id, plain(name, 40), plain(mismatch.expected, 60), found])
    headers = [say("suite.column.task"), "", say("suite.mismatch.expected"), say("suite.mismatch.found")]
    more = [say("suite.mismatch.more", count=len(rows) - _MOST_FAILED)] if len(rows) > _MOST_FAILED else []
    text: list[Block] = [Table(headers, rows[:_MOST_FAILED], words=range(4)), Prose(more, "muted")]
    return Section(say("suite.mismatch.title"), [PerOutput(text=text)])


def _known_faults(view: SuiteView) -> Section:
    say, faults = view.say, view.faults
    page = (Prose([say("suite.faults.hint")], "muted"), Bullets(faults))
    text = [Prose([say("suite.faults_in_report", count=len(faults))])]
    return Section(say("suite.faults"), [PerOutput(page, text)] if faults else [])


def build_report(view: SuiteView) -> Report:
    say, folder, comparison_lines = view.say, view.summary.folder, view.comparison_lines
    header = Header(
        view.title,
        view.headline,
        view.badges,
        [Prose([view.precision], "muted"), Tags(view.subject), Prose([view.comparability])],
        Graphic("suite.html", "score", (view.score if view.has_score else None,)),
        verdict=[Prose(comparison_lines[:1])],
    )
    sections = [
        *view.lead_sections,
        Section("", [Figures([Figure(label, value) for label, value in view.figures])]),
        *([_categories(view)] if view.shows_categories else []),
        Section(say("suite.moved"), [Bullets(comparison_lines[1:]), view.moved_tasks]),
        Section(say("page.time"), [Bars(view.time_bars, stacked=True)]),
        _failed_checks(view),
        _known_faults(view),
    ]
    files = [say("file.run", path=folder.path), say("file.report", path=folder.page_file)]
    return Report(header, sections, view.content, notes=view.notes, files=files, card=partial(build_card, view.summary))
