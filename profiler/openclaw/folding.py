"""Fold a session's events and stored messages into a Turn."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from ..base.shapes import Json, count, number, rows, string, table
from ..results.turn import ModelCall, ToolCall, Turn
from . import gaps
from .messages import has_failed, is_model_call, model_ref, stamped_at_end
from .trace import Chunk, ToolUse, Trace, text_of

# A reply that arrives all at once still takes a gateway time to read: 0.6 ms a token on a busy machine. Near that
# pace, or within about one of its merge windows, chunks time the gateway and not the model.
_LUMP_MS = 100
_LUMP_TOK_S = 750
# OpenClaw may take a tag or two out of what it streams.
_LEAST_STREAMED = 0.9
_ERROR_KINDS = (
    ("auth", r"\b40[13]\b|unauthori[sz]ed|authenticat|api key|\bauth\b"),
    ("billing", r"\b402\b|billing|insufficient|credit"),
    ("rate_limit", r"\b429\b|rate.?limit|too many requests"),
    ("context_overflow", r"context (overflow|length|window)|prompt too large"),
    ("server", r"\b5\d\d\b|server.error|overloaded"),
    ("unknown", r"\b404\b|unknown model|model.not.found"),
    ("connection", r"connect|network|fetch failed|enotfound"),
    ("stalled", r"timed? ?out"),
    ("aborted", r"abort|cancel"),
)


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


def fold(
    trace: Trace,
    messages: list[Json],
    count_tokens: Callable[[str], int],
    *,
    gave_up_after_ms: float | None = None,
    failure: str = "",
) -> Observation:
    """`gave_up_after_ms` and `failure` say how a run ended that sent no event to say so."""
    asked = (m for m in messages if m.get("role") == "user" and (number(m, "timestamp") or math.inf) > trace.since)
    task = next(asked, {})
    # 2026.9.6 can announce a session a second after it took the task, so the earlier of the two is the spawn.
    first_signs = [trace.spawned, number(task, "timestamp"), *(at for at, _ in trace.moments("start"))]
    spawned = min((at for at in first_signs if at is not None), default=trace.latest or 0)
    ended, ending = trace.ending or (max(trace.latest or 0, spawned + (gave_up_after_ms or 0)), {})
    if (
        not trace.ending
        and gave_up_after_ms is None
        and not failure
        and (reply_at := gaps.answered_at(trace, messages))
    ):
        ended, ending = max(ended, reply_at), {"phase": "end"}
    stored = sorted(
        (m for m in messages if is_model_call(m) and spawned <= (number(m, "timestamp") or -1) <= ended),
        key=lambda message: message["timestamp"],
    )
    stamps = [message["timestamp"] for message in stored]
    starts = [_request_time(m, trace, previous) for m, previous in zip(stored, [spawned, *stamps], strict=False)]
    calls = [
        _call(message, trace, spawned, start, min(following, ended), count_tokens)
        for message, start, following in zip(stored, starts, [*starts[1:], ended], strict=False)
    ]
    calls = sorted(calls + _unstored_calls(trace, starts, spawned, ended), key=lambda call: call.start_ms)
    tools = sorted((tool for tool in trace.tools if tool.started is not None), key=lambda t: (t.started or 0, t.nested))
    last = stored[-1] if stored else {}
    outcome = _outcome(ending, last, gave_up_after_ms is not None)
    turn = Turn(
        outcome=outcome,
        end_ms=round(ended - spawned),
        calls=calls,
        tools=[_tool_call(tool, spawned, ended) for tool in tools],
        marks=_marks(calls),
    )
    if starts != stamps:
        turn.marks.append("request_inferred")
    if outcome == "ok":
        turn.marks += gaps.marks(trace, task, stored)
    if outcome == "error":
        turn.error, turn.http_status = _error(trace, last, failure)
    said = failure or string(ending, "error")
    reply = text_of(last) if outcome == "ok" else ""
    return Observation(turn, reply, text_of(task), tools, spawned, trace.key, trace.run_id, messages, said)


def _request_time(message: Json, trace: Trace, previous: float) -> float:
    """A reply is usually stamped as it is requested. Where not, the last thing that happened before it stands in."""
    stamp: float = message["timestamp"]
    # The `model` event of 2026.9.6 is no help: it marks the response's start.
    signs = [at for at, _ in trace.moments("start")] + [tool.ended for tool in trace.tools if tool.ended]
    sign = max((at for at in signs if previous < at < stamp), default=previous)
    streamed_before = sum(sign < chunk.at < stamp for chunk in trace.chunks) > 1 and sign > previous
    return sign if stamped_at_end(message) or streamed_before else stamp


def _outcome(ending: Json, last: Json, gave_up: bool) -> Literal["ok", "error", "timeout"]:
    if gave_up or (ending.get("aborted") and ending.get("stopReason") == "timeout"):
        return "timeout"
    finished = ending.get("phase") == "end" and not ending.get("aborted")
    return "ok" if finished and last and not has_failed(last) else "error"


def _error(trace: Trace, last: Json, failure: str) -> tuple[str, int | None]:
    reports = [data for _, data in trace.moments("finishing", "end", "error")]
    said = " ".join([string(last, "errorMessage"), failure, *(string(data, "error") for data in reports)])
    said += " aborted" if any(data.get("aborted") for data in reports) else ""
    status = re.search(r"(?:^|HTTP |Error: | {2})([45]\d\d)\b", said)
    # The status, where there is one, outranks words that merely occur in the message.
    for text in ([status[1]] if status else []) + [said]:
        for kind, pattern in _ERROR_KINDS:
            if re.search(pattern, text, re.IGNORECASE):
                return kind, int(status[1]) if status else None
    return "other", int(status[1]) if status else None


def _call(
    message: Json, trace: Trace, spawned: float, start: float, limit: float, count_tokens: Callable[[str], int]
) -> ModelCall:
    chunks = sorted(chunk for chunk in trace.chunks if start < chunk.at <= limit)
    after = chunks[-1].at if chunks else start + 1
    chunks = [] if _opening_lost(chunks, trace) else chunks
    end = min((at for at in trace.call_ends if after <= at <= limit), default=limit)
    call = ModelCall(
        model=model_ref(message),
        failed=has_failed(message),
        start_ms=round(start - spawned),
        end_ms=round(end - spawned),
    )
    if chunks:
        call.first_token_ms, call.last_token_ms = round(chunks[0].at - spawned), round(chunks[-1].at - spawned)
        call.first_text_ms = next((round(c.at - spawned) for c in chunks if c.stream == "assistant"), None)
    if not call.failed:
        _add_usage(call, message, count_tokens)
        call.decoded_tokens = _decoded_tokens(call, message, chunks)
    return call


def _opening_lost(chunks: list[Chunk], trace: Trace) -> bool:
    """A gateway drops events for a client that is slow. A later call's text may go on from an earlier one's."""
    return bool(chunks) and chunks[0].continues and chunks[0] == min(trace.chunks)


def _add_usage(call: ModelCall, message: Json, count_tokens: Callable[[str], int]) -> None:
    usage, text, thinking = table(message, "usage"), text_of(message), text_of(message, "thinking")
    call.cache_read_tokens, call.cache_write_tokens = count(usage, "cacheRead"), count(usage, "cacheWrite")
    if count(usage, "input") or call.cache_read_tokens or call.cache_write_tokens:
        call.input_tokens = count(usage, "input")
    call.output_tokens = count(usage, "output")
    if not call.output_tokens:
        asked = [part for part in rows(message, "content") if part.get("type") == "toolCall"]
        arguments = "".join(string(p, "name") + json.dumps(p.get("arguments"), ensure_ascii=False) for p in asked)
        call.output_tokens, call.usage_source = count_tokens(thinking + text + arguments), "estimated"
    by_length = round(call.output_tokens * len(thinking) / len(thinking + text)) if thinking else None
    call.reasoning_tokens = count(usage, "reasoningTokens") or by_length


def _decoded_tokens(call: ModelCall, message: Json, chunks: list[Chunk]) -> float | None:
    if len(chunks) < 3 or chunks[-1].at - chunks[0].at < _LUMP_MS:
        return None
    tokens, chars = call.output_tokens or 0, len(text_of(message))
    if chunks[0].stream == "thinking":
        chars += len(text_of(message, "thinking"))
    else:  # Reasoning that was billed but not streamed happened before the first chunk.
        tokens -= call.reasoning_tokens or 0
    if sum(chunk.chars for chunk in chunks) < chars * _LEAST_STREAMED:
        return None
    in_first = tokens * chunks[0].chars / max(chars, 1)
    if tokens < 2 or in_first > tokens / 2 or tokens / (chunks[-1].at - chunks[0].at) * 1000 > _LUMP_TOK_S:
        return None
    # A first chunk of a few characters is one token. Some providers open with a whole sentence.
    return round(tokens - (in_first if in_first > 4 else 1), 1)


def _unstored_calls(trace: Trace, stored_starts: list[float], spawned: float, ended: float) -> list[ModelCall]:
    """2026.9.6 drops a failed attempt from the transcript when it retries, and a hanging call is not there yet."""
    calls = []
    starts = [at for at, _ in trace.moments("start") if at <= ended]
    for start, following in zip(starts, [*starts[1:], math.inf], strict=False):
        if not any(start <= at < following for at in stored_starts):
            end = min((at for at in trace.call_ends if start < at < following), default=min(following, ended))
            model = next((model_ref(data) for at, data in trace.moments("model") if start <= at <= end), None)
            calls.append(
                ModelCall(model=model, failed=True, start_ms=round(start - spawned), end_ms=round(end - spawned))
            )
    return calls


def _tool_call(tool: ToolUse, spawned: float, ended: float) -> ToolCall:
    start, end = (tool.started or spawned) - spawned, (tool.ended or ended) - spawned
    return ToolCall(name=tool.name, start_ms=round(start), end_ms=round(end), ok=tool.ok)


def _marks(calls: list[ModelCall]) -> list[str]:
    answered = [call for call in calls if not call.failed]
    failed_models = {call.model for call in calls if call.failed}
    conditions = {
        "retried": bool(answered) and answered[-1].model in failed_models,
        "fallback": bool(answered) and bool(failed_models - {answered[-1].model, None}),
        "usage_estimated": any(call.usage_source == "estimated" for call in answered),
        "reasoning_unseen": any(
            c.reasoning_tokens and c.first_token_ms == c.first_text_ms is not None for c in answered
        ),
    }
    return [mark for mark, holds in conditions.items() if holds]
