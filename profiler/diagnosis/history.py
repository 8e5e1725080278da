"""Add up past sessions, one at a time, so that memory does not grow with their number."""

import heapq
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import pairwise

from ..openclaw.archive import PastSession
from ..openclaw.transcript import ORIGINS, Origin, PastTurn
from ..scoring.statistics import middle
from .timing import CacheUse, cache_use, steps

_KEPT = 10
# Providers keep a prompt for about five minutes, so a miss after a longer pause is to be expected.
_CACHE_LIFE_MS = 300_000
PARTS = ("prep", "model", "tool", "other")


@dataclass
class Spent:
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
class Growth:
    """One session's prompt, from its first call in the period to its largest."""

    peak_tokens: int
    first_tokens: int
    at: float
    turns: int
    compactions: int
    origin: Origin


def day_of(at: float) -> date:
    return datetime.fromtimestamp(at / 1000).date()


class Profile:
    def __init__(self, days: int) -> None:
        self.days = days
        self.sessions = self.damaged = self.partly_read = self.calls_without_usage = 0
        self.turns: Counter[Origin] = Counter()
        self.timed_turns = 0
        self.prep_ms: array[float] = array("d")  # Of the timed turns in which it is known.
        self.spent: dict[date, dict[Origin, Spent]] = defaultdict(lambda: defaultdict(Spent))
        self.turn_ms: dict[date, array[float]] = defaultdict(lambda: array("d"))
        self.chat_prompts: dict[date, array[float]] = defaultdict(lambda: array("d"))
        self.split = dict.fromkeys(PARTS, 0.0)
        self.slowest: list[SlowTurn] = []
        self.tools: dict[str, ToolRecord] = defaultdict(ToolRecord)
        self.prompt_tokens = self.cache_read_tokens = self.cache_write_tokens = 0
        self.cache_within = self.cache_across = CacheUse(0, 0, 0)
        self.growth: list[Growth] = []
        self.compactions = 0
        self.compaction_ms: list[float] = []
        self.skills_read: set[str] = set()

    def add(self, session: PastSession) -> None:
        self.damaged += session.damaged
        if not (session.turns or session.earlier):
            return
        self.sessions += 1
        self.partly_read += bool(session.earlier)
        for spend in (*session.earlier, *(spend for past in session.turns for spend in past.spends)):
            self.spent[day_of(spend.at)][spend.origin].add(spend.tokens, spend.usd, 0 if spend.usd else spend.tokens)
        for past in session.turns:
            self._add_turn(past)
        self.cache_across += cache_use(
            (first.turn.answered[-1], second.turn.answered[0])
            for first, second in pairwise(session.turns)
            if first.turn.answered and second.turn.answered
            if second.at - first.at - first.turn.end_ms < _CACHE_LIFE_MS
        )
        self.compactions += len(session.compactions)
        self.compaction_ms += [done.gap_ms for done in session.compactions if done.gap_ms is not None]
        if sizes := [call.prompt_tokens for past in session.turns for call in past.turn.answered if call.prompt_tokens]:
            first, origin = session.turns[0], Counter(past.origin for past in session.turns).most_common(1)[0][0]
            growth = Growth(max(sizes), sizes[0], first.at, len(session.turns), len(session.compactions), origin)
            self.growth = heapq.nlargest(_KEPT, [*self.growth, growth])

    def _add_turn(self, past: PastTurn) -> None:
        turn = past.turn
        self.turns[past.origin] += 1
        self.skills_read |= past.skills_read
        self.cache_within += cache_use(steps(turn))
        for call in turn.answered:
            self.calls_without_usage += not call.prompt_tokens
            self.prompt_tokens += call.prompt_tokens or 0
            self.cache_read_tokens += call.cache_read_tokens
            self.cache_write_tokens += call.cache_write_tokens
        prompt_tokens = (turn.answered[0].prompt_tokens or 0) if turn.answered else 0
        if past.origin == "chat" and prompt_tokens:
            self.chat_prompts[day_of(past.at)].append(prompt_tokens)
        for tool in turn.real_tools:
            self.tools[tool.name].failures += not tool.ok
            self.tools[tool.name].times_ms.append(tool.end_ms - tool.start_ms if past.timed else -1)
        if not past.timed:
            return
        phases = turn.split()
        split = {"prep": phases["prep"], "model": phases["wait"], "tool": phases["tool"], "other": phases["other"]}
        self.timed_turns += 1
        self.prep_ms.extend([phases["prep"]] if past.prep_known else [])
        if past.origin == "chat":
            self.turn_ms[day_of(past.at)].append(turn.end_ms)
        for part, ms in split.items():
            self.split[part] += ms
        longest = max(turn.real_tools, key=lambda tool: tool.end_ms - tool.start_ms, default=None)
        name = longest.name if longest else None
        slow = SlowTurn(turn.end_ms, past.at, past.origin, split, len(turn.calls), prompt_tokens, name)
        self.slowest = heapq.nlargest(_KEPT, [*self.slowest, slow])

    def total(self, *origins: Origin, day: date | None = None) -> Spent:
        total = Spent()
        for by_origin in self.spent.values() if day is None else [self.spent[day]]:
            for origin, spent in by_origin.items():
                if origin in (origins or ORIGINS):
                    total.add(spent.tokens, spent.usd, spent.unpriced_tokens)
        return total

    @property
    def cache_reported(self) -> bool:
        return bool(self.cache_read_tokens or self.cache_write_tokens)

    @property
    def cache_hit_rate(self) -> float | None:
        return self.cache_read_tokens / self.prompt_tokens if self.cache_reported else None

    @property
    def usual_chat_prompt(self) -> float | None:
        return middle([size for sizes in self.chat_prompts.values() for size in sizes])

    def tool_rows(self) -> list[ToolRow]:
        """By the time that they took in all."""
        rows = []
        for name, record in self.tools.items():
            times = [ms for ms in record.times_ms if ms >= 0]
            rows.append(
                ToolRow(
                    name, len(record.times_ms), record.failures, sum(times), middle(times), max(times, default=None)
                )
            )
        return sorted(rows, key=lambda row: (-row.total_ms, row.name))
