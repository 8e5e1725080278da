"""Work out what a running turn is doing, from its stored records and from the events since it was first seen."""

import json
import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from ...core.json_access import Json, get_number, get_string
from ...core.turn import WRAPPER_TOOLS
from ...llm.usage import TokenUsage
from ..events import stream
from ..events.adapters import normalize_runtime_name
from ..events.messages import CLAUDE_CODE, OWN_RUNTIME, Message, ToolRequest, get_model_ref
from ..events.past_turns import YIELD_TOOL, Origin, detect_job, detect_origin, get_requested_tool
from ..events.runtime import RuntimeLog

Phase = Literal["queue", "prep", "model", "tool", "retry", "compaction", "unknown"]
_KEPT_TOOL_CALLS = 100


@dataclass(frozen=True)
class Step:
    """What a turn has been doing since `at`. `detail` is the tools' names, or `writing` or `reasoning`."""

    at: float
    phase: Phase
    detail: str = ""


@dataclass
class SeenToolCall:
    name: str
    arguments: str = field(repr=False)
    ok: bool | None = None  # None while it runs.


def _describe_request(request: ToolRequest) -> SeenToolCall:
    return SeenToolCall(get_requested_tool(request), json.dumps(request.arguments, sort_keys=True))


def _join_names(tools: Iterable[SeenToolCall]) -> str:
    names = dict.fromkeys(tool.name for tool in tools)
    return ", ".join([name for name in names if name not in WRAPPER_TOOLS] or names)


def find_open_turn(messages: list[Message], last_run_ended_at: float) -> list[Message]:
    """Return the messages of the turn that has not ended, or none where its first has not been stored yet."""
    starts = [n for n, message in enumerate(messages) if message.kind == "user" and not message.is_steering]
    turn = [message for message in messages[starts[-1] if starts else 0 :] if message.at]
    if not turn or last_run_ended_at >= max(message.written_at or message.at or 0 for message in turn):
        return []
    last = next((message for message in reversed(turn) if message.kind in ("model", "tool_result", "user")), turn[0])
    is_answered = last.kind == "model" and not (last.requests or last.failed) and (last.text or not last.runtime)
    return [] if is_answered or (last.result and last.result.name == YIELD_TOOL) else turn


class RunningTurn:
    def __init__(self, row: Json, now: float) -> None:
        """`row` is the session's entry in the gateway's list, and every time is by the gateway's clock."""
        self.row, self.key, self._first_seen_at = row, get_string(row, "key"), now
        self.messages: list[Message] = []
        self.has_news = True  # Its stored records may have changed since they were read.
        self._log: RuntimeLog | None = None
        self._handed_over_at: float | None = None
        self._event_step = Step(0, "unknown")
        self._last_event_at = 0.0
        self._event_usage: list[tuple[float, TokenUsage]] = []
        self._event_tools: deque[tuple[float, SeenToolCall]] = deque(maxlen=_KEPT_TOOL_CALLS)
        self._open_tools: dict[str, SeenToolCall] = {}

    def set_records(self, messages: list[Message], log: RuntimeLog | None, handed_over_at: float | None) -> None:
        """`log` is another runtime's own, if it is on this machine. Claude Code took the prompt at `handed_over_at`."""
        self.messages, self._log, self._handed_over_at = messages, log, handed_over_at

    @property
    def runtime(self) -> str:
        return normalize_runtime_name(get_string(self.row, "agentRuntime", "id"))

    @property
    def model(self) -> str | None:
        listed = {"provider": self.row.get("modelProvider"), "model": self.row.get("model")}
        return next((m.model for m in reversed(self.messages) if m.model), None) or get_model_ref(listed)

    @property
    def _prompt(self) -> str:
        return self.messages[0].text if self.messages else ""

    @property
    def origin(self) -> Origin:
        return detect_origin(self.key, self._prompt)

    @property
    def job_name(self) -> str | None:
        job = detect_job(self.key, self._prompt)
        return (job.name or get_string(self.row, "label").partition(": ")[2] or None) if job else None

    @property
    def began(self) -> float:
        if self.messages:
            return self.messages[0].at or 0
        ended_at = get_number(self.row, "endedAt") or 0
        stamps = (get_number(self.row, name) or 0 for name in ("lastInteractionAt", "startedAt", "updatedAt"))
        return min([self._first_seen_at, *(at for at in stamps if at > ended_at and ended_at)])

    def add_event(self, event: stream.Event) -> None:
        self._last_event_at = max(self._last_event_at, event.at)
        self.has_news |= type(event) not in (stream.Chunk, stream.Event)
        step = self._find_step(event)
        if step and not (isinstance(event, stream.Chunk) and step.detail == self._event_step.detail):
            self._event_step = step

    def _find_step(self, event: stream.Event) -> Step | None:
        match event:
            case stream.Chunk(at, is_reasoning):
                return Step(at, "model", "reasoning" if is_reasoning else "writing")
            case stream.ToolStarted(at, call_id, name, nested, arguments):
                call = self._open_tools[call_id] = _describe_request(ToolRequest(call_id, name, arguments))
                self._event_tools += [] if nested else [(at, call)]
                return Step(at, "tool", _join_names(self._open_tools.values()))
            case stream.ToolEnded(at, call_id, failed=failed):
                self._open_tools.pop(call_id, SeenToolCall("", "")).ok = not failed
                names = _join_names(self._open_tools.values())
                return replace(self._event_step, detail=names) if names else Step(at, "model")
            case stream.CompactionEvent(at, ended):
                return Step(at, "prep" if ended else "compaction")
            case stream.Lifecycle(at, "finishing" | "error", error=error, reason=reason) if error:
                return Step(at, "compaction" if reason == "context_overflow" else "retry")
            case stream.Lifecycle(at, "start") if self.runtime != CLAUDE_CODE:  # There it precedes the preparation.
                self._open_tools.clear()
                return Step(at, "model")
            case stream.CallUsage(at, usage):
                self._event_usage.append((at, usage))
        return None

    @property
    def step(self) -> Step:
        stored, seen = self._find_stored_step(), self._event_step
        if seen.at >= self.began and (seen.at >= stored.at or seen.phase == stored.phase == "tool"):
            return seen
        return Step(stored.at, "queue") if self.row.get("status") == "queued" and stored.phase == "prep" else stored

    def _find_stored_step(self) -> Step:
        started_at = get_number(self.row, "startedAt") or 0
        steps = [Step(self.began, "prep")]
        if self.runtime == CLAUDE_CODE and self.messages and self._log is None:
            steps.append(Step(self.began, "unknown"))
        elif self.runtime == CLAUDE_CODE:
            steps += [Step(self._handed_over_at, "model")] if self._handed_over_at else []
        elif started_at >= self.began and self.messages:
            steps.append(Step(started_at, "model"))
        for call in self._log.calls if self._log else []:
            steps.append(Step(call.end or call.start, "retry" if call.failure else "model"))
        running = []
        for started, ended, tool in self._list_stored_tools():
            steps += [Step(ended, "model")] if ended else []
            running += [] if ended else [(started, tool)]
        steps += [Step(m.written_at or m.at or 0, "retry") for m in self.messages if m.kind == "model" and m.failed]
        latest = max(reversed(steps), key=lambda step: step.at)
        if not running or latest.phase == "retry":
            return latest
        # The results of a batch are stored together, so any of its tools may be the one that still runs.
        return Step(running[-1][0], "tool", _join_names(tool for _, tool in running))

    def _list_stored_tools(self) -> list[tuple[float, float | None, SeenToolCall]]:
        """List each tool call with its start and, unless it is still running, its end."""
        if self._log and self._log.tools:
            return [
                (
                    use.started or 0,
                    use.ended,
                    SeenToolCall(use.name, json.dumps(use.args), use.ok if use.ended else None),
                )
                for use in self._log.tools
            ]
        tools: list[tuple[float, float | None, SeenToolCall]] = []
        waiting: dict[str, int] = {}
        for message in self.messages:
            for request in () if message.failed else message.requests:
                waiting[request.id] = len(tools)
                tools.append((message.written_at or message.at or 0, None, _describe_request(request)))
            if message.result and (number := waiting.pop(message.result.call_id, None)) is not None:
                started, _, tool = tools[number]
                tool.ok = message.result.ok and message.result.inner_ok
                tools[number] = started, message.at, tool
        return tools

    @property
    def tool_calls(self) -> list[SeenToolCall]:
        stored = [tool for _, _, tool in self._list_stored_tools()]
        seen = [tool for at, tool in self._event_tools if at >= self.began]
        return [tool for tool in max(stored, seen, key=len) if tool.name not in WRAPPER_TOOLS - {"code_mode"}]

    @property
    def last_sign_at(self) -> float:
        """When the turn last showed progress. Without its records, silence counts only since it has been watched."""
        step = self.step
        return max(step.at, self._last_event_at, self._first_seen_at if step.phase == "unknown" else -math.inf)

    @property
    def usage(self) -> list[tuple[str | None, TokenUsage]] | None:
        """The finished calls' models and usage, or None where the runtime tells that only at the end of the turn."""
        if self.runtime == OWN_RUNTIME or not self.messages:
            replies = [message for message in self.messages if message.kind == "model" and not message.failed]
            is_unreported = replies and not any(message.usage.total for message in replies)
            return None if is_unreported else [(m.model, m.usage) for m in self.messages if m.usage.total]
        if self._log is not None and (self._log.calls or not self.tool_calls):
            calls = self._log.calls + self._log.subagent_calls
            return [(call.model or self.model, call.usage) for call in calls if call.usage.total]
        seen = [(self.model, usage) for at, usage in self._event_usage if at >= self.began]
        return seen if seen and self._saw_start else None

    @property
    def _saw_start(self) -> bool:
        return len(self._list_stored_tools()) <= sum(at >= self.began for at, _ in self._event_tools)
