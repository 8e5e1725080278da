"""What each finding's fix would save. A fix takes a share off each turn, so fixes that overlap multiply."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ..llm.prices import compute_cost_usd
from ..llm.usage import Prices, TokenUsage
from ..speed.findings.finding import Finding
from ..speed.findings.timing import CacheUse
from .bill import price_usage
from .index.schema import IndexedCall, IndexedTurn

# A chat that is begun afresh when it reaches the size of the finding `long_chats` has about this size on average.
SHORT_CHAT_TOKENS = 40_000
# The findings whose fix saves tokens. The others save only time.
_COSTLY_FINDINGS = ("heartbeat", "cache_misses", "long_chats", "failing_tool", "failed_turns", "retries")


@dataclass(frozen=True, slots=True)
class TurnCost:
    at: float
    tokens: int
    usd: float | None
    # For each fix that bears on the turn, the share that it would save: of the cost, or of the tokens without prices.
    shares: dict[str, float]


def name_fix(finding: Finding) -> str | None:
    """Return the name under which a finding's fix is in `TurnCost.shares`, or None if it saves only time."""
    kind = "retries" if finding.id == "failing_primary" else finding.id
    return (f"{kind}:{finding.subject}" if finding.subject else kind) if kind in _COSTLY_FINDINGS else None


def weigh_turn(indexed: IndexedTurn, cache: CacheUse, prices: Mapping[str, Prices]) -> TurnCost:
    """`cache` covers the turn's calls that repeated a prompt which the provider could still have held."""
    turn, calls = indexed.figures.turn, indexed.calls
    costs = [price_usage(call.usage, call.model, prices) for call in calls]
    tokens, usd = sum(call.usage.total for call in calls), sum(filter(None, costs)) or None
    weights = [(cost or 0) / usd if usd else call.usage.total / tokens for call, cost in zip(calls, costs, strict=True)]
    weighted, has_failed = list(zip(calls, weights, strict=True)), turn.outcome == "error" and turn.error != "aborted"
    shares = {
        "failed_turns": float(has_failed),
        "retries": 0 if has_failed else sum(weight for call, weight in weighted if call.purpose == "failed_call"),
    }
    answered = turn.answered_calls
    if indexed.origin == "heartbeat":
        shares["heartbeat"] = 1
    if indexed.origin == "chat" and (sizes := [call.prompt_tokens for call in answered if call.prompt_tokens]):
        excess = sum(max(size - SHORT_CHAT_TOKENS, 0) for size in sizes) / sum(sizes)
        shares["long_chats"] = excess * sum(weight * _find_prompt_share(call, prices) for call, weight in weighted)
    if cache.calls and calls:
        shares["cache_misses"] = _find_cache_share(cache, calls, usd, prices)
    for name in {tool.name for tool in turn.real_tools}:
        # Each failure costs the call that reads it, and tools that fail together share that call.
        failures = (tool for tool in turn.real_tools if tool.name == name and not tool.ok)
        readers = {sum(call.start_ms < tool.end_ms for call in answered) for tool in failures} - {len(answered)}
        shares[f"failing_tool:{name}"] = len(readers) / max(len(answered), 1)
    return TurnCost(indexed.at, tokens, usd, shares)


def _find_prompt_share(call: IndexedCall, prices: Mapping[str, Prices]) -> float:
    listed = prices.get(call.model or "", {"input": 1.0})
    return 1 - compute_cost_usd(TokenUsage(output=call.usage.output), listed) / compute_cost_usd(call.usage, listed)


def _find_cache_share(
    cache: CacheUse, calls: list[IndexedCall], usd: float | None, prices: Mapping[str, Prices]
) -> float:
    missed, listed = cache.repeated_tokens - cache.read_tokens, prices.get(calls[-1].model or "", {})
    if not usd:
        return min(missed / sum(call.usage.total for call in calls), 1)
    uncached = TokenUsage(sum(c.usage.input for c in calls), 0, sum(c.usage.cache_write for c in calls))
    if "cacheRead" not in listed or not uncached.total:
        return 0
    paid = compute_cost_usd(uncached, listed) / uncached.total
    return min(max(missed * (paid - listed["cacheRead"] / 1e6), 0) / usd, 1)


def sum_saving_usd(costs: Collection[TurnCost], fixes: Collection[str]) -> float | None:
    """Return what the fixes would have saved together, or None if no turn that they bear on has a price."""
    savings = [
        cost.usd * (1 - math.prod(1 - cost.shares.get(fix, 0) for fix in fixes))
        for cost in costs
        if cost.usd is not None and not cost.shares.keys().isdisjoint(fixes)
    ]
    return sum(savings) if savings else None
