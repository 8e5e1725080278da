"""Build a Turn from a watched session's events and stored messages."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from ...core.json_access import Json
from ...core.turn import ModelCall, ToolCall, Turn
from ...llm.usage import TokenUsage
from ..releases import Release
from . import missing_events, own_count
from .adapters import choose_adapter
from .messages import OWN_RUNTIME, Message, decode_messages
from .runtime import RuntimeCall, RuntimeLog, TurnRecord, classify_failure
from .stream import Chunk, Lifecycle
from .trace import ToolUse, Trace


@dataclass(frozen=True)
class Transcript:
    """A session as it is stored, with what is needed to read it."""

    rows: list[Json] = field(repr=False)
    release: Release
    runtime: str = OWN_RUNTIME  # The runtime that the config gives the session.
    log: RuntimeLog = field(default_factory=RuntimeLog)


@dataclass
class Observation:
    """A turn, with the text that its checks need. Only the turn is ever stored."""

    turn: Turn
    reply: str = field(default="", repr=False)
    task: str = field(default="", repr=False)
    tools: list[ToolUse] = field(default_factory=list, repr=False)
    spawned_at: float = 0
    key: str = field(default="", repr=False)
    run_id: str = ""
    messages: list[Json] = field(default_factory=list, repr=False)  # The whole session so far.
    failure: str = field(default="", repr=False)  # In OpenClaw's words.


def build_turn(
    trace: Trace,
    transcript: Transcript,
    count_tokens: Callable[[str], int],
    *,
    gave_up_after_ms: float | None = None,
    failure: str = "",
) -> Observation:
    """Build the turn. `gave_up_after_ms` and `failure` say how a run ended if it sent no event to say so."""
    messages = [m for m in decode_messages(transcript.rows) if (m.at or math.inf) > trace.since]
    task = next((message for message in messages if message.kind == "user"), None)
    # 2026.9.6 can announce a session a second after it took the task, so the earlier of the two is the spawn.
    first_times = [trace.spawned_at, task.at if task else None, *trace.attempt_starts]
    spawned = min((at for at in first_times if at is not None), default=trace.latest_at or 0)
    ending, ended = trace.end_event, max(trace.latest_at or 0, spawned + (gave_up_after_ms or 0))
    if (
        not ending
        and gave_up_after_ms is None
        and not failure
        and (at := missing_events.find_final_reply_time(trace, messages))
    ):
        ending = Lifecycle(max(ended, at), "end")
    ended = ending.at if ending else ended
    record = TurnRecord(spawned, ended, messages, trace, transcript.release, transcript.log)
    runtime = choose_adapter(messages, transcript.runtime)
    calls = runtime.build_calls(record)
    limits = [min(call.start, ended) for call in calls[1:]] + [ended]
    tools = sorted((tool for tool in trace.tools if tool.started is not None), key=lambda t: (t.started or 0, t.nested))
    # Codex's event for a command of its own has no output. The stored result has.
    outputs = {message.result.call_id: message.text for message in messages if message.result}
    for tool in tools:
        tool.output = tool.output or outputs.get(tool.call_id, "")
    turn = Turn(
        outcome=_decide_outcome(ending, record.replies, gave_up_after_ms is not None),
        runtime=runtime.name,
        end_ms=round(ended - spawned),
        calls=[_measure_call(call, record, limit, count_tokens) for call, limit in zip(calls, limits, strict=False)],
        tools=[to_tool_call(tool, spawned, ended) for tool in tools],
    )
    turn.marks = _find_marks(turn, calls)
    if turn.outcome == "ok":
        turn.marks += missing_events.find_marks(trace, task, record.replies, calls)
    if turn.outcome == "error":
        last = calls[-1].failure if calls else None
        cause = last if last and last.kind != "other" else classify_failure(trace.get_events(Lifecycle), failure)
        turn.error, turn.http_status = cause.kind, cause.status
    reply = record.replies[-1].text if turn.outcome == "ok" else ""
    error_text = failure or (ending.error if ending else "")
    task_text = task.text if task else ""
    return Observation(turn, reply, task_text, tools, spawned, trace.key, trace.run_id, transcript.rows, error_text)


def _decide_outcome(
    ending: Lifecycle | None, replies: list[Message], gave_up: bool
) -> Literal["ok", "error", "timeout"]:
    if gave_up or (ending and ending.timed_out):
        return "timeout"
    finished = ending is not None and ending.phase == "end" and not ending.aborted
    return "ok" if finished and replies and not replies[-1].failed else "error"


def to_model_call(call: RuntimeCall, began: float, end: float) -> ModelCall:
    """Convert a call, with its times relative to `began` and its counts as the provider gave them."""
    usage, failure = call.usage, call.failure
    return ModelCall(
        model=call.model,
        answered_by=call.answered_by,
        failed=failure is not None,
        error=failure.kind if failure else None,
        http_status=failure.status if failure else None,
        start_ms=max(round(call.start - began), 0),
        end_ms=max(round(max(end, call.start) - began), 0),
        input_tokens=usage.input if usage.prompt else None,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output or None,
        reasoning_tokens=usage.reasoning or None,
    )


def to_usage(call: ModelCall) -> TokenUsage:
    return TokenUsage(call.input_tokens or 0, call.cache_read_tokens, call.cache_write_tokens, call.output_tokens or 0)


def _measure_call(call: RuntimeCall, record: TurnRecord, limit: float, count_tokens: Callable[[str], int]) -> ModelCall:
    all_chunks, began = record.trace.get_events(Chunk), record.began
    chunks = [chunk for chunk in all_chunks if call.start < chunk.at <= limit]
    result = to_model_call(call, began, max([call.end or limit, *(chunk.at for chunk in chunks)]))
    # A gateway drops events for a client that is slow. A later call's text may go on from an earlier one's.
    if chunks and chunks[0].continues and chunks[0] == all_chunks[0]:
        chunks = []
    if chunks:
        result.first_token_ms, result.last_token_ms = round(chunks[0].at - began), round(chunks[-1].at - began)
        result.first_text_ms = next((round(chunk.at - began) for chunk in chunks if not chunk.is_reasoning), None)
    if call.failure:
        return result
    result.generating_ms = None if call.generating_at is None else round(call.generating_at - began)
    if call.is_fully_visible or not result.output_tokens:
        result.shown = own_count.count_shown(call, chunks, count_tokens)
        own_count.correct_low_count(result)
    # If the reply was streamed although the release was expected to hold it back, trust the stream.
    result.held_back = call.held_back and not (
        result.shown and result.shown.stream_ms and not result.shown.stream_has_reasoning
    )
    reasoning_times = [chunk.at for chunk in chunks if chunk.is_reasoning]
    if result.held_back and reasoning_times and reasoning_times[-1] - reasoning_times[0] >= own_count.MIN_STREAM_MS:
        result.reasoning_end_ms = round(reasoning_times[-1] - began)
    return result


def to_tool_call(tool: ToolUse, began: float, ended: float) -> ToolCall:
    start, end = max((tool.started or began) - began, 0), max((tool.ended or ended) - began, 0)
    return ToolCall(name=tool.name, start_ms=round(min(start, end)), end_ms=round(end), ok=tool.ok)


def _find_marks(turn: Turn, calls: list[RuntimeCall]) -> list[str]:
    answered = turn.answered_calls
    # An attempt whose model is not named was at the one that answered in the end.
    failed_models = {call.model or answered[-1].model for call in turn.calls if call.failed} if answered else set()
    conditions = {
        "retried": bool(answered) and answered[-1].model in failed_models,
        "fallback": bool(answered) and bool(failed_models - {answered[-1].model}),
        "usage_estimated": any(call.usage_source == "estimated" for call in answered),
        "request_inferred": any(call.start_certainty == "inferred" for call in calls),
        "request_unknown": any(call.start_certainty == "unknown" for call in calls),
    }
    return [mark for mark, applies in conditions.items() if applies]
