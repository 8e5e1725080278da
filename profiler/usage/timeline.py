"""Lay a past turn out in time, and say what each moment of it was waiting for."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from ..core.turn import ModelCall
from .index.schema import IndexedTurn

Kind = Literal["queue", "prep", "retry", "compaction", "model", "tool", "subagent", "unaccounted"]
KINDS: tuple[Kind, ...] = ("queue", "prep", "retry", "compaction", "model", "tool", "subagent", "unaccounted")
# Where spans overlap, the time goes to the kind that comes first here.
_PRECEDENCE: tuple[Kind, ...] = ("subagent", "compaction", "queue", "tool", "model", "retry", "prep", "unaccounted")


@dataclass(frozen=True)
class Span:
    kind: Kind
    start_ms: float
    end_ms: float
    name: str = ""  # A tool, a model, the kind of queue, or the id of a subagent's turn.
    error: str | None = None
    call: ModelCall | None = None
    tokens: int | None = None
    usd: float | None = None
    is_estimated: bool = False
    is_background: bool = False  # The turn did not wait for it.

    @property
    def ms(self) -> float:
        return self.end_ms - self.start_ms


def list_spans(indexed: IndexedTurn, origin_at: float | None = None) -> list[Span]:
    """List what the turn's records show, in milliseconds since `origin_at` or else since the turn began."""
    figures, turn = indexed.figures, indexed.figures.turn
    shift, first_call_ms = 0 if origin_at is None else indexed.at - origin_at, turn.calls[0].start_ms
    spans = [Span("unaccounted" if figures.is_start_ambiguous else "prep", shift, shift + first_call_ms)]
    if figures.queued_ms:
        spans.append(Span("queue", shift, shift + figures.queued_ms, "session"))
    if indexed.slot_wait:
        start, end = (shift + min(max(at - indexed.at, 0), first_call_ms) for at in indexed.slot_wait)
        spans.append(Span("queue", start, end, "slot"))
    spans += [Span("compaction", shift + start, shift + end, is_estimated=True) for start, end in figures.compactions]
    for call, following in zip(turn.calls, [*turn.calls[1:], None], strict=True):
        is_retry = call.failed and call.error != "aborted"
        end = following.start_ms if is_retry and following else call.end_ms  # A retry's span includes the pause.
        name = call.answered_by or call.model or ""
        spans.append(Span("retry" if is_retry else "model", shift + call.start_ms, shift + end, name, call.error, call))
    for tool in turn.real_tools:
        spans.append(Span("tool", shift + tool.start_ms, shift + tool.end_ms, tool.name, None if tool.ok else "tool"))
    return spans


def attribute_time(spans: Sequence[Span], end_ms: float) -> Iterator[tuple[Span | None, float, float]]:
    """Cut the time into pieces, each with the span that it is put down to, or None where nothing covers it.

    Of tools that overlap, the one that ends first gets the time, so a tool is blamed only for what it added.
    """
    pending = sorted((span for span in spans if not span.is_background), key=lambda span: -span.start_ms)
    edges = {min(max(ms, 0), end_ms) for span in pending for ms in (span.start_ms, span.end_ms)}
    active: list[tuple[int, float, int, Span]] = []
    for start, end in pairwise(sorted(edges | {0, end_ms})):
        while pending and pending[-1].start_ms <= start:
            span = pending.pop()
            heapq.heappush(active, (_PRECEDENCE.index(span.kind), span.end_ms, len(pending), span))
        while active and active[0][1] <= start:
            heapq.heappop(active)
        yield active[0][3] if active else None, start, end


def sum_by_kind(spans: Sequence[Span], end_ms: float) -> dict[Kind, float]:
    totals = dict.fromkeys(KINDS, 0.0)
    for span, start, end in attribute_time(spans, end_ms):
        totals[span.kind if span else "unaccounted"] += end - start
    return totals


def group_continued_turns(turns: Sequence[IndexedTurn]) -> list[list[IndexedTurn]]:
    """Join each turn of a session with those that went on with it, since the person waited through all of them."""
    groups: list[list[IndexedTurn]] = []
    for turn in turns:
        if groups and turn.continuation:
            groups[-1].append(turn)
        else:
            groups.append([turn])
    return groups
