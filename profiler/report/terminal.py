"""A scorecard on the terminal. Nothing printed here is read as markup."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text as Styled

from .view import View

_COLOURS = {"ok": "green", "failed": "red", "timeout": "red", "better": "green", "same": "yellow", "worse": "red"}
Cell = str | Styled


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = 120
    return made


def table(headers: Sequence[str], rows: Iterable[Sequence[Cell]], right: Sequence[int] = ()) -> Table:
    """A column with nothing in it is left out."""
    rows = list(rows)
    filled = [index for index in range(len(headers)) if any(row[index] for row in rows)]
    grid = Table(box=None, pad_edge=False, header_style="dim", show_header=any(headers))
    for index in filled:
        grid.add_column(headers[index], justify="right" if index in right else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(row[index] for index in filled))
    return grid


def lines(out: Console, texts: Iterable[str], style: str = "", prefix: str = "") -> None:
    """Unwrapped, so that a path can be copied."""
    for text in texts:
        out.print(prefix + text, style=style, soft_wrap=True)


def show(view: View) -> None:
    out, say, score = console(), view.say, view.card.score
    headline = say("score.headline", score=view.score, grade=score.grade) if score else view.score
    out.print(Styled.assemble((headline, "bold"), *((f"  [{badge}]", "bold yellow") for badge in view.badges)))
    lines(out, filter(None, (" · ".join(view.subject), view.precision, view.formula)), "dim")
    out.print()
    out.print(_metrics(view))
    if view.tests:
        out.print()
        out.print(_tests(view))
    if view.comparison_line:
        out.print()
        lines(out, [view.comparison_line], "bold")
        lines(out, view.comparison_warnings, "yellow", "! ")
    if view.notes:
        out.print()
        lines(out, view.notes, "yellow", "! ")
    out.print()
    lines(out, view.files)


def _metrics(view: View) -> Table:
    rows: list[list[Cell]] = []
    for row in view.metrics:
        change = row.change
        verdict = Styled(f"{change.light} {change.word}", _COLOURS[change.verdict]) if change else ""
        compared = [change.before, change.percent, verdict, Styled(change.confidence, "dim")] if change else [""] * 4
        rows.append(
            [Styled(row.label, "" if row.scored else "dim"), row.value, Styled(row.caveat, "yellow"), *compared]
        )
    headers = [
        view.say(f"column.{name}") if name else "" for name in ("metric", "value", "", "baseline", "change", "", "")
    ]
    return table(headers, rows, right=(1, 3, 4))


def _tests(view: View) -> Table:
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
