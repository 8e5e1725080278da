"""Explain one turn: its spans, with their tokens and cost, and the cause of most of its time."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from ..llm.usage import Prices
from ..openclaw.events.messages import CLAUDE_CODE, OWN_RUNTIME
from ..openclaw.events.past_turns import YIELD_TOOL
from ..openclaw.events.turn_builder import to_usage
from . import timeline
from .bill import TokenSpending, price_usage
from .index import queries
from .index.database import UsageIndex
from .index.queries import MAX_TURN_MS
from .index.schema import SHOWN_ID_CHARS, IndexedCall, IndexedTurn, IndexState
from .timeline import Kind, Span

SUBAGENT_WAITS = (YIELD_TOOL, "agents_wait", "subagents")
_MAX_SPAWN_DEPTH = 5
_MIN_SLOT_WAIT_MS = 2000
_RESULT_DELAY_MS = 30_000


@dataclass(frozen=True)
class Waterfall:
    turns: list[IndexedTurn]  # The turn, and those that went on with it.
    agent: str
    end_ms: float
    spans: list[Span]  # In order of their starts. Together they cover the whole time.
    ms_by_kind: dict[Kind, float]
    ms_by_name: Counter[tuple[Kind, str]]
    spent: TokenSpending  # With the subagents and the compactions.
    may_hide_retries: bool = False  # The release lets a provider's library try again, which leaves no message.

    @property
    def first(self) -> IndexedTurn:
        return self.turns[0]

    @property
    def id(self) -> str:
        return self.first.id[:SHOWN_ID_CHARS]

    @property
    def largest_kind(self) -> Kind:
        return max(self.ms_by_kind, key=lambda kind: self.ms_by_kind[kind])

    @property
    def is_prep_in_model(self) -> bool:
        """Whether the first request's time is not known, so that the first call's span may hold the preparation."""
        return "request_unknown" in self.first.figures.turn.marks

    @property
    def cause(self) -> str:
        """The kind of span that took longest, or `unknown` where the records do not show that."""
        if self.largest_kind == "unaccounted" or not all(turn.figures.timed for turn in self.turns):
            return "unknown"
        if self.largest_kind == "model" and self.is_prep_in_model:
            first_call = self.first.figures.turn.calls[0]
            later_ms = self.ms_by_kind["model"] - (first_call.end_ms - first_call.start_ms)
            return "model" if 2 * later_ms > self.end_ms else "unknown"
        return self.largest_kind

    @property
    def cause_name(self) -> str:
        """The tool, model, queue or subagent that took most of the cause's time."""
        return next((name for (kind, name), _ in self.ms_by_name.most_common() if kind == self.cause), "")


def build_waterfall(index: UsageIndex, turn_id: str, state: IndexState) -> Waterfall:
    """Build the waterfall of a turn. A subagent's result is shown as a part of the turn that waited for it."""
    ((session_id, at),) = index.query("SELECT session, at FROM turns WHERE id = ?", turn_id)
    session = queries.read_session(index, session_id, at - MAX_TURN_MS, at + MAX_TURN_MS)
    groups = group_waiting_turns(index, session.turns)
    turns = next(group for group in groups if any(turn.id == turn_id for turn in group))
    chosen = next(number for number, turn in enumerate(turns) if turn.id == turn_id)
    # A steering message is also a turn of its own, in which the person waited for the work under way.
    turns = turns[max(n for n in range(chosen + 1) if n == 0 or turns[n].continuation == "steering") :]
    began, end_at = turns[0].at, max(turn.end_at for turn in turns)
    children = [child for turn in turns for child in _read_children(index, turn.id)]
    if turns[-1].figures.has_yielded:
        end_at = max([end_at, *(child[-1].end_at for child in children)])
    spans = [*timeline.list_spans(turns[0]), *_infer_slot_wait(index, turns[0], state)]
    for turn in turns[1:]:
        spans += _list_continued_spans(turn, began)
    calls = [call for turn in turns for call in turn.calls]
    compactions = [call for call in session.compactions if began < call.at <= end_at]
    spans = _add_costs(spans, began, calls, compactions, state.prices)
    spent = _add_up(calls + compactions, state.prices)
    for child in children:
        child_spent = _add_up(_list_calls_with_descendants(index, child), state.prices)
        spans.append(_build_subagent_span(child, began, end_at, spans, child_spent))
        spent += child_spent
    may_hide_retries = turns[0].figures.turn.runtime == OWN_RUNTIME and any(
        known.suggester.release.retries_in_library for known in state.inventories.values()
    )
    return replace(_finish(turns, session.agent, end_at - began, spans, spent), may_hide_retries=may_hide_retries)


def group_waiting_turns(index: UsageIndex, turns: list[IndexedTurn]) -> list[list[IndexedTurn]]:
    """Group continued turns, but keep apart other events, and the result of a subagent that an earlier turn spawned."""
    groups: list[list[IndexedTurn]] = []
    for first, *rest in timeline.group_continued_turns(turns):
        groups.append([first])
        for turn in rest:
            if _goes_on_with(index, turn, groups[-1]):
                groups[-1].append(turn)
            else:
                groups.append([turn])
    return groups


def _goes_on_with(index: UsageIndex, turn: IndexedTurn, group: list[IndexedTurn]) -> bool:
    if turn.continuation in ("steering", "restart"):
        return True
    ends = "SELECT t.end_at FROM sessions s JOIN turns t ON t.session = s.id WHERE s.parent_turn = ?"
    ended_at = [at for known in group for (at,) in index.query(ends, known.id)]
    if turn.continuation == "event":
        return any(at > group[-1].at and 0 <= turn.at - at < _RESULT_DELAY_MS for at in ended_at)
    return bool(ended_at) or any(index.query("SELECT 1 FROM spawns WHERE turn = ?", known.id) for known in group)


def _list_continued_spans(turn: IndexedTurn, began: float) -> list[Span]:
    """List a later turn's spans without its wait for the turn before it, which is that turn's own time."""
    waited_until = turn.at - began + turn.figures.queued_ms
    spans = (span for span in timeline.list_spans(turn, began) if (span.kind, span.name) != ("queue", "session"))
    return [replace(span, start_ms=max(span.start_ms, min(waited_until, span.end_ms))) for span in spans]


def _infer_slot_wait(index: UsageIndex, turn: IndexedTurn, state: IndexState) -> list[Span]:
    """Infer a wait for a free slot from the other chats' turns, where the gateway's log no longer has it."""
    slots = next((known.max_concurrent for known in state.inventories.values()), None)
    ready_at, first_call_at = turn.at + turn.figures.queued_ms, turn.at + turn.figures.turn.calls[0].start_ms
    needs_slot = turn.origin == "chat" and turn.figures.turn.runtime != CLAUDE_CODE
    if turn.slot_wait or not slots or not needs_slot:
        return []
    ends = index.query(
        """SELECT end_at FROM turns WHERE at BETWEEN ? AND ? AND end_at > ? AND first_call_at < ? AND origin = 'chat'
            AND session != ? ORDER BY end_at DESC""",
        *(turn.at - MAX_TURN_MS, turn.at, ready_at, first_call_at, turn.session),
    )
    if len(ends) < slots or not ready_at + _MIN_SLOT_WAIT_MS < ends[slots - 1][0] <= first_call_at:
        return []
    return [Span("queue", ready_at - turn.at, ends[slots - 1][0] - turn.at, "slot", is_estimated=True)]


def _add_up(calls: list[IndexedCall], prices: Mapping[str, Prices]) -> TokenSpending:
    spent = TokenSpending()
    for call in calls:
        spent.add(call.usage.total, price_usage(call.usage, call.model, prices))
    return spent


def _add_costs(
    spans: list[Span],
    began: float,
    billed: list[IndexedCall],
    compactions: list[IndexedCall],
    prices: Mapping[str, Prices],
) -> list[Span]:
    """Give each call its tokens and cost. Where the bill has one sum, the calls' own counts must add up to it."""
    by_time = {(round(call.at - began), call.purpose == "compaction"): call for call in billed + compactions}
    own_tokens = sum((span.call.prompt_tokens or 0) + (span.call.output_tokens or 0) for span in spans if span.call)
    own_counts_hold = own_tokens == sum(call.usage.total for call in billed)
    priced = []
    for span in spans:
        usage, model = None, span.name
        is_compaction = span.kind == "compaction"
        found = by_time.get((round(span.end_ms if is_compaction else span.start_ms), is_compaction))
        if found and (span.call or is_compaction) and (span.kind, found.purpose) != ("retry", "reply"):
            usage, model = found.usage, found.model or ""
        elif (call := span.call) and call.prompt_tokens and own_counts_hold:
            usage, model = to_usage(call), call.model or ""
        priced.append(replace(span, tokens=usage.total, usd=price_usage(usage, model, prices)) if usage else span)
    return priced


def _read_children(index: UsageIndex, turn_id: str) -> list[list[IndexedTurn]]:
    """Read the turns of each subagent that the turn spawned, as far as they belong to its first task."""
    children = index.query("SELECT id FROM sessions WHERE parent_turn = ?", turn_id)
    groups = (timeline.group_continued_turns(queries.read_session(index, child).turns) for (child,) in children)
    return [group[0] for group in groups if group]


def _list_calls_with_descendants(index: UsageIndex, turns: list[IndexedTurn], depth: int = 1) -> list[IndexedCall]:
    calls = [call for turn in turns for call in turn.calls]
    for turn in turns if depth < _MAX_SPAWN_DEPTH else []:
        for child in _read_children(index, turn.id):
            calls += _list_calls_with_descendants(index, child, depth + 1)
    return calls


def _build_subagent_span(
    child: list[IndexedTurn], began: float, end_at: float, spans: list[Span], spent: TokenSpending
) -> Span:
    """Build a subagent's span. The turn waited for it if it was idle when the subagent ended, and then went on."""
    start, end = child[0].at - began, child[-1].end_at - began
    working = (span for span in spans if span.kind in ("model", "retry", "tool") and span.name not in SUBAGENT_WAITS)
    is_background = began + end > end_at or any(span.start_ms < end < span.end_ms for span in working)
    error, name = child[-1].figures.turn.error, child[0].id[:SHOWN_ID_CHARS]
    return Span("subagent", start, end, name, error, None, spent.tokens, spent.usd, is_background=is_background)


def _finish(turns: list[IndexedTurn], agent: str, end_ms: float, spans: list[Span], spent: TokenSpending) -> Waterfall:
    """Cut the preparation down to the time that is its own, and add a span for each stretch that nothing covers."""
    fillers: tuple[Kind, ...] = ("prep", "unaccounted")
    shown = [span for span in spans if span.kind not in (*fillers, "retry")]
    ms_by_name = Counter[tuple[Kind, str]]()
    seen_retries: set[int] = set()
    for _, group in groupby(timeline.attribute_time(spans, end_ms), lambda piece: id(piece[0])):
        pieces = list(group)
        span, start, end = pieces[0][0], pieces[0][1], pieces[-1][2]
        kind = span.kind if span else "unaccounted"
        ms_by_name[kind, span.name if span else ""] += round(end - start)
        if kind in fillers:
            shown.append(Span(kind, start, end))
        elif span and kind == "retry":  # A compaction may lie between a failed call and the next.
            is_rest = id(span) in seen_retries
            shown.append(Span("retry", start, end) if is_rest else replace(span, start_ms=start, end_ms=end))
            seen_retries.add(id(span))
    shown += [span for span in spans if span.kind == "retry" and id(span) not in seen_retries]
    shown.sort(key=lambda span: (span.start_ms, span.end_ms))
    return Waterfall(turns, agent, end_ms, shown, timeline.sum_by_kind(spans, end_ms), ms_by_name, spent)
