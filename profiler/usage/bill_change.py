"""Split the change between two bills into its causes.

A workload's cost is turns x (prompt size x the price of its cached and fresh parts + reply size x its price). Each
factor gets its Shapley value: its effect, averaged over every order in which the factors could have changed. The parts
then add up to the whole change.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

from ..llm.usage import Prices, TokenUsage
from .bill import Bill, BillLine, TokenSpending, Workload, add_up

FACTORS = ("turns", "prompts", "cache", "models", "replies")
UNEXPLAINED = "unexplained"
_PRICE_NAMES = ("input", "cacheRead", "cacheWrite", "output")


@dataclass(frozen=True)
class _Factors:
    turns: float
    prompts: float
    cache: tuple[float, ...]  # The shares of the prompt that were fresh, read from the cache, and written to it.
    models: tuple[float, ...]  # The price of a token of each of those three kinds, and of a reply.
    replies: float

    @property
    def cost(self) -> float:
        prompt_price = sum(share * price for share, price in zip(self.cache, self.models, strict=False))
        return self.turns * (self.prompts * prompt_price + self.replies * self.models[3])


@dataclass(frozen=True)
class BillChange:
    before: Bill
    scale: float  # It brings the earlier bill to the later one's number of recorded days.
    spent_before: TokenSpending
    spent_after: TokenSpending
    tokens: dict[str, float]
    usd: dict[str, float] | None
    by_workload: dict[Workload, float]  # In dollars if `usd` is known, else in tokens.


def compare_bills(before: Bill, after: Bill) -> BillChange | None:
    """Return None if the earlier period has no calls, or too few recorded days to stand for it."""
    if not before.lines or before.recorded_days < min(1, before.period.days):
        return None
    scale = max(after.recorded_days, 1) / before.recorded_days
    spent_before, spent_after = add_up(before.lines).scale(scale), add_up(after.lines)
    tokens, tokens_by_workload = _split(before, after, scale, in_usd=False)
    tokens[UNEXPLAINED] = spent_after.tokens - spent_before.tokens - sum(tokens.values())
    if spent_before.usd is None or spent_after.usd is None:
        return BillChange(before, scale, spent_before, spent_after, tokens, None, tokens_by_workload)
    usd, usd_by_workload = _split(before, after, scale, in_usd=True)
    usd[UNEXPLAINED] = spent_after.usd - spent_before.usd - sum(usd.values())
    return BillChange(before, scale, spent_before, spent_after, tokens, usd, usd_by_workload)


def _split(before: Bill, after: Bill, scale: float, *, in_usd: bool) -> tuple[dict[str, float], dict[Workload, float]]:
    parts, by_workload = dict.fromkeys(FACTORS, 0.0), {}
    old_lines, new_lines = _group_by_workload(before), _group_by_workload(after)
    for workload in old_lines.keys() | new_lines.keys():
        old = _measure(old_lines[workload], before.turns[workload], before.prices, in_usd=in_usd)
        new = _measure(new_lines[workload], after.turns[workload], after.prices, in_usd=in_usd)
        old = old and replace(old, turns=old.turns * scale)
        by_workload[workload] = (new.cost if new else 0) - (old.cost if old else 0)
        if not (old and new):
            parts["turns"] += by_workload[workload]
            continue
        # Without the price of each kind of token, a change in the cache cannot be told from one in the model.
        has_prices = all(
            line.usd is None or line.model in after.prices for line in old_lines[workload] + new_lines[workload]
        )
        for name in FACTORS if has_prices or not in_usd else ("turns", "prompts", "replies"):
            parts[name] += _compute_shapley_value(name, old, new)
    return parts, by_workload


def _group_by_workload(bill: Bill) -> dict[Workload, list[BillLine]]:
    """Group the lines, leaving out calls whose turns are not known and so cannot be counted."""
    groups = defaultdict(list)
    for line in bill.lines:
        if line.usage.total and (line.has_turn or line.purpose != "reply"):
            groups[line.workload].append(line)
    return groups


def _list_counts(usage: TokenUsage) -> tuple[int, ...]:
    return usage.input, usage.cache_read, usage.cache_write, usage.output


def _compute_unit_prices(line: BillLine, prices: Mapping[str, Prices]) -> list[float]:
    """Return the price of a token of each kind, in the proportions of the list prices, to add up to the line's cost."""
    listed = prices.get(line.model or "", {"input": 1.0})
    weights = [listed.get(name, listed["input"]) for name in _PRICE_NAMES]
    weighted = sum(count * weight for count, weight in zip(_list_counts(line.usage), weights, strict=True))
    return [weight * (line.usd or 0) / weighted if weighted else 0 for weight in weights]


def _measure(lines: list[BillLine], turns: int, prices: Mapping[str, Prices], *, in_usd: bool) -> _Factors | None:
    if not lines:
        return None
    counts = [_list_counts(line.usage) for line in lines]
    unit_prices = [_compute_unit_prices(line, prices) if in_usd else [1.0] * 4 for line in lines]
    totals = [sum(kind) for kind in zip(*counts, strict=True)]
    mean_prices = []
    for kind, total in enumerate(totals):
        weights = [line[kind] if total else sum(line) for line in counts]
        mean_prices.append(sum(w * unit[kind] for w, unit in zip(weights, unit_prices, strict=True)) / sum(weights))
    prompt, turns = sum(totals[:3]), max(turns, 1)
    shares = tuple(total / prompt for total in totals[:3]) if prompt else (1, 0, 0)
    return _Factors(turns, prompt / turns, shares, tuple(mean_prices), totals[3] / turns)


def _compute_shapley_value(name: str, old: _Factors, new: _Factors) -> float:
    others, value = [other for other in FACTORS if other != name], 0.0
    for size in range(len(FACTORS)):
        for changed in combinations(others, size):
            without = replace(old, **{other: getattr(new, other) for other in changed})
            effect = replace(without, **{name: getattr(new, name)}).cost - without.cost
            value += effect / (len(FACTORS) * math.comb(len(others), size))
    return value
