"""The prompt table and the findings on the terminal, which several commands show."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text as Styled

from ...render.terminal import Cell, bar, heading, lines, prose, table
from ...render.text import Translator
from .advice import Advisor
from .prompt_table import PromptRow, PromptTable


def bill_table(bill: PromptTable, rows: Sequence[PromptRow]) -> Table:
    cells: list[list[Cell]] = [
        [row.label, Styled(row.detail, "dim"), row.tokens, row.share, row.cost, row.gain, bar(row.fraction)]
        for row in rows
    ]
    return table(["", "", *bill.headers, ""], cells, right=(2, 3, 4, 5))


def advice(out: Console, advisor: Advisor, say: Translator) -> None:
    if advisor.findings or advisor.cleared:
        heading(out, say("page.findings" if advisor.findings else "findings.none"))
    for number, found in enumerate(advisor.findings, 1):
        lines(out, [" · ".join(filter(None, (f"{number}. {found.title}", found.weight)))], "bold yellow")
        prose(out, [found.evidence, found.remedy], bullet="  ")
        lines(out, found.commands, "cyan", "   $ ")
    if advisor.findings and advisor.cleared:
        heading(out, say("page.cleared"))
    prose(out, advisor.cleared, "dim", "·")
