"""Keeps a command within `--max-cost` and `--max-tokens`. An attempt is never cut short, so room is kept for each."""

from collections.abc import Iterable
from typing import Literal

from ..results.suite import Limit, Row
from .options import Options


class Budget:
    """One serves all the runs of a command. An attempt's size is its screenshots in cua, and otherwise 1."""

    def __init__(self, asked: Options) -> None:
        given: dict[Limit, float | None] = {"max_cost": asked.max_cost, "max_tokens": asked.max_tokens}
        self._limits = {name: limit for name, limit in given.items() if limit is not None}
        self._spent = dict.fromkeys(self._limits, 0.0)
        self._dearest = dict.fromkeys(self._limits, 0.0)  # For each unit of size.
        self._reserved, self._measured = 0, False
        self.reached: Limit | None = None
        self.blind: Limit | None = None  # A limit that cannot be kept, since an attempt's share of it is unknown.

    def count(self, rows: Iterable[Row]) -> None:
        """What earlier calls spent on one run. An attempt that was graded twice was made once."""
        for row in {(row.slot, row.started_at): row for row in rows}.values():
            self._add(row)

    def _add(self, row: Row) -> None:
        usages = [row.usage, *([row.judge.usage] if row.judge else [])]
        amounts = {"max_cost": sum(u.cost_usd or 0 for u in usages), "max_tokens": sum(u.tokens for u in usages)}
        for name in self._limits:
            self._spent[name] += amounts[name]
            self._dearest[name] = max(self._dearest[name], amounts[name] / (len(row.answers) or 1))

    def next_model(self) -> None:
        self._measured, self.blind = False, None

    def admit(self, size: int) -> Literal["go", "wait", "stop"]:
        """After "go", call `settle`. Until a model's first attempt has shown what one takes, it runs alone."""
        needs = {name: self._spent[name] + (self._reserved + size) * self._dearest[name] for name in self._limits}
        over = next((name for name, limit in self._limits.items() if needs[name] > limit), None)
        if self._reserved and (over or (self._limits and not self._measured)):
            return "wait"
        if over or self.blind:
            self.reached = over
            return "stop"
        self._reserved += size
        return "go"

    def settle(self, size: int, row: Row | None) -> None:
        self._reserved -= size
        if row:
            self._add(row)
        if row and row.usage.requests:
            self._measured = True
            known = {"max_cost": row.usage.cost_usd, "max_tokens": row.usage.input_tokens}
            self.blind = self.blind or next((name for name in self._limits if known[name] is None), None)
