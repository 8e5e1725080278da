"""Decode the gateway's live events into typed ones. Every time is the gateway's own, in Unix milliseconds."""

from dataclasses import dataclass, field

from ...core.json_access import Json, get_count, get_dict, get_number, get_string
from ...llm.usage import TokenUsage
from .messages import decode_message, get_model_ref
from .tools import (
    extract_result_details,
    extract_result_text,
    extract_text,
    has_failed,
    has_succeeded,
    normalize_tool_name,
)


@dataclass(frozen=True, order=True)
class Event:
    """The base of all events. A plain `Event` only shows that the session is alive."""

    at: float


@dataclass(frozen=True)
class TaskAccepted(Event):
    created: bool  # The session is new.


@dataclass(frozen=True, order=True)
class Chunk(Event):
    """A piece of streamed text. After the first token OpenClaw merges tokens, so a chunk is not a token."""

    is_reasoning: bool
    chars: int
    # The stream had text before this chunk. If so for a call's first chunk, the real first one was lost.
    continues: bool = False


@dataclass(frozen=True)
class Lifecycle(Event):
    """The start or end of a run or an attempt. A retry or a fallback starts a new attempt within the same run."""

    phase: str  # "start" and "finishing" of an attempt; "end" or "error" of the run.
    run_id: str = ""
    error: str = ""
    reason: str = ""  # OpenClaw's own name for the kind of error.
    status: int | None = None
    model: str | None = None  # The model that failed.
    aborted: bool = False
    timed_out: bool = False
    settled: bool = False
    usage: TokenUsage | None = None  # The whole attempt's usage. Only a stored trajectory gives it.


@dataclass(frozen=True)
class ResponseBegan(Event):
    model: str


@dataclass(frozen=True)
class RequestSent(Event):
    """Codex has taken up the user's message."""


@dataclass(frozen=True)
class ReasoningBegan(Event):
    """Codex says when reasoning begins, and does not stream it."""


@dataclass(frozen=True)
class CallEnded(Event):
    output_so_far: int  # Output tokens of the whole run.


@dataclass(frozen=True)
class CallUsage(Event):
    """One model call's usage, which Codex sends once the call's tools have run."""

    usage: TokenUsage


@dataclass(frozen=True)
class ReplyStored(Event):
    """A reply was stored. OpenClaw's own runtime stores each call's counts; others store one sum at the end."""

    usage: TokenUsage


@dataclass(frozen=True)
class ToolEvent(Event):
    call_id: str
    name: str
    nested: bool  # Made by a wrapper, and not by the model.


@dataclass(frozen=True)
class ToolStarted(ToolEvent):
    arguments: Json = field(compare=False)


@dataclass(frozen=True)
class ToolEnded(ToolEvent):
    ok: bool
    output: str = field(repr=False)
    child_session: str  # The session that a spawn created.
    failed: bool = False  # A command that went on in the background is not `ok`, and yet has not failed.


@dataclass(frozen=True)
class CompactionEvent(Event):
    ended: bool


@dataclass(frozen=True)
class SessionEvent:
    """One event of one session."""

    session: str
    event: Event | None  # None for one without a time.
    is_work: bool  # The session's agent is running, as opposed to its row being edited.
    label: str
    message: str = field(repr=False)  # The text of a message that has just been stored.


def decode_event(name: str, payload: Json) -> SessionEvent:
    # The client that started a run gets its tool events as `agent`; any other, as `session.tool`.
    stream = "tool" if name == "session.tool" else get_string(payload, "stream") if name == "agent" else ""
    event: Event | None = None
    stored = decode_message(get_dict(payload, "message")) if name == "session.message" else None
    if stored and stored.kind == "model" and stored.usage.total and stored.at:
        event = ReplyStored(stored.at, stored.usage)
    elif (at := get_number(payload, "ts")) is not None:
        if name == "sessions.changed" and payload.get("reason") in ("create", "send"):
            event = TaskAccepted(at, payload["reason"] == "create")
        else:
            event = _decode_stream(at, stream, get_dict(payload, "data"), get_string(payload, "runId")) or Event(at)
    label = get_string(payload, "label") or get_string(payload, "session", "label")
    return SessionEvent(
        get_string(payload, "sessionKey"), event, bool(stream), label, extract_text(payload.get("message"))
    )


def _decode_stream(at: float, stream: str, data: Json, run_id: str) -> Event | None:
    phase = get_string(data, "phase")
    if stream in ("thinking", "assistant"):
        return _decode_chunk(at, stream == "thinking", data)
    if stream == "usage":
        return _decode_usage(at, data)
    if stream == "tool" and phase in ("start", "result"):
        return _decode_tool(at, phase, data)
    if stream == "compaction":
        return CompactionEvent(at, phase != "start")
    if stream == "lifecycle" and phase == "model":
        return ResponseBegan(at, model) if (model := get_model_ref(data)) else None
    if stream == "lifecycle" and phase in ("start", "finishing", "end", "error"):
        return _decode_lifecycle(at, phase, data, run_id)
    if stream == "codex_app_server.item" and phase == "started":
        kind = {"userMessage": RequestSent, "reasoning": ReasoningBegan}.get(get_string(data, "type"))
        return kind(at) if kind else None
    return None


def _decode_chunk(at: float, is_reasoning: bool, data: Json) -> Chunk | None:
    """Decode a chunk. Skip an event that only replaces the text: Codex sends one after a reply, a retry before it."""
    text, delta = get_string(data, "text"), get_string(data, "delta")
    if not (delta or text) or (data.get("replace") and not delta):
        return None
    earlier = text.strip().removesuffix(delta.strip())
    return Chunk(at, is_reasoning, len(delta or text), bool(earlier and delta))


def _decode_usage(at: float, data: Json) -> Event:
    if "inputTokens" not in data:
        return CallEnded(at, get_count(data, "outputTokens"))
    prompt, read, written = (
        get_count(data, key) for key in ("inputTokens", "cachedInputTokens", "cacheWriteInputTokens")
    )
    output = max(get_count(data, "activeContextTokens") - prompt, 0)
    fresh = max(prompt - read - written, 0)
    return CallUsage(at, TokenUsage(fresh, read, written, output, get_count(data, "reasoningOutputTokens")))


def _decode_tool(at: float, phase: str, data: Json) -> ToolEvent:
    call_id, arguments = get_string(data, "toolCallId"), get_dict(data, "args")
    # Only 2026.9.6 names the parent.
    nested = bool(data.get("parentToolCallId")) or call_id.startswith("tool_search_code:")
    name = normalize_tool_name(get_string(data, "name"), arguments)
    if phase == "start":
        return ToolStarted(at, call_id, name, nested, arguments)
    details = extract_result_details(data.get("result"))
    ok, child = has_succeeded(data.get("isError"), details), get_string(details, "childSessionKey")
    output, failed = extract_result_text(data.get("result")), has_failed(data.get("isError"), details)
    return ToolEnded(at, call_id, name, nested, ok, output, child, failed)


def _decode_lifecycle(at: float, phase: str, data: Json, run_id: str) -> Lifecycle:
    observed, aborted = get_dict(data, "errorObservation"), bool(data.get("aborted"))
    return Lifecycle(
        at,
        phase,
        run_id,
        error=get_string(data, "error"),
        reason=get_string(observed, "failoverReason"),
        status=get_count(observed, "httpStatus") or None,
        model=get_model_ref(observed),
        aborted=aborted,
        timed_out=aborted and data.get("stopReason") == "timeout",
        settled=bool(data.get("executionSettled")),
    )
