"""The adapter for OpenClaw's own runtime, which stores each model call as a message."""

import math

from ...llm.errors import Failure
from ...llm.usage import TokenUsage
from .messages import Message
from .runtime import Runtime, RuntimeCall, TurnRecord, classify_failure
from .stream import CallEnded, Chunk, Lifecycle, ResponseBegan, ToolStarted

# The user's message is stored as the first attempt begins, and its request follows within some tens of milliseconds.
_DROPPED_ATTEMPT_MS = 900


class OwnRuntime(Runtime):
    def build_calls(self, turn: TurnRecord) -> list[RuntimeCall]:
        replies = turn.replies
        stamps = [message.at or 0 for message in replies]
        calls = [_build_call(m, turn, previous) for m, previous in zip(replies, [turn.began, *stamps], strict=False)]
        for call, message, limit in zip(calls, replies, [*(c.start for c in calls[1:]), turn.ended], strict=False):
            _complete_call(call, message, turn, limit)
        dropped = _find_dropped_calls(turn, calls) if turn.trace.attempt_starts else _infer_dropped_calls(turn, calls)
        return sorted(calls + dropped, key=lambda call: call.start)

    def list_billed_calls(self, turn: TurnRecord, calls: list[RuntimeCall]) -> list[RuntimeCall]:
        return calls


def _is_stamped_at_end(message: Message) -> bool:
    return message.api == "ollama"


def _build_call(message: Message, turn: TurnRecord, previous: float) -> RuntimeCall:
    """Build a call from its reply, which is usually stamped at the request. If not, start it at the event before."""
    stamp, trace = message.at or 0, turn.trace
    event_times = [*trace.attempt_starts, *(tool.ended for tool in trace.tools if tool.ended)]
    event_times += [at for m in turn.messages if m.kind in ("user", "tool_result") and (at := m.written_at)]
    last_event_at = max((at for at in event_times if previous < at < stamp), default=previous)
    streamed_before = (
        sum(last_event_at < chunk.at < stamp for chunk in trace.get_events(Chunk)) > 1 and last_event_at > previous
    )
    call = RuntimeCall(stamp, None, "known", message.model, message.answered_by, usage=message.usage)
    if _is_stamped_at_end(message) or streamed_before:
        call.start, call.end = last_event_at, stamp
        call.start_certainty = "inferred" if last_event_at > turn.began else "unknown"
    call.text, call.thinking, call.requests = message.text, message.thinking, message.requests
    call.held_back = message.text_held_back or turn.release.holds_replies(message.api, message.model or "")
    return call


def _complete_call(call: RuntimeCall, message: Message, turn: TurnRecord, limit: float) -> None:
    trace = turn.trace
    reports = [
        report for report in trace.get_lifecycle_events("finishing", "end", "error") if call.start < report.at <= limit
    ]
    ends = [event.at for event in (*trace.get_events(CallEnded), *trace.get_events(ToolStarted), *reports)]
    ends += [at for at in (message.written_at, call.end) if at]
    call.end = min((at for at in ends if call.start < at <= limit), default=None)
    if message.failed:
        call.failure = (
            classify_failure(reports, message.error) if message.stop_reason == "error" else Failure("aborted")
        )
    # With other APIs, the headers come before any token.
    if message.api == "anthropic-messages" and not call.held_back:
        call.generating_at = next((e.at for e in trace.get_events(ResponseBegan) if call.start < e.at <= limit), None)


def _find_dropped_calls(turn: TurnRecord, stored: list[RuntimeCall]) -> list[RuntimeCall]:
    """Find the calls that were not stored: a hanging call, or a failed one that 2026.9.6 dropped when it retried."""
    trace, dropped = turn.trace, []
    starts = [at for at in trace.attempt_starts if at <= turn.ended]
    for start, following in zip(starts, [*starts[1:], math.inf], strict=False):
        kept = [call for call in stored if start <= call.start < following]
        reports = [
            report
            for report in trace.get_lifecycle_events("finishing", "end", "error")
            if start < report.at < following
        ]
        if kept and (kept[-1].failure or not any(report.error for report in reports[:1])):
            continue
        if kept and not kept[-1].requests:  # The reply was complete, so the error came after the model's part.
            continue
        end = reports[0].at if reports else min(following, turn.ended)
        results = [tool.ended for tool in trace.tools] + [m.at for m in turn.messages if m.kind == "tool_result"]
        if kept and not any(at and at > kept[-1].start for at in results):  # It ended while a tool ran.
            continue
        requested_at = max(at for at in (start, *results, *(call.end for call in kept)) if at and at <= end)
        models = [report.model for report in reports]
        models += [event.model for event in trace.get_events(ResponseBegan) if start <= event.at <= end]
        model = next(filter(None, models), None)
        usage = _compute_unstored_usage(reports, kept)
        # OpenClaw also runs turns of its own that it does not store, such as one to save memories.
        succeeded = usage.total and not any(report.error or report.aborted for report in reports)
        failure = None if succeeded else classify_failure(reports)
        dropped.append(RuntimeCall(requested_at, end, "known", model, None, failure, usage))
    return dropped


def _compute_unstored_usage(reports: list[Lifecycle], kept: list[RuntimeCall]) -> TokenUsage:
    """Return what an attempt was billed beyond its stored calls."""
    total = next((report.usage for report in reports if report.usage), TokenUsage())

    def remainder(name: str) -> int:
        return int(max(getattr(total, name) - sum(getattr(call.usage, name) for call in kept), 0))

    usd = (total.usd or 0) - sum(call.usage.usd or 0 for call in kept)
    fresh, read, written, output = map(remainder, ("input", "cache_read", "cache_write", "output"))
    return TokenUsage(fresh, read, written, output, 0, usd if usd > 0 else None)


def may_hide_failed_call(turn: TurnRecord, stored: list[RuntimeCall]) -> bool:
    """Return whether, with no attempts known, the first request came long enough after the message to be a retry."""
    if turn.trace.attempt_starts or not (stored and turn.release.drops_failed_calls):
        return False
    began = turn.earliest_request_at
    is_late = began != turn.began and stored[0].start - began >= _DROPPED_ATTEMPT_MS
    return is_late and stored[0].start_certainty == "known" and all(m.kind != "compaction" for m in turn.messages)


def _infer_dropped_calls(turn: TurnRecord, stored: list[RuntimeCall]) -> list[RuntimeCall]:
    """Infer a failed call from a late first request, unless the preparation also lies in that time."""
    if not may_hide_failed_call(turn, stored) or turn.messages[0].is_stored_early:
        return []
    return [RuntimeCall(turn.earliest_request_at, turn.earliest_request_at, "inferred", failure=Failure("other"))]
