"""Check recent use against budgets and against the user's own past."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median, stdev

from ..core.errors import BadInput
from ..core.statistics import compute_t_critical, estimate_ratio
from ..llm.usage import Prices
from .bill import TokenSpending, read_bill
from .index import queries
from .index.database import UsageIndex
from .index.queries import Period

PAST_DAYS = 28
BUDGET_METRICS = ("usd", "usd_per_day", "usd_per_month", "tokens", "tokens_per_day", "tokens_per_month", "turn_ms")
_BUDGET = re.compile(r"\s*(\w+)\s*<?=\s*\$?(\d{1,15}(?:\.\d*)?|\.\d+)\s*", re.ASCII)
# A rise is clear if it is at least this large, and larger than the past's own scatter allows at this confidence.
_MIN_RATIO, _CONFIDENCE = 1.5, 0.99
_MIN_PAST_DAYS, _MIN_TURNS = 3, 5
_MIN_RISE = {"usd": 0.1, "tokens": 100_000, "turn_ms": 1000}


@dataclass(frozen=True)
class Alert:
    metric: str
    value: float
    limit: float | None = None  # It is set where a budget was passed.
    usual: float | None = None  # It is set for a rise.
    days: float = 0  # The last days that `value` covers.


@dataclass(frozen=True)
class CheckResult:
    alerts: list[Alert]
    compared: list[str]  # The metrics that had enough of a past to be compared with.


def parse_budget(text: str) -> tuple[str, float]:
    if not (found := _BUDGET.fullmatch(text)):
        raise BadInput("usage_budget_form", typed=text)
    if found[1] not in BUDGET_METRICS:
        raise BadInput("budget_metric", metric=found[1], known=", ".join(BUDGET_METRICS))
    return found[1], float(found[2])


def check_use(
    index: UsageIndex, period: Period, prices: Mapping[str, Prices], budgets: Sequence[tuple[str, float]]
) -> CheckResult:
    """Compare the last day, and the whole period, each with the four weeks before it."""
    alerts = [alert for budget in budgets if (alert := _check_budget(index, period, prices, *budget))]
    days = [period.last(number).before(1) for number in range(round(period.days) + PAST_DAYS)]
    spent = [read_bill(index, day, prices).total for day in days]
    unit = "usd" if all(map(_is_mostly_priced, spent)) else "tokens"
    amounts = [(day.usd or 0) if unit == "usd" else day.tokens for day in spent]
    # The first recorded day is only a part of one.
    amounts = amounts[: max((number for number, amount in enumerate(amounts) if amount), default=0)]
    rises: dict[str, Alert] = {}
    compared = []
    for length in sorted({1, round(period.days)}):
        recent, past = ([a for a in part if a] for part in (amounts[:length], amounts[length : length + PAST_DAYS]))
        if len(past) >= _MIN_PAST_DAYS:
            compared.append(f"{unit}_per_day")
            if recent and has_cost_risen(past, recent, unit):
                rises.setdefault(unit, Alert(f"{unit}_per_day", fmean(recent), usual=median(past), days=length))
        window = period.last(length)
        before, after = (queries.list_chat_times(index, part) for part in (window.before(PAST_DAYS), window))
        if min(len(before), len(after)) >= _MIN_TURNS:
            compared.append("turn_ms")
            if has_latency_risen(before, after):
                rises.setdefault("turn_ms", Alert("turn_ms", median(after), usual=median(before), days=length))
    return CheckResult(alerts + list(rises.values()), list(dict.fromkeys(compared)))


def _is_mostly_priced(spent: TokenSpending) -> bool:
    return 2 * spent.unpriced_tokens <= spent.tokens


def _check_budget(
    index: UsageIndex, period: Period, prices: Mapping[str, Prices], metric: str, limit: float
) -> Alert | None:
    period = period.last(1) if metric.endswith("_per_day") else period
    days = max(queries.count_recorded_days(index, period), 1)
    if metric == "turn_ms":
        value = median(queries.list_chat_times(index, period) or [0])
    else:
        bill = read_bill(index, period, prices)
        spent = bill.project_month(bill.total) if metric.endswith("_per_month") else bill.total
        value = (spent.usd or 0) if metric.startswith("usd") else spent.tokens
        if metric.startswith("usd") and value <= limit and not _is_mostly_priced(spent):
            raise BadInput("usage_budget_unpriced", metric=metric, other=metric.replace("usd", "tokens"))
    return Alert(metric, value, limit=limit, days=days) if value > limit else None


def has_cost_risen(past: list[float], recent: list[float], unit: str) -> bool:
    """Test the recent days against the past ones' prediction interval, on logarithms. Idle days are in neither."""
    logs = [math.log(amount) for amount in past]
    shift = fmean(map(math.log, recent)) - fmean(logs)
    scatter = stdev(logs) * math.sqrt(1 / len(past) + 1 / len(recent))
    is_clear = shift > max(math.log(_MIN_RATIO), compute_t_critical(len(past) - 1, _CONFIDENCE) * scatter)
    return is_clear and fmean(recent) - median(past) >= _MIN_RISE[unit]


def has_latency_risen(before: list[float], after: list[float]) -> bool:
    """Turns of one day are more alike than turns of different days, so even the interval's low end must be well up."""
    estimate = estimate_ratio(before, after, confidence=_CONFIDENCE, trim=0.1)
    is_clear = estimate is not None and estimate.ratio >= _MIN_RATIO and estimate.low >= math.sqrt(_MIN_RATIO)
    return is_clear and median(after) - median(before) >= _MIN_RISE["turn_ms"]
