"""Read a session's stored messages as past turns. Only timings, counts and the names of tools and skills come out."""

import json
import re
from dataclasses import dataclass, field
from typing import Literal

from ..base.shapes import Json, count, number, rows, string, table
from ..results.turn import ModelCall, ToolCall, Turn
from .messages import has_failed, is_model_call, model_ref, stamped_at_end
from .releases import Release
from .trace import NESTED_TOOL, succeeded, text_of, tool_name, wrapped_name

Origin = Literal["chat", "heartbeat", "cron", "subagent"]
ORIGINS: tuple[Origin, ...] = ("chat", "heartbeat", "cron", "subagent")

# Stands for the tools that a script called, where the release keeps no record of them.
SCRIPT = "(script)"

_SKILL_READ = re.compile(r"""skills\.read\(\s*['"`]([^'"`]{1,100})""")  # In Code Mode.
_SKILL_FILE = re.compile(r"([^/\\\"']{1,100})[/\\]+SKILL\.md")
_OPENINGS: tuple[tuple[Origin, str], ...] = (
    ("heartbeat", r"\[OpenClaw heartbeat poll\]|Read HEARTBEAT\.md"),
    ("cron", r"\[cron:|\[OpenClaw cron"),
    ("subagent", r"\[Subagent (Context|Task)\]"),
)
_LATEST_MS = 1e14
_PAUSE_MS = 600_000


@dataclass(frozen=True)
class Spend:
    """What one model call took. Its cost is None where OpenClaw knows no price."""

    at: float
    origin: Origin
    tokens: int
    usd: float | None


@dataclass
class PastTurn:
    at: float
    origin: Origin
    turn: Turn
    # False where the transcript does not say when a model call ended.
    timed: bool
    # False where OpenClaw's preparation is missing from the turn, or cannot be told from the first model call.
    prep_known: bool
    spends: list[Spend] = field(default_factory=list)
    skills_read: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Compaction:
    at: float
    # Since the message before it, which is as long as it can have taken. None after a pause, as before /compact.
    gap_ms: float | None


def origin_of(key: str, opening: str = "") -> Origin:
    for origin in ORIGINS[1:]:
        if f":{origin}:" in f":{key.split(':', 2)[-1]}:":
            return origin
    text = re.sub(r"^\[\w{3} \d{4}-[^\]]*\] ", "", opening[:200])  # 2026.5.22 puts the time first.
    return next((origin for origin, pattern in _OPENINGS if re.match(pattern, text)), "chat")


def moment(row: Json, *path: str) -> float | None:
    at = number(row, *(path or ("timestamp",)))
    return at if at is not None and 0 < at < _LATEST_MS else None


def written_at(message: Json) -> float | None:
    """For a model call, its end. 2026.5.22 does not give it."""
    return moment(message, "__openclaw", "recordTimestampMs")


def turns(key: str, messages: list[Json], release: Release) -> list[PastTurn]:
    groups: list[list[Json]] = []
    for message in filter(moment, messages):
        if message.get("role") == "user" or not groups:
            groups.append([])
        groups[-1].append(message)
    return [_turn(key, group, release.stamps_arrival) for group in groups if any(map(is_model_call, group))]


def _turn(key: str, messages: list[Json], stamps_arrival: bool) -> PastTurn:
    asked = messages[0].get("role") == "user"
    began = messages[0]["timestamp"]
    origin = origin_of(key, text_of(messages[0]) if asked else "")
    past = PastTurn(began, origin, Turn(outcome="ok", end_ms=0), timed=asked, prep_known=asked and stamps_arrival)
    turn, wrappers = past.turn, {string(message, "details", "parentToolCallId") for message in messages} - {""}
    arguments = {string(part, "id"): table(part, "arguments") for m in messages for part in rows(m, "content")}
    for message in messages:
        at = max(message["timestamp"] - began, 0)
        if is_model_call(message):
            _add_call(past, message, at)
        elif message.get("customType") == NESTED_TOOL:
            inner = table(message, "details")
            # The record itself is stamped with the call's start.
            start, end = (
                max((moment(inner, key) or message["timestamp"]) - began, 0) for key in ("startedAt", "timestamp")
            )
            name = tool_name(string(inner, "toolName"))
            turn.tools.append(ToolCall(name=name, start_ms=min(start, end), end_ms=end, ok=succeeded(inner)))
        elif message.get("role") == "toolResult" and turn.calls and string(message, "toolCallId") not in wrappers:
            name, ok = _outcome(message, arguments.get(string(message, "toolCallId"), {}))
            # The count is of the whole turn, so it tells of hidden calls only where none has a record.
            if count(message, "details", "telemetry", "callCount") and not wrappers:
                name = SCRIPT
            turn.tools.append(ToolCall(name=name, start_ms=min(turn.calls[-1].end_ms, at), end_ms=at, ok=ok))
    turn.end_ms = max([call.end_ms for call in turn.calls] + [tool.end_ms for tool in turn.tools])
    turn.outcome = "error" if turn.calls[-1].failed else "ok"
    return past


def _outcome(result: Json, arguments: Json) -> tuple[str, bool]:
    """Which tool gave a result that has no nested record, and whether it succeeded."""
    name, ok = string(result, "toolName"), succeeded({"isError": result.get("isError"), "result": result})
    if asked := wrapped_name(name, arguments):
        return tool_name(asked), ok and succeeded(table(result, "details"))
    return tool_name(name, arguments), ok


def _add_call(past: PastTurn, message: Json, start_ms: float) -> None:
    usage, ended = table(message, "usage"), written_at(message)
    if stamped_at_end(message):
        start_ms = max((step.end_ms for steps in (past.turn.calls, past.turn.tools) for step in steps), default=0)
        ended, past.prep_known = message["timestamp"], False
    call = ModelCall(
        model=model_ref(message),
        failed=has_failed(message),
        start_ms=start_ms,
        end_ms=max((ended or 0) - past.at, start_ms),
        input_tokens=count(usage, "input"),
        cache_read_tokens=count(usage, "cacheRead"),
        cache_write_tokens=count(usage, "cacheWrite"),
        output_tokens=count(usage, "output"),
    )
    past.timed &= ended is not None
    past.turn.calls.append(call)
    past.spends.append(spend(message["timestamp"], past.origin, usage, number(usage, "cost", "total")))
    for part in rows(message, "content"):
        if part.get("type") == "toolCall":
            named = _SKILL_FILE.findall(json.dumps(part.get("arguments"), ensure_ascii=False)[:4000])
            named += _SKILL_READ.findall(string(part, "arguments", "code"))
            # In `cat my notes/SKILL.md`, the folder's name may begin at any word.
            past.skills_read.update(name[word.start() :] for name in named for word in re.finditer(r"\S+", name))


def spend(at: float, origin: Origin, usage: Json, usd: float | None) -> Spend:
    tokens = sum(count(usage, kind) for kind in ("input", "cacheRead", "cacheWrite", "output"))
    return Spend(at, origin, tokens, usd if usd and usd > 0 else None)


def compactions(messages: list[Json]) -> list[Compaction]:
    found, previous = [], None
    for message in filter(moment, messages):
        if string(message, "__openclaw", "kind") == "compaction":
            gap_ms = message["timestamp"] - (previous or 0)
            found.append(Compaction(message["timestamp"], gap_ms if 0 <= gap_ms < _PAUSE_MS else None))
        previous = written_at(message) or message["timestamp"]
    return found
