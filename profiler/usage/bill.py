"""What a period's model calls cost, by day, source, agent, model and scheduled job."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, TypeVar

from ..llm.prices import compute_cost_usd
from ..llm.usage import Prices, TokenUsage
from ..openclaw.events.past_turns import Origin
from .index import queries
from .index.database import UsageIndex
from .index.queries import Period

MONTH_DAYS = 30
Key = TypeVar("Key", bound=Hashable)


@dataclass
class TokenSpending:
    tokens: int = 0
    usd: float | None = None
    unpriced_tokens: int = 0

    def add(self, tokens: int, usd: float | None) -> None:
        self.tokens += tokens
        if usd is None:
            self.unpriced_tokens += tokens
        else:
            self.usd = (self.usd or 0) + usd

    def __add__(self, other: "TokenSpending") -> "TokenSpending":
        usd = None if self.usd is None and other.usd is None else (self.usd or 0) + (other.usd or 0)
        return TokenSpending(self.tokens + other.tokens, usd, self.unpriced_tokens + other.unpriced_tokens)

    def scale(self, factor: float) -> "TokenSpending":
        usd = None if self.usd is None else self.usd * factor
        return TokenSpending(round(self.tokens * factor), usd, round(self.unpriced_tokens * factor))


class Workload(NamedTuple):
    """Turns of one kind, whose sizes can be compared from period to period."""

    origin: Origin
    agent: str
    job: str | None


@dataclass(frozen=True)
class BillLine:
    day: date
    workload: Workload
    model: str | None
    purpose: str
    has_turn: bool
    usage: TokenUsage
    usd: float | None


def price_usage(usage: TokenUsage, model: str | None, prices: Mapping[str, Prices]) -> float | None:
    """Return the recorded cost, or else the cost at the model's prices, or None where neither is known."""
    if usage.usd is None and model in prices:
        return compute_cost_usd(usage, prices[model or ""])
    return usage.usd


def add_up(lines: Iterable[BillLine]) -> TokenSpending:
    total = TokenSpending()
    for line in lines:
        total.add(line.usage.total, line.usd)
    return total


@dataclass(frozen=True)
class Bill:
    period: Period
    recorded_days: float
    lines: list[BillLine]
    turns: Counter[Workload]  # With the runs of jobs that only the scheduler's log has.
    benchmark: TokenSpending  # The benchmark's sessions, and the turns that drove it, are in no other figure.
    prices: Mapping[str, Prices]
    # The tokens in the gateway's own totals beyond those that could be read, or None if it gave no totals.
    remainder_tokens: int | None = None

    @property
    def total(self) -> TokenSpending:
        total = add_up(self.lines)
        if self.remainder_tokens:
            total.add(self.remainder_tokens, None)
        return total

    @property
    def months(self) -> float:
        """The recorded time in months. Less than a day says nothing of the hours that it lacks, and counts as one."""
        return max(self.recorded_days, 1) / MONTH_DAYS

    def project_month(self, spent: TokenSpending) -> TokenSpending:
        return spent.scale(1 / self.months)

    def group(self, key: Callable[[BillLine], Key]) -> dict[Key, TokenSpending]:
        """Add the lines up by `key`, with the dearest group first. A group without lines is empty."""
        groups: dict[Key, TokenSpending] = defaultdict(TokenSpending)
        for line in self.lines:
            groups[key(line)].add(line.usage.total, line.usd)
        return defaultdict(
            TokenSpending, sorted(groups.items(), key=lambda item: (-(item[1].usd or 0), -item[1].tokens))
        )

    def sum_origin(self, origin: Origin, day: date | None = None) -> TokenSpending:
        return add_up(line for line in self.lines if line.workload.origin == origin and day in (None, line.day))

    def count_tokens_for(self, purpose: str) -> int:
        return sum(line.usage.total for line in self.lines if line.purpose == purpose)


def read_bill(
    index: UsageIndex, period: Period, prices: Mapping[str, Prices], remainder_tokens: int | None = None
) -> Bill:
    lines, benchmark, turns = [], TokenSpending(), Counter[Workload]()
    for day, origin, agent, job, model, purpose, has_turn, is_benchmark, _, count, *tokens, usd in index.query(
        f"""SELECT date(c.at / 1000, 'unixepoch', 'localtime'), c.origin, s.agent, coalesce(t.job, s.job), c.model,
            c.purpose, c.turn IS NOT NULL, s.is_benchmark OR {queries.IS_BENCHMARK_TURN}, c.usd IS NULL,
            count(*), sum(input), sum(cache_read), sum(cache_write), sum(output), sum(usd)
        FROM calls c JOIN sessions s ON s.id = c.session LEFT JOIN turns t ON t.id = c.turn
        WHERE c.at >= :since AND c.at < :until AND s.agent = coalesce(:agent, s.agent)
        GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9""",
        **period.values,
    ):
        fresh, read, written, output = tokens
        usage, workload = TokenUsage(fresh, read, written, output, 0, usd), Workload(origin, agent, job)
        cost = price_usage(usage, model, prices)
        if is_benchmark:
            benchmark.add(usage.total, cost)
        else:
            lines.append(BillLine(date.fromisoformat(day), workload, model, purpose, bool(has_turn), usage, cost))
            turns[workload] += count if purpose == "job_run" else 0
    counting = f"""SELECT t.origin, s.agent, coalesce(t.job, s.job), count(*) {queries.OWN_TURNS_IN_PERIOD}
        GROUP BY 1, 2, 3"""
    for origin, agent, job, count in index.query(counting, **period.values):
        turns[Workload(origin, agent, job)] += count
    return Bill(period, queries.count_recorded_days(index, period), lines, turns, benchmark, prices, remainder_tokens)
