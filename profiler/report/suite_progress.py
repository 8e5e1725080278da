"""What a suite run says before and while it works."""

import time
from collections.abc import Callable, Iterable
from statistics import fmean

from ..results.suite import Row
from ..suites import estimate, summary, tally
from ..suites.planning import Plan
from ..suites.task import Task
from . import units
from .suite_view import points, why
from .text import Text


def outlook(plan: Plan, wanted: list[tuple[Task, int]], say: Text) -> list[str]:
    """The cost, and whatever will be missing from the result."""
    cost, setup = estimate.of(plan, wanted), plan.run.setup
    lines = [say("progress.subject", version=setup.openclaw, model=setup.model)]
    if cost.attempts:
        figures = {"attempts": cost.attempts, "tokens": units.whole(cost.tokens), "calls": estimate.CALLS_A_TURN}
        price = say("suite.cost.price", usd=units.dollars(cost.usd)) if cost.usd else say("suite.cost.no_price")
        longest = say("suite.cost.time", time=units.roughly(cost.longest_s))
        lines.append(say.sentences([say("suite.cost", **figures), price, longest]))
    if cost.judged and plan.judge.usable:
        lines.append(
            say("suite.cost.judge", model=plan.judge.model, count=cost.judged, tokens=units.whole(cost.judge_tokens))
        )
    elif cost.judged:
        lines.append(say("suite.cost.no_judge", count=cost.judged))
    if skipped := list(dict.fromkeys(task.id for task, _ in wanted if task.obstacle)):
        lines.append(say("suite.cost.skipped", tasks=", ".join(skipped)))
    lines += [] if setup.sandbox else [say("suite.cost.unconfined")]
    return lines + [say.problem(problem) for problem in plan.warnings]


class Tracker:
    """Gives `show` a line about each finished attempt, and the standing: score so far, cost and time left."""

    def __init__(self, earlier: Iterable[Row], left: int, say: Text, show: Callable[[str, str], None]) -> None:
        self._rows = {row.slot: row for row in earlier}
        self._total, self._left, self._say, self._show = left, left, say, show
        self._ran = 0
        self._began: float | None = None
        self.left_s: float | None = None

    def began(self) -> None:
        self._began = self._began or time.monotonic()

    def finished(self, row: Row) -> None:
        say, self._rows[row.slot] = self._say, row
        self._left -= 1
        if self._began and row.status != "skipped":
            self._ran += 1
            self.left_s = (time.monotonic() - self._began) / self._ran * self._left
        parts = [row.task_id + (f" #{row.sample}" if row.sample > 1 else "")]
        parts += [points(row.score * 100)] if row.score is not None else []
        parts += [say(f"suite.status.{row.status}")] if row.status != "ok" else []
        parts += [units.duration(row.duration_s * 1000)] if row.duration_s else []
        self._show(" · ".join(filter(None, [*parts, why(row, say)])), self.standing)

    @property
    def standing(self) -> str:
        say, rows = self._say, self._rows.values()
        means, usage = summary.task_means(rows).values(), tally.total(row.usage for row in rows)
        parts = [f"{self._total - self._left}/{self._total}"]
        parts += [say("suite.so_far", score=points(fmean(means) * 100))] if means else []
        tokens = [say("suite.attempt.tokens", tokens=units.whole(usage.tokens))] if usage.tokens else []
        parts += [units.dollars(usage.cost_usd)] if usage.cost_usd else tokens
        parts += [say("suite.time_left", time=units.roughly(self.left_s))] if self.left_s else []
        return " · ".join(parts)
