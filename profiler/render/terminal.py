"""What terminal output is made of. Nothing printed here is read as markup."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text as Styled

from .charts import Bar

_BAR_WIDTH = 20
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


def prose(out: Console, texts: Iterable[str], style: str = "", bullet: str = "") -> None:
    """Wrapped, and indented under its bullet."""
    for text in filter(None, texts):
        lead = f"{bullet} " if bullet else ""
        # A pipe gets whole lines, which an agent can pass on and grep can find.
        rows = Styled(text).wrap(out, max(out.width - len(lead), 20)) if out.is_terminal else [Styled(text)]
        lines(out, [(" " * len(lead) if n else lead) + row.plain.rstrip() for n, row in enumerate(rows)], style)


def headline(out: Console, text: str, badges: Iterable[str]) -> None:
    out.print(Styled.assemble((text, "bold"), *((f"  [{badge}]", "bold yellow") for badge in badges)))


def heading(out: Console, text: str) -> None:
    out.print()
    lines(out, [text], "bold")


def ending(out: Console, notes: Sequence[str], files: Iterable[str]) -> None:
    if notes:
        out.print()
        lines(out, notes, "yellow", "! ")
    out.print()
    lines(out, files)


def bar(fraction: float) -> Styled:
    halves = round(min(max(fraction, 0), 1) * _BAR_WIDTH * 2)
    return Styled("█" * (halves // 2) + "▌" * (halves % 2), "cyan")


def split(out: Console, title: str, bars: Sequence[Bar]) -> None:
    if bars:
        heading(out, title)
        out.print(table([""] * 4, ([b.label, b.value, b.detail, bar(b.width / 100)] for b in bars), right=(1, 2)))
