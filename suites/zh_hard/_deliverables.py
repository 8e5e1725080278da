"""Tasks whose result is one or more tables. A checkpoint is a whole column, or a whole group of rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from _answers import Redraw
from _cast import as_csv, traditional, written
from taskkit import Case, Page, Solution, Work, expect, mentions, same

Rows = Mapping[Any, Sequence[Any]]  # The values of each row, by its key. A tuple stands for any one of its items.
# A cell that has no value may say any of these, or be blank.
NONE = ("无", "没有", "未检测", "无依据", "无报告", "无控制人", "无实际控制人")
_BLANKS = ("", "-", "—", "——", "/", "无", "不适用")
_TOTALS = ("合计", "总计", "共计", "总额", "汇总")


def _write_plainly(value: Any) -> str:
    if isinstance(value, tuple):
        return _write_plainly(value[0])
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def _write_otherwise(value: Any) -> str:
    if value is NONE:
        return "—"
    if isinstance(value, tuple):
        return _write_otherwise(value[-1])
    if isinstance(value, bool):
        return "是" if value else "否"
    if isinstance(value, date):
        return written(value)
    if isinstance(value, int | float):
        return f"{value:,.2f}" if value else "—"
    return f"{traditional(value)}（已核对）"


def _matches(cell: str | None, wanted: Any) -> bool:
    return (wanted in (0, NONE) and cell in _BLANKS) or bool(same(cell, wanted))


@dataclass(frozen=True)
class Table:
    file: str
    key: str
    scope: str  # This tells the agent which rows to list.
    columns: Mapping[str, str]  # Each column's name and meaning.
    groups: Mapping[Any, str] = field(default_factory=dict)  # The checkpoint of each row, if not one for each column.
    aliases: Mapping[Any, tuple[str, ...]] = field(default_factory=dict)

    def describe(self) -> str:
        columns = "".join(f"\n- {name}：{meaning}" for name, meaning in self.columns.items())
        return f"{self.file}：{self.scope}。第一列是“{self.key}”，其余各列如下，格子里只写值本身。{columns}"

    def write(self, rows: Rows, otherwise: bool = False) -> str:
        """Write the table. `otherwise` reverses its rows and columns, and spells its values another way."""
        lines = [[self.key, *self.columns]]
        if otherwise:
            lines += [
                [_write_otherwise(value) for value in (self.aliases.get(key, key), *rows[key])]
                for key in reversed(list(rows))
            ]
            lines = [line[::-1] for line in lines]
        else:
            lines += [[_write_plainly(value) for value in (key, *values)] for key, values in rows.items()]
        if self.file.endswith(".md"):
            lines.insert(1, ["---"] * len(lines[0]))
            return "".join(f"| {' | '.join(line)} |\n" for line in lines)
        return as_csv(lines)

    def _read(self, work: Work, rows: Rows) -> tuple[dict[Any, dict[str, Any]], list[str]]:
        """Return the agent's rows by key, and the keys of the rows that should not be there."""
        found: dict[Any, dict[str, Any]] = {}
        extra, plain = [], {str(key): key for key in rows}
        for row in work.table(self.file, self.key)[:1000]:
            cell = row[self.key] or ""
            key = plain.get(cell) or next((k for k in rows if same(cell, (k, *self.aliases.get(k, ())))), None)
            if key is not None and key not in found:
                found[key] = row
            elif cell and not mentions(cell, _TOTALS):
                extra.append(cell)
        return found, extra

    def check(self, work: Work, rows: Rows) -> dict[str, int]:
        found, extra = self._read(work, rows)
        # Each checkpoint's misses, as what was expected and what was found.
        misses: dict[str, list[tuple[str, str]]] = {}
        for key, values in rows.items():
            for column, wanted in zip(self.columns, values, strict=True):
                missed = misses.setdefault(self.groups.get(key, column), [(f"没有 {one}", one) for one in extra])
                cell = found[key][column] if key in found else None
                if not _matches(cell, wanted):
                    label = f"{key} {column}" if self.groups else str(key)
                    missed.append((f"{label}={_write_plainly(wanted)}", f"{label}={'缺' if cell is None else cell}"))
        return {
            name: expect(not missed, [wanted for wanted, _ in missed], [given for _, given in missed])
            for name, missed in misses.items()
        }


def tabulated(
    prompt: str | Sequence[str],
    table: Table,
    solve: Callable[[str], Rows],
    mistakes: Sequence[str],
    files: Mapping[str, str | bytes] | None = None,
    pages: Sequence[Page] = (),
) -> Case:
    """Make a case whose work is one table. `solve` returns its rows after a named mistake, or after none for ""."""
    rows = solve("")
    wrong = {mistake: table.write(solve(mistake)) for mistake in mistakes}
    if table.write(rows) in wrong.values():
        raise Redraw
    *earlier, last = [prompt] if isinstance(prompt, str) else prompt
    return Case(
        prompt=[*earlier, f"{last}\n\n结果存为 {table.describe()}"],
        files=files or {},
        pages=pages,
        outputs=[table.file],
        check=lambda work: table.check(work, rows),
        right=[Solution({table.file: table.write(rows, otherwise)}) for otherwise in (False, True)],
        wrong={mistake: Solution({table.file: text}) for mistake, text in wrong.items()},
    )
