"""Decode a session's stored messages into typed ones."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Literal

from ...core.json_access import Json, get_count, get_dict, get_dicts, get_number, get_string
from ...llm.token_range import estimate_token_range
from ...llm.usage import TOKEN_KINDS, Prices, TokenUsage
from .tools import NESTED_TOOL, extract_result_details, extract_text, has_failed

OWN_RUNTIME, CODEX, CLAUDE_CODE = "openclaw", "codex", "claude-cli"
Kind = Literal["user", "model", "tool_result", "nested_tool", "compaction", "reset", "run_failed", "other"]
_MAX_TIMESTAMP_MS = 1e14
_RESTART_PROMPT = "[System] Your previous turn was interrupted by a gateway restart"
_CODEX_THREAD = re.compile(r"codex-app-server:([0-9a-f-]{36}):")
_CHILD_SESSION = re.compile(r"childSessionKey\W{1,9}(agent:[\w:.-]+)")


@dataclass(frozen=True)
class ToolRequest:
    id: str
    name: str  # As the model wrote it.
    arguments: Json = field(repr=False)

    @cached_property
    def arguments_json(self) -> str:
        return json.dumps(self.arguments, ensure_ascii=False)


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    name: str
    ok: bool  # It has not failed.
    # For a nested call: the call that made it, and its own times.
    parent_call_id: str = ""
    started: float | None = None
    ended: float | None = None
    # For a wrapper: whether the tool inside it succeeded, and how many tools its script has called in this turn.
    inner_ok: bool = True
    script_calls: int = 0
    child_session: str = ""  # The session that a spawn created.


@dataclass(frozen=True)
class Message:
    kind: Kind
    at: float | None  # What it means for a model's message depends on the runtime.
    written_at: float | None = None  # 2026.5.22 does not give it.
    id: str = ""
    position: int = 0
    text: str = field(default="", repr=False)
    only_text: bool = True
    has_image: bool = False
    thinking: str | None = field(default=None, repr=False)  # Empty where the provider withheld it.
    requests: tuple[ToolRequest, ...] = ()
    result: ToolResult | None = None
    model: str | None = None
    answered_by: str | None = None  # Set if the provider names a different model than the requested one.
    api: str = ""
    runtime: str = ""  # Empty unless the message shows that another runtime made it.
    runtime_session: str = ""
    usage: TokenUsage = field(default_factory=TokenUsage)
    prices: Prices = field(default_factory=dict)  # Derived from the recorded cost.
    last_prompt_tokens: int = 0  # Differs from `usage` where that is the sum of several calls.
    stop_reason: str = ""
    error: str = field(default="", repr=False)
    text_held_back: bool = False  # OpenClaw kept the text back until the reply had ended.
    is_internal: bool = False  # OpenClaw or another session sent it in the user's role.
    is_from_subagent: bool = False  # It hands a subagent's result to the session that spawned it.
    is_after_restart: bool = False  # It has the agent go on with a turn that a restart interrupted.
    is_steering: bool = False  # It was put into a turn that was already running.
    # It was stored before OpenClaw prepared the turn. Other messages are stored as the first attempt begins.
    is_stored_early: bool = False
    first_kept_id: str = ""  # For a compaction: the id of the first message that it left unchanged.

    @property
    def failed(self) -> bool:
        return self.stop_reason in ("error", "aborted")


def get_timestamp(row: Json, *path: str) -> float | None:
    at = get_number(row, *(path or ("timestamp",)))
    return at if at is not None and 0 < at < _MAX_TIMESTAMP_MS else None


def parse_iso_timestamp(row: Json, key: str) -> float | None:
    with suppress(ValueError, OverflowError):
        return round(datetime.fromisoformat(get_string(row, key).replace("Z", "+00:00")).timestamp() * 1000)
    return None


def get_model_ref(source: Json, key: str = "model") -> str | None:
    """Return `provider/model`. If a local server names its model by a path, keep only the file's name."""
    provider, model = get_string(source, "provider"), get_string(source, key)
    if re.match(r"[/~\\]|[A-Za-z]:[/\\]", model):
        model = re.split(r"[/\\]", model.rstrip("/\\"))[-1]
    return f"{provider}/{model}" if model else None


def strip_model_path(ref: str) -> str:
    provider, _, name = ref.partition("/")
    return get_model_ref({"provider": provider, "model": name}) or ref


def detect_other_model(requested: str | None, reported: str | None) -> str | None:
    """Return `reported`, unless it is the requested model under its dated or its full name."""

    def normalize(ref: str) -> str:
        name = re.sub(r"[-@:](latest|\d{8}|\d{4}-\d\d-\d\d|\d{3,4})$|\.gguf$", "", ref.rpartition("/")[2].lower())
        return re.sub(r"[^a-z0-9]", "", name)

    return reported if reported and requested and normalize(reported) != normalize(requested) else None


def decode_usage(usage: Json, usd: float | None = None) -> TokenUsage:
    """Decode token counts and cost. OpenClaw stores zeros for counts that it did not get and prices that it lacks."""
    counts = (get_count(usage, key) for key in ("input", "cacheRead", "cacheWrite", "output", "reasoningTokens"))
    fresh, read, written, output, reasoning = counts
    usd = usd or get_number(usage, "cost", "total")
    return TokenUsage(fresh, read, written, output, reasoning, usd if usd and usd > 0 else None)


def decode_messages(stored: list[Json]) -> list[Message]:
    return [decode_message(row) for row in stored]


def decode_message(row: Json) -> Message:
    metadata, parts, kind = get_dict(row, "__openclaw"), get_dicts(row, "content"), _decode_kind(row)
    tool_calls = (part for part in parts if part.get("type") in ("toolCall", "toolcall"))
    has_thinking = any(part.get("type") in ("thinking", "redacted_thinking") for part in parts)
    errors = [get_string(row, key) for key in ("errorMessage", "errorCode", "errorType")]
    errors.append(get_string(row, "details", "error"))
    text = extract_text(row) or "".join(get_string(part, "text") for part in parts if part.get("type") == "toolResult")
    thread = _CODEX_THREAD.match(get_string(row, "idempotencyKey"))
    return Message(
        kind=kind,
        at=get_timestamp(row),
        written_at=get_timestamp(metadata, "recordTimestampMs"),
        id=get_string(metadata, "id"),
        position=get_count(metadata, "seq"),
        text=text,
        only_text=all(part.get("type") == "text" for part in parts),
        has_image=any(part.get("type") == "image" for part in parts),
        thinking=extract_text(row, "thinking") if has_thinking else None,
        requests=tuple(
            ToolRequest(get_string(p, "id"), get_string(p, "name"), get_dict(p, "arguments")) for p in tool_calls
        ),
        result=_decode_result(row, kind, text),
        model=get_model_ref(row),
        answered_by=detect_other_model(get_model_ref(row), get_model_ref(row, "responseModel")),
        api=get_string(row, "api"),
        runtime=_decode_runtime(row),
        runtime_session=thread[1] if thread else get_string(metadata, "cliSessionId"),
        usage=_include_reasoning(decode_usage(get_dict(row, "usage")), row),
        prices=_derive_prices(get_dict(row, "usage")),
        last_prompt_tokens=get_count(row, "usage", "contextUsage", "promptTokens"),
        stop_reason=get_string(row, "stopReason"),
        error="\n".join(filter(None, errors)) if kind in ("model", "run_failed") else "",
        text_held_back=get_dict(row, "openclawDelivery").get("textPhaseRequiresTerminal") is True,
        is_internal=get_string(row, "provenance", "kind") in ("internal_system", "inter_session"),
        is_from_subagent=get_string(row, "provenance", "sourceTool").startswith("subagent_"),
        is_after_restart=get_string(row, "provenance", "sourceTool") == "main_session_restart_recovery"
        or text.startswith(_RESTART_PROMPT),
        is_steering="steerTargetRunId" in metadata,
        is_stored_early="transport" in metadata or get_string(row, "provenance", "kind") == "internal_system",
        first_kept_id=get_string(metadata, "keptFrom"),
    )


def _include_reasoning(usage: TokenUsage, row: Json) -> TokenUsage:
    """Add the reasoning to an output count that the text shows to exclude it.

    xAI counts reasoning beside the output, and OpenClaw drops the total that would reveal this.
    """
    if not usage.reasoning or usage.output - usage.reasoning >= max(estimate_token_range(extract_text(row), "")[0], 1):
        return usage
    price = _derive_prices(get_dict(row, "usage")).get("output", 0)
    usd = usage.usd and usage.usd + usage.reasoning * price / 1e6
    cut_short = usage.output == usage.reasoning and row.get("stopReason") != "toolUse" and not extract_text(row)
    return usage if cut_short else replace(usage, output=usage.output + usage.reasoning, usd=usd)


def _derive_prices(usage: Json) -> Prices:
    costs = {kind: get_number(usage, "cost", kind) or 0 for kind in TOKEN_KINDS if get_count(usage, kind)}
    return {kind: round(usd / get_count(usage, kind) * 1e6, 6) for kind, usd in costs.items() if 0 < usd < 1e6}


def _decode_kind(row: Json) -> Kind:
    special: dict[str, Kind] = {
        "compaction": "compaction",
        "reset": "reset",
        NESTED_TOOL: "nested_tool",
        "run-failed-before-reply": "run_failed",
    }
    if kind := special.get(get_string(row, "__openclaw", "kind")) or special.get(get_string(row, "customType")):
        return kind
    if row.get("role") == "assistant":  # OpenClaw also gives this role to its own rows, such as `delivery-mirror`.
        return "other" if row.get("provider") == "openclaw" else "model"
    roles: dict[str, Kind] = {"user": "user", "toolResult": "tool_result"}
    return roles.get(get_string(row, "role"), "other")


def _decode_runtime(row: Json) -> str:
    if origin := get_string(row, "__openclaw", "mirrorOrigin") or get_string(row, "__openclaw", "importedFrom"):
        return origin.removesuffix("-app-server")
    return get_string(row, "provider") if row.get("api") == "cli" else ""


def _decode_result(row: Json, kind: Kind, text: str) -> ToolResult | None:
    details = get_dict(row, "details")
    if kind == "nested_tool":
        return ToolResult(
            get_string(details, "toolCallId"),
            get_string(details, "toolName"),
            _is_inner_ok(details),
            parent_call_id=get_string(details, "parentToolCallId"),
            started=get_timestamp(details, "startedAt"),
            ended=get_timestamp(details),
            child_session=get_string(details, "result", "details", "childSessionKey"),
        )
    if kind != "tool_result":
        return None
    return ToolResult(
        get_string(row, "toolCallId"),
        get_string(row, "toolName"),
        not has_failed(row.get("isError"), details),
        inner_ok=_is_inner_ok(details),
        script_calls=get_count(details, "telemetry", "callCount"),
        child_session=child[1] if (child := _CHILD_SESSION.search(text, 0, 4000)) else "",
    )


def _is_inner_ok(details: Json) -> bool:
    return not has_failed(details.get("isError"), extract_result_details(get_dict(details, "result")))
