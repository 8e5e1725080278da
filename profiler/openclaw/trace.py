"""The events of one watched session, reduced to what timing needs. Repeats and reordering do no harm."""

import re
from dataclasses import dataclass, field
from typing import Any

from ..base.shapes import Json, dig, number, rows, string, table
from ..results.turn import CODE_MODE

# The stored record of a call that was made inside another.
NESTED_TOOL = "openclaw.nested-tool.v1"
_TOOL_NAME = re.compile(r"[\w.:-]{1,64}", re.ASCII)
_UNFINISHED = {"error", "failed", "forbidden", "timeout", "running", "approval-pending", "approval-unavailable"}


@dataclass(frozen=True, order=True)
class Chunk:
    """OpenClaw merges tokens into chunks after the first, so a chunk is not a token."""

    at: float
    stream: str  # "thinking" or "assistant"
    chars: int
    # Its stream had said something before it. True of a call's first chunk, the real first one was lost.
    continues: bool = False


@dataclass
class ToolUse:
    name: str
    args: Json = field(default_factory=dict)
    started: float | None = None
    ended: float | None = None
    ok: bool = False
    output: str = ""
    nested: bool = False  # Made by a wrapper, and not by the model.


def stream_of(event: str, payload: Json) -> str:
    """The client that started a run gets its tool events as `agent`; any other, as `session.tool`."""
    return "tool" if event == "session.tool" else string(payload, "stream") if event == "agent" else ""


def text_of(message: Any, kind: str = "text") -> str:
    if isinstance(dig(message, "content"), str):
        return string(message, "content") if kind == "text" else ""
    return "".join(string(part, kind) for part in rows(message, "content") if part.get("type") == kind)


def tool_name(name: str, arguments: Json | None = None) -> str:
    """A model can invent one, and it goes into the result file."""
    if name == "exec" and string(arguments, "code") and not string(arguments, "command"):
        return CODE_MODE
    return name if _TOOL_NAME.fullmatch(name) else "?"


def wrapped_name(name: str, arguments: Json) -> str:
    """The tool that a `tool_call` asks for, by its name or by an id such as `openclaw:core:web_search`. Else empty."""
    return string(arguments, "id").rpartition(":")[2] if name == "tool_call" else ""


def succeeded(result: Json) -> bool:
    """`isError` is not enough: a failed command, and a search without its key, both come back without it."""
    details = table(result, "result", "details")
    refused = result.get("isError") or details.get("error") or string(details, "status") in _UNFINISHED
    return not refused and not details.get("exitCode")


@dataclass
class Trace:
    key: str
    # The end of the session's previous turn, if it had one.
    since: float = 0
    run_id: str = ""
    spawned: float | None = None
    created: bool = False
    chunks: set[Chunk] = field(default_factory=set)
    # By call id, time and whether it is the result. A provider may use one id for all its calls.
    tool_events: dict[tuple[str, float, bool], Json] = field(default_factory=dict)
    compactions: set[tuple[float, bool]] = field(default_factory=set)  # When, and whether it was an end.
    # Each moment at which some model call is known to be over.
    call_ends: set[float] = field(default_factory=set)
    # Lifecycle events by time and phase. A retry or a fallback starts a new attempt within the same run.
    lifecycle: dict[tuple[float, str], Json] = field(default_factory=dict)
    latest: float | None = None

    def feed(self, event: str, payload: Json) -> None:
        at, data, stream = number(payload, "ts"), table(payload, "data"), stream_of(event, payload)
        if at is None or at <= self.since:
            return
        self.latest = max(self.latest or at, at)
        if event == "sessions.changed" and payload.get("reason") in ("create", "send"):
            self.spawned = min(self.spawned or at, at)
            self.created |= payload["reason"] == "create"
        elif stream in ("thinking", "assistant"):
            if chars := len(string(data, "delta") or string(data, "text")):
                earlier = string(data, "text").strip().removesuffix(string(data, "delta").strip())
                self.chunks.add(Chunk(at, stream, chars, bool(earlier and data.get("delta"))))
        elif stream == "usage":
            self.call_ends.add(at)
        elif stream == "tool" and data.get("phase") in ("start", "result"):
            self.tool_events[string(data, "toolCallId"), at, data["phase"] == "result"] = data
            self.call_ends |= {at} if data["phase"] == "start" else set()
        elif stream == "compaction":
            self.compactions.add((at, data.get("phase") != "start"))
        elif stream == "lifecycle":
            self.lifecycle[at, string(data, "phase")] = data
            self.run_id = self.run_id or string(payload, "runId")
            if data.get("phase") in ("finishing", "end", "error"):
                self.call_ends.add(at)

    @property
    def tools(self) -> list[ToolUse]:
        """Each start with the result that follows it. Either may be missing."""
        uses: list[ToolUse] = []
        waiting: dict[str, ToolUse] = {}
        for (call, at, is_result), data in sorted(self.tool_events.items(), key=lambda pair: pair[0]):
            if not is_result or call not in waiting:
                # Only 2026.9.6 names the parent.
                nested = bool(data.get("parentToolCallId")) or call.startswith("tool_search_code:")
                waiting[call] = ToolUse(tool_name(string(data, "name"), table(data, "args")), nested=nested)
                uses.append(waiting[call])
            if is_result:
                use = waiting.pop(call)
                use.ended, use.ok, use.output = at, succeeded(data), text_of(data.get("result"))
            else:
                waiting[call].started, waiting[call].args = at, table(data, "args")
        return uses

    @property
    def is_compacting(self) -> bool:
        return bool(self.compactions) and not max(self.compactions)[1]

    def moments(self, *phases: str) -> list[tuple[float, Json]]:
        return [(at, self.lifecycle[at, phase]) for at, phase in sorted(self.lifecycle) if phase in phases]

    @property
    def ending(self) -> tuple[float, Json] | None:
        """The event that ended the run, unless a later attempt has begun."""
        last_start = max((at for at, _ in self.moments("start")), default=0)
        return next(
            ((at, data) for at, data in self.moments("end", "error") if at >= last_start or data["phase"] == "end"),
            None,
        )

    @property
    def may_fall_back(self) -> bool:
        """2026.5.22 reports a failed attempt and a failed run alike; later releases call the first `finishing`."""
        if self.ending is None:
            return False
        data = self.ending[1]
        return data["phase"] == "error" and not data.get("executionSettled") and not self.moments("finishing")
