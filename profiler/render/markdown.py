"""Write a report as Markdown. It names no path, and nothing in it is read as markup, a link or a mention."""

import re
from collections.abc import Iterable

from .report import Block, Bullets, Cell, Heading, Items, Meter, Notes, Prose, Report, Section, Styled, Table
from .text import Translator
from .text_layout import TextBlock, reduce_blocks

_MARKUP = re.compile(r"[\\`*_\[\]<>|~#&$!]")
# A forge would turn these into a link or a mention. A zero-width space after them prevents it.
_LINKING = re.compile(r"@|:(?=//)|(?<=www)\.|(?<=\S):(?=[\w+-]+:)", re.IGNORECASE)


def _escape(text: str) -> str:
    return _LINKING.sub("\\g<0>\u200b", _MARKUP.sub(r"\\\g<0>", text))


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def _bold(text: str) -> str:
    return f"**{_escape(text)}**" if text else ""


def _cell(cell: Cell) -> str:
    if isinstance(cell, Styled):
        return _escape(f"{cell.text} ({cell.detail})" if cell.detail else cell.text)
    return "" if isinstance(cell, Meter) else _escape(cell)


def _table(table: Table) -> str:
    columns = [index for index in table.filled_columns if not isinstance(table.rows[0][index], Meter)]
    rows = [[_cell(row[index]) for index in columns] for row in (table.headers, *table.rows)]
    rows.insert(1, ["---" if index in table.words else "--:" for index in columns])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _items(block: Items, say: Translator) -> str:
    lines = []
    for item in block.items:
        parts = [_bold(item.heading), _escape(say.sentences(item.lines)), *map(_code, item.commands)]
        lines.append(" ".join(["1." if block.numbered else "-", *filter(None, parts)]))
    return "\n".join(lines)


def _block(block: TextBlock, say: Translator) -> str:
    match block:
        case Heading(text):
            return _bold(text)
        case Prose(lines, tone):
            return "\n\n".join(map(_bold if tone == "strong" else _escape, filter(None, lines)))
        case Bullets(lines) | Notes(lines):
            return "\n".join(f"- {_escape(line)}" for line in lines if line)
        case Table():
            return _table(block)
        case Items():
            return _items(block, say)


def _blocks(blocks: Iterable[Block], say: Translator) -> list[str]:
    return [_block(block, say) for block in reduce_blocks(blocks, say)]


def _section(section: Section, say: Translator) -> list[str]:
    blocks = _blocks(section.blocks, say)
    return [_bold(section.title), *blocks] if blocks else []


def render_markdown(report: Report, say: Translator) -> str:
    parts = _section(report.alert, say) if report.alert else []
    if header := report.header:
        headline = " ".join([header.headline, *(f"({badge})" for badge in header.badges)])
        parts.append(f"### {_escape(' · '.join(dict.fromkeys([header.title, headline])))}")
        parts += _blocks([*header.blocks, *header.verdict], say)
    for section in (*report.sections, Section(say("page.notes"), [Notes(report.notes)])):
        parts += _section(section, say)
    return "\n\n".join(filter(None, parts))
