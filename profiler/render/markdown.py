"""Write Markdown in which no text from a user or a model is read as markup or a mention."""

import re
from collections.abc import Iterable, Sequence

_MARKUP = re.compile(r"[\\`*_\[\]<>|~#&$!]")
# What a forge would turn into a link or a mention.
_LINKING = re.compile(r"@|:(?=//)|(?<=www)\.|(?<=\S):(?=[\w+-]+:)", re.IGNORECASE)


def escaped(text: str) -> str:
    return _LINKING.sub("\\g<0>\u200b", _MARKUP.sub(r"\\\g<0>", text))


def table(headers: Sequence[str], rows: Iterable[Sequence[str]], aligns: Sequence[str]) -> str:
    rows = list(rows)
    filled = [index for index in range(len(headers)) if any(row[index] for row in rows)]
    cells = [[escaped(row[index]) for index in filled] for row in (headers, *rows)]
    cells.insert(1, [aligns[index] for index in filled])
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(line)}" for line in lines)


def code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"
