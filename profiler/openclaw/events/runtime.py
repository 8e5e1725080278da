"""The types that adapters take and return, and the base adapter, which serves any unknown runtime."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from ...llm.errors import Failure, Kind, classify
from ...llm.usage import TokenUsage
from ..releases import Release
from .messages import CLAUDE_CODE, Message, ToolRequest
from .stream import Lifecycle
from .trace import ToolUse, Trace

# OpenClaw's own classification, for an error whose message it has replaced.
_REASONS: dict[str, Kind] = {
    "auth": "auth",
    "auth_permanent": "auth",
    "billing": "billing",
    "rate_limit": "rate_limit",
    "format": "bad_request",
    "overloaded": "server",
    "server_error": "server",
    "model_not_found": "unknown",
    "context_overflow": "context_overflow",
    "timeout": "stalled",
}


@dataclass
class RuntimeCall:
    """One request to a model. Times are Unix milliseconds."""

    start: float
    end: float | None  # None where nothing says when it ended.
    # Whether `start` is the request's time, is near it, or lies at some unknown time before it.
    start_certainty: Literal["known", "inferred", "unknown"] = "known"
    model: str | None = None
    answered_by: str | None = None
    failure: Failure | None = None
    usage: TokenUsage = field(default_factory=TokenUsage)
    generating_at: float | None = None  # When the provider said that it had begun, shown or not.
    text: str = field(default="", repr=False)
    thinking: str | None = field(default=None, repr=False)
    requests: tuple[ToolRequest, ...] = ()
    # False where the model wrote more than `text` and `requests`, such as the script around a tool call.
    is_fully_visible: bool = True
    held_back: bool = False  # OpenClaw held the reply back until it had ended.

    @property
    def tool_text(self) -> str:
        return "".join(tool.name + json.dumps(tool.arguments, ensure_ascii=False) for tool in self.requests)


@dataclass(frozen=True)
class RuntimeLog:
    """The log that a runtime keeps by itself, as far as it could be read."""

    sessions: set[str] = field(default_factory=set)  # The runtime's own ids for the session.
    calls: list[RuntimeCall] = field(default_factory=list)
    tools: list[ToolUse] = field(default_factory=list)
    subagent_calls: list[RuntimeCall] = field(default_factory=list)  # The calls of the runtime's own subagents.
    compactions: list[tuple[float, float]] = field(default_factory=list)  # When each began and ended.
    runtime: str = CLAUDE_CODE

    def extend(self, other: "RuntimeLog") -> None:
        self.sessions.update(other.sessions)
        self.calls[:] = sorted(self.calls + other.calls, key=lambda call: call.start)
        self.tools.extend(other.tools)
        self.subagent_calls.extend(other.subagent_calls)
        self.compactions.extend(other.compactions)

    def between(self, since: float, until: float) -> "RuntimeLog":
        return RuntimeLog(
            self.sessions,
            [call for call in self.calls if since <= call.start < until],
            [tool for tool in self.tools if since <= (tool.started or 0) < until],
            [call for call in self.subagent_calls if since <= call.start < until],
            [(start, end) for start, end in self.compactions if since <= end < until],
            self.runtime,
        )


@dataclass(frozen=True)
class TurnRecord:
    """All that is known of one turn. A past turn's trace holds at most its attempts."""

    began: float
    ended: float
    messages: list[Message]  # Starting with the user's message.
    trace: Trace
    release: Release
    log: RuntimeLog = field(default_factory=RuntimeLog)

    @property
    def replies(self) -> list[Message]:
        within = (m for m in self.messages if m.kind == "model" and self.began <= (m.at or -1) <= self.ended)
        # Codex stores a turn's reasoning in a row of its own, which it may stamp after the answer.
        return sorted(within, key=lambda m: (bool(m.text or m.requests or m.failed or not m.runtime), m.at or 0))

    @property
    def earliest_request_at(self) -> float:
        """The last moment that is certainly before the first request."""
        stored = [m.written_at for m in self.messages[:1] if m.kind == "user" and m.written_at]
        first_reply = min((m.at for m in self.replies if m.at), default=self.ended)
        event_times = [at for at in (*stored, *self.trace.attempt_starts[:1]) if at <= first_reply]
        return max([self.began, *event_times])


def classify_failure(reports: Iterable[Lifecycle], *provider_errors: str) -> Failure:
    """Classify a failure. The provider's own messages, where they were stored, take precedence over OpenClaw's."""
    reports = list(reports)
    status = next((report.status for report in reversed(reports) if report.status), None)
    found = classify("\n".join([*provider_errors, *(report.error for report in reports)]), status)
    reason = next((_REASONS[r.reason] for r in reversed(reports) if r.reason in _REASONS), None)
    if reason and (found.kind == "other" or (reason in ("billing", "rate_limit") and not any(provider_errors))):
        return Failure(reason, found.status)
    return Failure("aborted") if found.kind == "other" and any(report.aborted for report in reports) else found


class Runtime:
    """Treats a turn as one call that began at an unknown time, which is true of any runtime."""

    def __init__(self, name: str) -> None:
        self.name = name

    def build_calls(self, turn: TurnRecord) -> list[RuntimeCall]:
        replies = turn.replies
        if not replies:
            return self.build_failed_calls(turn)
        last = replies[-1]
        counts = [m.usage for m in replies if m.usage.total]
        call = RuntimeCall(
            turn.earliest_request_at, last.written_at or last.at, "unknown", last.model, last.answered_by
        )
        call.text, call.thinking = last.text, last.thinking
        call.usage, call.is_fully_visible = counts[-1] if counts else TokenUsage(), not turn.trace.tools
        call.failure = classify_failure(turn.trace.get_events(Lifecycle), last.error) if last.failed else None
        return [call]

    def build_failed_calls(self, turn: TurnRecord) -> list[RuntimeCall]:
        failures = [message for message in turn.messages if message.kind == "run_failed"]
        reports = [report for report in turn.trace.get_events(Lifecycle) if report.error]
        if not (failures or reports):
            return []
        end = max([report.at for report in reports] or [message.at or 0 for message in failures])
        failure = classify_failure(reports, *(message.error for message in failures))
        return [RuntimeCall(min(turn.earliest_request_at, end), end, "unknown", failure=failure)]

    def list_billed_calls(self, turn: TurnRecord, calls: list[RuntimeCall]) -> list[RuntimeCall]:
        """Return the calls whose usage adds up to what the turn was billed."""
        return [RuntimeCall(m.at or 0, m.at, model=m.model, usage=m.usage) for m in turn.replies if m.usage.total]
