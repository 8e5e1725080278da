"""A scorecard on the terminal."""

from rich.table import Table
from rich.text import Text as Styled

from ...render import terminal
from ...render.terminal import Cell, lines, table
from . import terminal_sections
from .result_view import ResultView

_COLOURS = {"ok": "green", "failed": "red", "timeout": "red", "better": "green", "same": "yellow", "worse": "red"}


def show(view: ResultView) -> None:
    out, say = terminal.console(), view.say
    if view.invalidity:
        terminal.prose(out, view.invalidity[:1], "bold red")
        terminal.prose(out, view.invalidity[1:], "red", "-")
        out.print()
    terminal.headline(out, view.headline, view.badges)
    lines(out, filter(None, (" · ".join(view.subject), view.precision, view.formula)), "dim")
    out.print()
    out.print(_metrics(view))
    if view.tests:
        out.print()
        out.print(_tests(view))
    terminal.split(out, say("time.round", time=view.breakdown.round_time), view.breakdown.bars)
    terminal.prose(out, view.breakdown.lines)
    if view.bill:
        terminal.heading(out, say("page.bill"))
        out.print(terminal_sections.bill_table(view.bill, view.bill.kinds))
        terminal.prose(out, [say("bill.see_report")], "dim")
    terminal_sections.advice(out, view.advisor, say)
    if view.comparison_line:
        terminal.heading(out, view.comparison_line)
        terminal.prose(out, [view.cause], "bold")
        terminal.prose(out, [view.shares_line])
        terminal.prose(out, view.differences, bullet="-")
        lines(out, view.comparison_warnings, "yellow", "! ")
    if view.gate_lines:
        out.print()
        terminal.prose(out, view.gate_lines, "bold")
    terminal.ending(out, view.notes, view.files)


def _metrics(view: ResultView) -> Table:
    rows: list[list[Cell]] = []
    for row in view.metrics:
        change = row.change
        verdict = Styled(f"{change.light} {change.word}", _COLOURS.get(change.verdict, "")) if change else ""
        compared = [change.before, change.percent, verdict, Styled(change.confidence, "dim")] if change else [""] * 4
        rows.append(
            [Styled(row.label, "" if row.scored else "dim"), row.value, Styled(row.caveat, "yellow"), *compared]
        )
    headers = [
        view.say(f"column.{name}") if name else "" for name in ("metric", "value", "", "baseline", "change", "", "")
    ]
    return table(headers, rows, right=(1, 3, 4))


def _tests(view: ResultView) -> Table:
    rows: list[list[Cell]] = [
        [
            f"{test.id} {test.name}",
            test.duration,
            test.tokens,
            Styled(test.word, _COLOURS.get(test.status, "yellow")),
            test.reason,
        ]
        for test in view.tests
    ]
    return table(
        [*(view.say(f"column.{name}") for name in ("test", "time", "output", "result")), ""], rows, right=(1, 2)
    )
