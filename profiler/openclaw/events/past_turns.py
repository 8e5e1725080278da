"""Read a stored session as past turns. Only timings, counts and the names of tools and skills come out."""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...core.json_access import get_string
from ...core.turn import Turn
from ...llm import tokenizer
from ...llm.errors import Failure
from ...llm.usage import TokenUsage
from .adapters import choose_adapter
from .messages import CLAUDE_CODE, CODEX, Message, decode_messages
from .runtime import RuntimeCall, TurnRecord
from .stream import Lifecycle
from .tools import get_wrapped_name, normalize_tool_name
from .trace import ToolUse, Trace
from .turn_builder import Transcript, to_model_call, to_tool_call

Origin = Literal["chat", "heartbeat", "cron", "subagent"]
ORIGINS: tuple[Origin, ...] = ("chat", "heartbeat", "cron", "subagent")

# Stands for the tools that a script called, where the release keeps no record of them.
SCRIPT_TOOL = "(script)"

_SKILL_READ = re.compile(r"""skills\.read\(\s*['"`]([^'"`]{1,100})""")  # In Code Mode.
_SKILL_FILE = re.compile(r"([^/\\\"']{1,100})[/\\]+SKILL\.md")
_ORIGIN_PATTERNS: tuple[tuple[Origin, str], ...] = (
    ("heartbeat", r"\[OpenClaw heartbeat poll\]|Read HEARTBEAT\.md"),
    ("cron", r"\[cron:|\[OpenClaw cron"),
    ("subagent", r"\[Subagent (Context|Task)\]"),
)


@dataclass(frozen=True)
class CallSpending:
    """The tokens and cost of one model call."""

    at: float
    origin: Origin
    usage: TokenUsage
    model: str | None = None
    purpose: Literal["reply", "failed_call", "compaction"] = "reply"
    estimated: bool = False


@dataclass(frozen=True)
class TurnAttempt:
    """One try at a turn, from the session's trajectory."""

    began: float
    ended: Lifecycle


@dataclass
class PastTurn:
    at: float
    origin: Origin
    turn: Turn
    # False where the transcript does not say when a model call ended.
    timed: bool
    # False where OpenClaw's preparation is missing from the turn, or cannot be told from the first model call.
    prep_known: bool
    spends: list[CallSpending] = field(default_factory=list)
    skills_read: set[str] = field(default_factory=set)


def detect_origin(key: str, opening: str = "") -> Origin:
    for origin in ORIGINS[1:]:
        if f":{origin}:" in f":{key.split(':', 2)[-1]}:":
            return origin
    text = re.sub(r"^\[\w{3} \d{4}-[^\]]*\] ", "", opening[:200])  # 2026.5.22 puts the time first.
    return next((origin for origin, pattern in _ORIGIN_PATTERNS if re.match(pattern, text)), "chat")


def is_chat_message(message: Message) -> bool:
    """Return whether a person sent the message. A heartbeat's or a job's turn in a chat gets another prompt."""
    return message.kind == "user" and not message.is_internal and detect_origin("", message.text) == "chat"


def build_past_turns(key: str, transcript: Transcript, attempts: Sequence[TurnAttempt] = ()) -> list[PastTurn]:
    groups: list[list[Message]] = []
    seen: set[tuple[object, ...]] = set()
    for message in (message for message in decode_messages(transcript.rows) if message.at):
        # OpenClaw rewrites a transcript by appending its messages once more.
        ids = (message.result and message.result.call_id, *(request.id for request in message.requests))
        if (identity := (message.kind, message.at, message.usage, *ids)) in seen:
            continue
        seen.add(identity)
        if message.kind == "user" or not groups:
            groups.append([])
        groups[-1].append(message)
    # A message that waited in a queue is stamped on arrival, and stored only when its own turn begins.
    limits = [group[0].written_at or group[0].at or 0 for group in groups]
    traces = [Trace(key) for _ in groups]
    for attempt in attempts:
        if index := bisect_right(limits, attempt.ended.at):
            traces[index - 1].add(Lifecycle(attempt.began, "start"))
            traces[index - 1].add(attempt.ended)
    windows = zip(limits, [*limits[1:], math.inf], strict=False)
    turns = (_build_past_turn(key, *each, transcript) for each in zip(groups, traces, windows, strict=False))
    return [past for past in turns if past]


def _build_past_turn(
    key: str, messages: list[Message], trace: Trace, window: tuple[float, float], transcript: Transcript
) -> PastTurn | None:
    has_user_message, began = messages[0].kind == "user", messages[0].at or 0
    timestamps = [at for m in messages if m.kind not in ("compaction", "reset") for at in (m.at, m.written_at) if at]
    ended = max([began, *timestamps, trace.latest_at or 0])
    log = transcript.log.between(*window)
    record = TurnRecord(
        began, max([ended, *(call.end or 0 for call in log.calls)]), messages, trace, transcript.release, log
    )
    runtime = choose_adapter(messages, CLAUDE_CODE if log.calls else transcript.runtime)
    calls = runtime.build_calls(record) or runtime.build_failed_calls(record)
    if not calls:
        return None
    origin = detect_origin(key, messages[0].text if has_user_message else "")
    failure = calls[-1].failure or (Failure("aborted") if _was_stopped(record, runtime.name) else None)
    turn = Turn(
        outcome="error" if failure else "ok",
        error=failure.kind if failure else None,
        runtime=runtime.name,
        end_ms=0,
        calls=[to_model_call(call, began, call.end or call.start) for call in calls],
        tools=[to_tool_call(tool, began, record.ended) for tool in log.tools or _list_tool_uses(messages, calls)],
    )
    turn.end_ms = max([call.end_ms for call in turn.calls] + [tool.end_ms for tool in turn.tools])
    billed = runtime.list_billed_calls(record, calls)
    return PastTurn(
        began,
        origin,
        turn,
        timed=has_user_message and all(call.end is not None for call in calls),
        prep_known=has_user_message and transcript.release.stamps_arrival and calls[0].start_certainty != "unknown",
        spends=[_build_spending(call, origin, runtime.name) for call in billed if call.usage.total],
        skills_read={name for call in calls for name in _find_skills_read(call)},
    )


def _was_stopped(record: TurnRecord, runtime: str) -> bool:
    """Return whether a turn was stopped on a runtime that stores no message to say so."""
    if runtime == CLAUDE_CODE:
        return not record.replies
    return runtime == CODEX and any(report.aborted for report in record.trace.get_lifecycle_events("finishing")[-1:])


def _build_spending(call: RuntimeCall, origin: Origin, runtime: str) -> CallSpending:
    usage, is_estimate = call.usage, runtime == CLAUDE_CODE and not call.usage.output and not call.failure
    if is_estimate:
        output = tokenizer.estimate_tokens(call.text)
        usage = TokenUsage(usage.input, usage.cache_read, usage.cache_write, output)
    return CallSpending(call.start, origin, usage, call.model, "failed_call" if call.failure else "reply", is_estimate)


def _list_tool_uses(messages: list[Message], calls: list[RuntimeCall]) -> list[ToolUse]:
    """List the tool uses. One without a record of its own is taken to start when the call that asked for it ended."""
    results = [(message, message.result) for message in messages if message.result]
    wrappers = {result.parent_call_id for _, result in results} - {""}
    arguments = {request.id: request.arguments for message in messages for request in message.requests}
    tools = []
    for message, result in results:
        at = message.at or 0
        if message.kind == "nested_tool":  # The record itself is stamped with the call's start.
            tools.append(
                ToolUse(normalize_tool_name(result.name), {}, result.started or at, result.ended or at, result.ok)
            )
        elif result.call_id not in wrappers and (asking := [call for call in calls if call.start <= at]):
            given = arguments.get(result.call_id, {})
            name, ok = normalize_tool_name(result.name, given), result.ok
            if wrapped := get_wrapped_name(result.name, given):
                name, ok = normalize_tool_name(wrapped), ok and result.inner_ok
            # The count is of the whole turn, so it tells of hidden calls only where none has a record.
            name = SCRIPT_TOOL if result.script_calls and not wrappers else name
            asked_at = max((call.end or call.start for call in asking if call.start < at), default=at)
            tools.append(ToolUse(name, {}, min(asked_at, at), at, ok))
    return tools


def _find_skills_read(call: RuntimeCall) -> set[str]:
    named: list[str] = []
    for request in call.requests:
        named += _SKILL_FILE.findall(json.dumps(request.arguments, ensure_ascii=False)[:4000])
        named += _SKILL_READ.findall(get_string(request.arguments, "code"))
        named += [get_string(request.arguments, "skill").rpartition(":")[2]] if request.name == "Skill" else []
    # In `cat my notes/SKILL.md`, the folder's name may begin at any word.
    return {name[word.start() :] for name in named for word in re.finditer(r"\S+", name)}
