"""Reduce a report's blocks to the few kinds that the terminal and Markdown can both print."""

from collections.abc import Iterable

from .report import (
    Bars,
    Block,
    Bullets,
    Cell,
    Facts,
    Figure,
    Figures,
    Heading,
    Items,
    Meter,
    Notes,
    Prose,
    Styled,
    Table,
    Tags,
    select_blocks,
)
from .text import Translator

TextBlock = Heading | Prose | Bullets | Notes | Table | Items


def _figure_row(figure: Figure) -> list[Cell]:
    row: list[Cell] = [figure.label, figure.value, Styled(figure.caveat, "fair")]
    if change := figure.change:
        return [*row, change.before, change.percent, change.label, Styled(change.confidence, "muted")]
    return [*row, "", "", "", ""]


def _figures_table(block: Figures, say: Translator) -> Table:
    """Build the table of figures. It needs headers only when it has a baseline's column."""
    compared = any(figure.change for figure in block.figures)
    names = ("metric", "value", "", "baseline", "change", "", "")
    headers = [say(f"column.{name}") if name and compared else "" for name in names]
    return Table(headers, [_figure_row(figure) for figure in block.figures], words=(0, 2, 5, 6))


def _reduce(block: Block, say: Translator) -> TextBlock:
    match block:
        case Tags(texts):
            return Prose([" · ".join(filter(None, texts))], "muted")
        case Facts(pairs):
            return Table(["", ""], pairs, words=(0, 1))
        case Figures():
            return _figures_table(block, say)
        case Bars(bars):
            rows: list[list[Cell]] = [[bar.label, bar.value, bar.detail, Meter(bar.width / 100)] for bar in bars]
            return Table(["", "", "", ""], rows, words=(0, 3))
    assert isinstance(block, TextBlock)
    return block


def reduce_blocks(blocks: Iterable[Block], say: Translator) -> list[TextBlock]:
    return [_reduce(block, say) for block in select_blocks(blocks, for_page=False)]
