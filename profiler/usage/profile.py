"""Add up the times, prompts and failures of a period's turns, one session at a time."""

import heapq
from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from itertools import pairwise

from ..core.statistics import median_of_known
from ..core.turn import Turn
from ..llm.usage import Prices
from ..openclaw.events.messages import OWN_RUNTIME
from ..openclaw.events.past_turns import Origin
from ..speed.findings.timing import CacheUse, compute_cache_use, pair_successive_calls
from . import timeline
from .index import queries
from .index.database import UsageIndex
from .index.queries import Period
from .index.schema import IndexedSession, IndexedTurn
from .savings import TurnCost, weigh_turn
from .waterfall import group_waiting_turns

_TOP_COUNT = 10
# A turn that is stopped in a tool may store a call that ends at once, and was never sent.
_MIN_SENT_MS = 200
# Providers keep a prompt for about five minutes, so a miss after a longer pause is to be expected.
CACHE_LIFE_MS = 300_000


@dataclass
class ToolRecord:
    times_ms: "array[float]" = field(default_factory=lambda: array("d"))
    failures: int = 0
    failed_ms: float = 0


@dataclass(frozen=True)
class ToolRow:
    name: str
    calls: int
    failures: int
    total_ms: float
    median_ms: float | None
    max_ms: float | None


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


def _compute_cache_use_between(first: IndexedTurn, second: IndexedTurn, compacted_at: list[float]) -> CacheUse:
    earlier, later = first.figures.turn.answered_calls[-1:], second.figures.turn.answered_calls[:1]
    is_cached = later and second.at + later[0].start_ms - first.end_at < CACHE_LIFE_MS
    is_compacted = any(first.at < at < second.end_at for at in compacted_at)
    return compute_cache_use(zip(earlier, later, strict=False) if is_cached and not is_compacted else [])


def _count_calls_without_usage(indexed: IndexedTurn, *, is_steered: bool) -> int:
    turn = indexed.figures.turn
    if turn.runtime != OWN_RUNTIME:
        # Codex has one sum for a turn and the message that steered it, and stores that with the second.
        return 0 if indexed.calls or is_steered else len(turn.answered_calls)
    # A provider bills a request that was given up on, and never says how much.
    given_up = [c for c in turn.calls if c.error in ("aborted", "stalled") and c.end_ms - c.start_ms >= _MIN_SENT_MS]
    return sum(not call.prompt_tokens for call in turn.answered_calls + given_up)


class UsageProfile:
    def __init__(self, index: UsageIndex, period: Period, prices: Mapping[str, Prices]) -> None:
        self._index, self._prices = index, prices
        self.runtimes: Counter[str] = Counter()
        self.turns_estimated = 0
        self.failed_turns: Counter[tuple[str, int | None]] = Counter()  # By kind of error and status.
        self.retried_calls: Counter[tuple[str, int | None]] = Counter()  # The failed calls of turns that were answered.
        self.retried_turns = 0
        # Turns, by the model that failed and the one that answered.
        self.fallbacks: Counter[tuple[str, str]] = Counter()
        self.fallback_ms = 0.0
        self.sessions = self.partly_read_sessions = self.calls_without_usage = 0
        self.damaged_sessions = queries.count_damaged_sessions(index, period)
        self.unrecorded_turns = queries.count_unrecorded_turns(index, period)
        self.turns: Counter[Origin] = Counter()
        self.timed_turns = 0
        self.prep_ms: array[float] = array("d")  # For each timed turn in which it is known.
        self.turn_costs: list[TurnCost] = []
        self.turn_ms: dict[date, array[float]] = defaultdict(lambda: array("d"))
        self.chat_prompts: dict[date, array[float]] = defaultdict(lambda: array("d"))
        self.ms_by_part = dict.fromkeys(timeline.KINDS, 0.0)
        self.slowest_turns: list[tuple[float, float, str]] = []  # The length, the start and the id of each.
        self.tools: dict[str, ToolRecord] = defaultdict(ToolRecord)
        self.prompt_tokens = self.cache_read_tokens = self.cache_write_tokens = 0
        self.cache_within_turns = self.cache_across_turns = CacheUse(0, 0, 0)
        self.growth: list[PromptGrowth] = []
        self.compactions = 0
        self.compaction_ms: list[float] = []
        self.skills_read: set[str] = set()  # As digests.
        for session in queries.read_sessions(index, period):
            self.skills_read.update(skill for turn in session.turns for skill in turn.figures.skills_read)
            if session.own_turns or not session.turns:
                self._add_session(replace(session, turns=session.own_turns))

    def _add_session(self, session: IndexedSession) -> None:
        self.sessions += 1
        self.partly_read_sessions += session.has_calls_without_turn
        compacted_at = [compaction.at for compaction in session.compactions]
        steered = {first.id for first, second in pairwise(session.turns) if second.continuation == "steering"}
        for previous, indexed in zip([None, *session.turns], session.turns, strict=False):
            within = compute_cache_use(pair_successive_calls(indexed.figures.turn))
            across = _compute_cache_use_between(previous, indexed, compacted_at) if previous else CacheUse(0, 0, 0)
            self.cache_within_turns += within
            self.cache_across_turns += across
            self.turn_costs.append(weigh_turn(indexed, within + across, self._prices))
            self.calls_without_usage += _count_calls_without_usage(indexed, is_steered=indexed.id in steered)
            self._add_turn(indexed)
        lengths = (
            (max(turn.end_at for turn in group) - group[0].at, group[0].at, group[0].id)
            for group in group_waiting_turns(self._index, session.turns)
            if all(turn.figures.timed for turn in group)
        )
        self.slowest_turns = heapq.nlargest(_TOP_COUNT, [*self.slowest_turns, *lengths])
        self.compactions += len(session.compactions)
        self.compaction_ms += [call.took_ms for call in session.compactions if call.took_ms is not None]
        calls = (call for indexed in session.turns for call in indexed.figures.turn.answered_calls)
        if sizes := [call.prompt_tokens for call in calls if call.prompt_tokens]:
            first, origin = session.turns[0], Counter(turn.origin for turn in session.turns).most_common(1)[0][0]
            growth = PromptGrowth(max(sizes), sizes[0], first.at, len(session.turns), len(session.compactions), origin)
            self.growth = heapq.nlargest(_TOP_COUNT, [*self.growth, growth])

    def _add_failures(self, turn: Turn, retry_ms: float) -> None:
        failed = [call for call in turn.calls if call.failed and call.error != "aborted"]
        if turn.outcome == "error" and turn.error != "aborted":
            self.failed_turns[turn.error or "other", turn.calls[-1].http_status] += 1
        elif failed and turn.answered_calls:
            self.retried_turns += 1
            self.retried_calls.update((call.error or "other", call.http_status) for call in failed)
            primary, answering = failed[0].model, turn.answered_calls[-1].model
            if primary and answering and primary != answering:
                self.fallbacks[primary, answering] += 1
                self.fallback_ms += retry_ms

    def _add_turn(self, indexed: IndexedTurn) -> None:
        figures, turn, day = indexed.figures, indexed.figures.turn, to_local_date(indexed.at)
        split = timeline.sum_by_kind(timeline.list_spans(indexed), turn.end_ms)
        self._add_failures(turn, split["retry"])
        self.runtimes[turn.runtime or OWN_RUNTIME] += 1
        self.turns_estimated += figures.is_estimated
        self.turns[indexed.origin] += 1
        answered = turn.answered_calls
        for call in answered:
            self.prompt_tokens += call.prompt_tokens or 0
            self.cache_read_tokens += call.cache_read_tokens
            self.cache_write_tokens += call.cache_write_tokens
        prompt_tokens = next((call.prompt_tokens for call in answered if call.prompt_tokens), 0)
        if indexed.origin == "chat" and prompt_tokens:
            self.chat_prompts[day].append(prompt_tokens)
        for tool in turn.real_tools:
            record, ms = self.tools[tool.name], tool.end_ms - tool.start_ms
            record.failures += not tool.ok
            record.failed_ms += ms if figures.timed and not tool.ok else 0
            record.times_ms.append(ms if figures.timed else -1)
        if not figures.timed:
            return
        self.timed_turns += 1
        if figures.prep_known:
            self.prep_ms.append(split["prep"])
        if indexed.origin == "chat" and turn.outcome == "ok" and not figures.is_open:
            self.turn_ms[day].append(turn.end_ms)
        for kind, ms in split.items():
            self.ms_by_part[kind] += ms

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
