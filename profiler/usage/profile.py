"""Add up past sessions, one at a time, so that memory does not grow with their number."""

import heapq
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import pairwise

from ..core.statistics import median_of_known
from ..core.turn import Phase, Turn
from ..llm.prices import compute_cost_usd
from ..openclaw.config.pricing import PriceBook
from ..openclaw.events.messages import OWN_RUNTIME
from ..openclaw.events.past_turns import ORIGINS, CallSpending, Origin, PastTurn
from ..openclaw.past.past_sessions import PastSession
from ..speed.findings.timing import CacheUse, compute_cache_use, pair_successive_calls

_TOP_COUNT = 10
# Providers keep a prompt for about five minutes, so a miss after a longer pause is to be expected.
_CACHE_LIFE_MS = 300_000
# The phase that corresponds to each part of a past turn.
PHASE_BY_PART: dict[str, Phase] = {"prep": "prep", "retry": "retry", "model": "wait", "tool": "tool", "other": "other"}


@dataclass
class TokenSpending:
    tokens: int = 0
    usd: float | None = None
    unpriced_tokens: int = 0

    def add(self, tokens: int, usd: float | None, unpriced_tokens: int) -> None:
        self.tokens += tokens
        self.unpriced_tokens += unpriced_tokens
        self.usd = self.usd if usd is None else (self.usd or 0) + usd


@dataclass
class ToolRecord:
    times_ms: "array[float]" = field(default_factory=lambda: array("d"))
    failures: int = 0


@dataclass(frozen=True)
class ToolRow:
    name: str
    calls: int
    failures: int
    total_ms: float
    median_ms: float | None
    max_ms: float | None


@dataclass(frozen=True, order=True)
class SlowTurn:
    ms: float
    at: float
    origin: Origin = field(compare=False)
    split: dict[str, float] = field(compare=False)
    calls: int = field(compare=False)
    prompt_tokens: int = field(compare=False)
    slowest_tool: str | None = field(compare=False)


@dataclass(frozen=True, order=True)
class PromptGrowth:
    """How one session's prompt grew, from its first call in the period to its largest."""

    peak_tokens: int
    first_tokens: int
    at: float
    turns: int
    compactions: int
    origin: Origin


def to_local_date(at: float) -> date:
    return datetime.fromtimestamp(at / 1000).date()


class UsageProfile:
    def __init__(self, days: int, prices: PriceBook | None = None) -> None:
        self.days, self._prices = days, prices
        self.benchmark_spending = TokenSpending()  # Benchmark sessions are left out of every other figure.
        # The tokens in the gateway's own totals beyond those that could be read, or None if it gave no totals.
        self.remainder_tokens: int | None = None
        self.tokens_by_purpose: Counter[str] = Counter()
        self.runtimes: Counter[str] = Counter()
        self.turns_estimated = 0
        self.failed_turns: Counter[tuple[str, int | None]] = Counter()  # By kind of error and status.
        self.retried_calls: Counter[tuple[str, int | None]] = Counter()  # The failed calls of turns that were answered.
        self.retried_turns = 0
        # Turns, by the model that failed and the one that answered.
        self.fallbacks: Counter[tuple[str, str]] = Counter()
        self.fallback_ms = 0.0
        self.sessions = self.damaged_sessions = self.partly_read_sessions = self.calls_without_usage = 0
        self.unrecorded_turns = 0
        self.turns: Counter[Origin] = Counter()
        self.timed_turns = 0
        self.prep_ms: array[float] = array("d")  # For each timed turn in which it is known.
        self.spending_by_day: dict[date, dict[Origin, TokenSpending]] = defaultdict(lambda: defaultdict(TokenSpending))
        self.turn_ms: dict[date, array[float]] = defaultdict(lambda: array("d"))
        self.chat_prompts: dict[date, array[float]] = defaultdict(lambda: array("d"))
        self.ms_by_part = dict.fromkeys(PHASE_BY_PART, 0.0)
        self.slowest_turns: list[SlowTurn] = []
        self.tools: dict[str, ToolRecord] = defaultdict(ToolRecord)
        self.prompt_tokens = self.cache_read_tokens = self.cache_write_tokens = 0
        self.cache_within_turns = self.cache_across_turns = CacheUse(0, 0, 0)
        self.growth: list[PromptGrowth] = []
        self.compactions = 0
        self.compaction_ms: list[float] = []
        self.skills_read: set[str] = set()

    def add(self, session: PastSession) -> None:
        self.damaged_sessions += session.damaged
        self.unrecorded_turns += 0 if session.is_benchmark else session.unrecorded_turns
        spends = [*session.earlier_calls, *(spend for past in session.turns for spend in past.spends)]
        origin = session.turns[-1].origin if session.turns else "chat"
        spends += [
            CallSpending(compaction.at, origin, compaction.usage, compaction.model, "compaction", True)
            for compaction in session.compactions
        ]
        if session.is_benchmark:
            for spend in spends:
                self._add_spend(self.benchmark_spending, spend)
        if session.is_benchmark or not (session.turns or spends):
            return
        self.sessions += 1
        self.partly_read_sessions += bool(session.earlier_calls)
        for spend in spends:
            self._add_spend(self.spending_by_day[to_local_date(spend.at)][spend.origin], spend)
            self.tokens_by_purpose[spend.purpose] += spend.usage.total
        for past in session.turns:
            self._add_turn(past)
        self.cache_across_turns += compute_cache_use(
            (first.turn.answered_calls[-1], second.turn.answered_calls[0])
            for first, second in pairwise(session.turns)
            if first.turn.answered_calls and second.turn.answered_calls
            if second.at - first.at - first.turn.end_ms + second.turn.answered_calls[0].start_ms < _CACHE_LIFE_MS
            if not any(first.at < compaction.at < second.at + second.turn.end_ms for compaction in session.compactions)
        )
        self.compactions += len(session.compactions)
        self.compaction_ms += [compaction.gap_ms for compaction in session.compactions if compaction.gap_ms is not None]
        if sizes := [
            call.prompt_tokens for past in session.turns for call in past.turn.answered_calls if call.prompt_tokens
        ]:
            first, origin = session.turns[0], Counter(past.origin for past in session.turns).most_common(1)[0][0]
            growth = PromptGrowth(max(sizes), sizes[0], first.at, len(session.turns), len(session.compactions), origin)
            self.growth = heapq.nlargest(_TOP_COUNT, [*self.growth, growth])

    def _add_spend(self, spent: TokenSpending, spend: CallSpending) -> None:
        prices = self._prices.look_up(spend.model) if self._prices and spend.model and not spend.usage.usd else None
        usd = compute_cost_usd(spend.usage, prices) if prices else spend.usage.usd
        spent.add(spend.usage.total, usd, 0 if usd else spend.usage.total)

    def _add_failures(self, turn: Turn) -> None:
        failed = [call for call in turn.calls if call.failed and call.error != "aborted"]
        if turn.outcome == "error" and turn.error != "aborted":
            self.failed_turns[turn.error or "other", turn.calls[-1].http_status] += 1
        elif failed and turn.answered_calls:
            self.retried_turns += 1
            self.retried_calls.update((call.error or "other", call.http_status) for call in failed)
            primary, answering = failed[0].model, turn.answered_calls[-1].model
            if primary and answering and primary != answering:
                self.fallbacks[primary, answering] += 1
                self.fallback_ms += turn.sum_by_phase()["retry"]

    def _add_turn(self, past: PastTurn) -> None:
        turn = past.turn
        self._add_failures(turn)
        self.runtimes[turn.runtime or OWN_RUNTIME] += 1
        self.turns_estimated += any(spend.estimated for spend in past.spends)
        self.turns[past.origin] += 1
        self.skills_read |= past.skills_read
        self.cache_within_turns += compute_cache_use(pair_successive_calls(turn))
        for call in turn.answered_calls:
            self.calls_without_usage += not call.prompt_tokens and (turn.runtime == OWN_RUNTIME or not past.spends)
            self.prompt_tokens += call.prompt_tokens or 0
            self.cache_read_tokens += call.cache_read_tokens
            self.cache_write_tokens += call.cache_write_tokens
        prompt_tokens = next((call.prompt_tokens for call in turn.answered_calls if call.prompt_tokens), 0)
        if past.origin == "chat" and prompt_tokens:
            self.chat_prompts[to_local_date(past.at)].append(prompt_tokens)
        for tool in turn.real_tools:
            self.tools[tool.name].failures += not tool.ok
            self.tools[tool.name].times_ms.append(tool.end_ms - tool.start_ms if past.timed else -1)
        if not past.timed:
            return
        phases = turn.sum_by_phase()
        split = {part: phases[phase] for part, phase in PHASE_BY_PART.items()}
        self.timed_turns += 1
        if past.prep_known:
            self.prep_ms.append(phases["prep"])
        if past.origin == "chat" and turn.outcome == "ok":
            self.turn_ms[to_local_date(past.at)].append(turn.end_ms)
        for part, ms in split.items():
            self.ms_by_part[part] += ms
        longest = max(turn.real_tools, key=lambda tool: tool.end_ms - tool.start_ms, default=None)
        name = longest.name if longest else None
        slow = SlowTurn(turn.end_ms, past.at, past.origin, split, len(turn.calls), prompt_tokens, name)
        self.slowest_turns = heapq.nlargest(_TOP_COUNT, [*self.slowest_turns, slow])

    def sum_spending(self, *origins: Origin, day: date | None = None) -> TokenSpending:
        total = TokenSpending()
        for by_origin in self.spending_by_day.values() if day is None else [self.spending_by_day[day]]:
            for origin, spent in by_origin.items():
                if origin in (origins or ORIGINS):
                    total.add(spent.tokens, spent.usd, spent.unpriced_tokens)
        if not origins and day is None and self.remainder_tokens:
            total.add(self.remainder_tokens, None, self.remainder_tokens)
        return total

    @property
    def main_runtime(self) -> str:
        return self.runtimes.most_common(1)[0][0] if self.runtimes else OWN_RUNTIME

    @property
    def is_cache_reported(self) -> bool:
        return bool(self.cache_read_tokens or self.cache_write_tokens)

    @property
    def cache_hit_rate(self) -> float | None:
        return self.cache_read_tokens / self.prompt_tokens if self.is_cache_reported else None

    @property
    def median_chat_prompt_tokens(self) -> float | None:
        return median_of_known([size for sizes in self.chat_prompts.values() for size in sizes])

    def summarise_tools(self) -> list[ToolRow]:
        """Summarise each tool, sorted by total time with the longest first."""
        rows = []
        for name, record in self.tools.items():
            times = [ms for ms in record.times_ms if ms >= 0]
            rows.append(
                ToolRow(
                    name,
                    len(record.times_ms),
                    record.failures,
                    sum(times),
                    median_of_known(times),
                    max(times, default=None),
                )
            )
        return sorted(rows, key=lambda row: (-row.total_ms, row.name))
