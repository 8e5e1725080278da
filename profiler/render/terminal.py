"""Print a report on the terminal."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import rich.table
import rich.text
from rich.console import Console

from .report import Block, Bullets, Cell, Heading, Items, Meter, Notes, Prose, Report, Section, Styled, Table, Tone
from .text import Translator
from .text_layout import TextBlock, reduce_blocks

_METER_WIDTH = 20
_PIPE_WIDTH = 120
STYLES: dict[Tone, str] = {
    "plain": "",
    "muted": "dim",
    "strong": "bold",
    "good": "green",
    "fair": "yellow",
    "bad": "red",
}


def open_console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console


def print_lines(console: Console, lines: Iterable[str], style: str = "", prefix: str = "") -> None:
    """Print lines without wrapping them, so that a path or a command can be copied."""
    for line in lines:
        console.print(prefix + line, style=style, soft_wrap=True)


def print_prose(console: Console, lines: Iterable[str], style: str = "", prefix: str = "") -> None:
    """Wrap each line under its prefix. A pipe gets whole lines, which an agent can pass on and grep can find."""
    for line in filter(None, lines):
        text = rich.text.Text(line)
        rows = text.wrap(console, max(console.width - len(prefix), 20)) if console.is_terminal else [text]
        for number, row in enumerate(rows):
            print_lines(console, [row.plain.rstrip()], style, " " * len(prefix) if number else prefix)


def _cell(cell: Cell) -> rich.text.Text:
    match cell:
        case Meter(fraction, _, start):
            whole, half = divmod(round(min(max(fraction, 0), 1) * _METER_WIDTH * 2), 2)
            bar = "█" * whole + "▌" * half or ("▏" if start else "")
            # Table cells lose their leading spaces, so the way up to the bar is dotted.
            lead = "·" * min(round(start * _METER_WIDTH), _METER_WIDTH - len(bar))
            return rich.text.Text.assemble((lead, "dim"), (bar, "cyan"))
        case Styled(text, tone, detail):
            return rich.text.Text.assemble((text, STYLES[tone]), (f"  {detail}" if detail else "", "dim"))
    return rich.text.Text(cell)


def _print_table(console: Console, table: Table) -> None:
    columns = table.filled_columns
    grid = rich.table.Table(box=None, pad_edge=False, header_style="dim", show_header=any(table.headers))
    for index in columns:
        grid.add_column(table.headers[index], justify="left" if index in table.words else "right", overflow="fold")
    for row in table.rows:
        grid.add_row(*(_cell(row[index]) for index in columns))
    console.print(grid)


def _print_items(console: Console, block: Items) -> None:
    for number, item in enumerate(block.items, 1):
        marker = f"{number}. " if block.numbered else "- "
        tone: Tone = item.status.tone if item.status else "fair" if block.numbered else "plain"
        indent = " " * len(marker)
        print_prose(console, [item.heading], f"bold {STYLES[tone]}", marker)
        print_prose(console, item.lines, prefix=indent)
        print_lines(console, item.commands, "cyan", f"{indent}$ ")


def _print_block(console: Console, block: TextBlock) -> None:
    match block:
        case Heading(text):
            console.print()
            print_lines(console, [text], "bold")
        case Prose(lines, tone):
            print_prose(console, lines, STYLES[tone])
        case Bullets(lines, tone):
            print_prose(console, lines, STYLES[tone], "- ")
        case Notes(lines):
            print_prose(console, lines, "yellow", "! ")
        case Table():
            _print_table(console, block)
        case Items():
            _print_items(console, block)


class _Printer:
    """Puts one blank line between the parts of a report."""

    def __init__(self, say: Translator, console: Console) -> None:
        self.console, self._say, self._begun = console, say, False

    def begin_part(self) -> None:
        if self._begun:
            self.console.print()
        self._begun = True

    def print_blocks(self, blocks: Iterable[Block]) -> None:
        for block in reduce_blocks(blocks, self._say):
            _print_block(self.console, block)

    def print_section(self, section: Section, style: str = "bold") -> None:
        if blocks := reduce_blocks(section.blocks, self._say):
            self.begin_part()
            print_prose(self.console, [section.title], style)
            for block in blocks:
                _print_block(self.console, block)


def print_report(report: Report, say: Translator, console: Console | None = None) -> None:
    printer = _Printer(say, console or open_console())
    if report.alert:
        printer.print_section(report.alert, "bold red")
    if header := report.header:
        printer.begin_part()
        badges = ((f"  [{badge}]", "bold yellow") for badge in header.badges)
        printer.console.print(rich.text.Text.assemble((header.headline, "bold"), *badges))
        printer.print_blocks(header.blocks)
        printer.print_section(Section("", header.verdict))
    for section in report.sections:
        printer.print_section(section)
    if notes := [*report.notes, *report.private_notes]:
        printer.begin_part()
        print_lines(printer.console, notes, "yellow", "! ")
    if report.files:
        printer.begin_part()
        print_lines(printer.console, report.files)


class Screen:
    """The whole terminal, on which one report replaces another."""

    def __init__(self, console: Console, say: Translator) -> None:
        self._console, self._say = console, say

    @property
    def height(self) -> int:
        return self._console.height

    def show(self, report: Report, footer: str) -> None:
        with self._console.capture() as capture:
            print_report(report, self._say, self._console)
            print_lines(self._console, ["", footer], "dim")
        with self._console:  # One write, so that it does not flicker.
            self._console.clear()
            self._console.out("\n".join(capture.get().splitlines()[: self.height]), end="")


@contextmanager
def open_screen(say: Translator) -> Iterator[Screen]:
    console = open_console()
    with console.screen():
        yield Screen(console, say)
