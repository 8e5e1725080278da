"""OpenClaw's own runtime, which stores each model call as a message."""

import math

from ...llm.errors import Failure
from ...llm.usage import TokenUsage
from .messages import Message
from .runtime import Runtime, RuntimeCall, TurnRecord, failure_of
from .stream import CallEnded, Chunk, Lifecycle, ResponseBegan, ToolStarted

# The user's message is stored as the first attempt begins, and its request follows within some tens of milliseconds.
_DROPPED_ATTEMPT_MS = 900


class OwnRuntime(Runtime):
    def calls(self, turn: TurnRecord) -> list[RuntimeCall]:
        replies = turn.replies
        stamps = [message.at or 0 for message in replies]
        calls = [_stored(m, turn, previous) for m, previous in zip(replies, [turn.began, *stamps], strict=False)]
        for call, message, limit in zip(calls, replies, [*(c.start for c in calls[1:]), turn.ended], strict=False):
            _finish(call, message, turn, limit)
        dropped = _dropped(turn, calls) if turn.trace.attempt_starts else _dropped_by_stamps(turn, calls)
        return sorted(calls + dropped, key=lambda call: call.start)

    def bill(self, turn: TurnRecord, calls: list[RuntimeCall]) -> list[RuntimeCall]:
        return calls


def _stamped_at_end(message: Message) -> bool:
    return message.api == "ollama"


def _stored(message: Message, turn: TurnRecord, previous: float) -> RuntimeCall:
    """A reply is usually stamped as it is requested. Where not, the last thing that happened before it stands in."""
    stamp, trace = message.at or 0, turn.trace
    signs = [*trace.attempt_starts, *(tool.ended for tool in trace.tools if tool.ended)]
    signs += [at for m in turn.messages if m.kind in ("user", "tool_result") and (at := m.written_at)]
    sign = max((at for at in signs if previous < at < stamp), default=previous)
    streamed_before = sum(sign < chunk.at < stamp for chunk in trace.of(Chunk)) > 1 and sign > previous
    call = RuntimeCall(stamp, None, "known", message.model, message.answered_by, usage=message.usage)
    if _stamped_at_end(message) or streamed_before:
        call.start, call.end = sign, stamp
        call.start_is = "inferred" if sign > turn.began else "unknown"
    call.text, call.thinking, call.requests = message.text, message.thinking, message.requests
    call.held_back = message.text_held or turn.release.holds_replies(message.api, message.model or "")
    return call


def _finish(call: RuntimeCall, message: Message, turn: TurnRecord, limit: float) -> None:
    trace = turn.trace
    reports = [report for report in trace.phases("finishing", "end", "error") if call.start < report.at <= limit]
    ends = [event.at for event in (*trace.of(CallEnded), *trace.of(ToolStarted), *reports)]
    ends += [at for at in (message.written_at, call.end) if at]
    call.end = min((at for at in ends if call.start < at <= limit), default=None)
    if message.failed:
        call.failure = failure_of(reports, message.error) if message.stop_reason == "error" else Failure("aborted")
    if message.api == "anthropic-messages" and not call.held_back:  # On other wires, headers come before any token.
        call.generating_at = next((e.at for e in trace.of(ResponseBegan) if call.start < e.at <= limit), None)


def _dropped(turn: TurnRecord, stored: list[RuntimeCall]) -> list[RuntimeCall]:
    """2026.9.6 drops a failed call from the transcript when it retries, and a hanging call is not there yet."""
    trace, dropped = turn.trace, []
    starts = [at for at in trace.attempt_starts if at <= turn.ended]
    for start, following in zip(starts, [*starts[1:], math.inf], strict=False):
        kept = [call for call in stored if start <= call.start < following]
        reports = [report for report in trace.phases("finishing", "end", "error") if start < report.at < following]
        if kept and (kept[-1].failure or not any(report.error for report in reports[:1])):
            continue
        if kept and not kept[-1].requests:  # The reply was complete, so the error came after the model's part.
            continue
        end = reports[0].at if reports else min(following, turn.ended)
        results = [tool.ended for tool in trace.tools] + [m.at for m in turn.messages if m.kind == "tool_result"]
        asked = max(at for at in (start, *results, *(call.end for call in kept)) if at and at <= end)
        named = [report.model for report in reports] + [
            e.model for e in trace.of(ResponseBegan) if start <= e.at <= end
        ]
        model = next(filter(None, named), None)
        usage = _unstored_usage(reports, kept)
        # OpenClaw also runs turns of its own that it does not store, such as one to save memories.
        succeeded = usage.total and not any(report.error or report.aborted for report in reports)
        dropped.append(RuntimeCall(asked, end, "known", model, None, None if succeeded else failure_of(reports), usage))
    return dropped


def _unstored_usage(reports: list[Lifecycle], kept: list[RuntimeCall]) -> TokenUsage:
    """What an attempt was billed beyond its stored calls."""
    whole = next((report.usage for report in reports if report.usage), TokenUsage())

    def rest(name: str) -> int:
        return int(max(getattr(whole, name) - sum(getattr(call.usage, name) for call in kept), 0))

    usd = (whole.usd or 0) - sum(call.usage.usd or 0 for call in kept)
    return TokenUsage(
        rest("input"), rest("cache_read"), rest("cache_write"), rest("output"), 0, usd if usd > 0 else None
    )


def _dropped_by_stamps(turn: TurnRecord, stored: list[RuntimeCall]) -> list[RuntimeCall]:
    """Without the attempts, a first request long after the message was stored shows that earlier ones failed."""
    if not (stored and turn.release.drops_failed_calls) or stored[0].start_is != "known":
        return []
    compacted = any(message.kind == "compaction" for message in turn.messages)
    began = turn.handed_over
    if compacted or began == turn.began or stored[0].start - began < _DROPPED_ATTEMPT_MS:
        return []
    return [RuntimeCall(began, began, "inferred", failure=Failure("other"))]
