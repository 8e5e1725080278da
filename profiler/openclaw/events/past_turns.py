"""Read a stored session as past turns. Only timings, counts and the names of tools and skills come out."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from typing import Literal

from ...core.json_access import get_string
from ...core.turn import Turn
from ...llm import tokenizer
from ...llm.errors import Failure
from ...llm.usage import TokenUsage
from ..benchmark_marks import NEXT_COMMAND, is_our_turn
from .adapters import choose_adapter
from .messages import CLAUDE_CODE, CODEX, OWN_RUNTIME, Message, ToolRequest, decode_messages
from .own_runtime import may_hide_failed_call
from .runtime import RuntimeCall, TurnRecord, classify_failure
from .stream import Lifecycle
from .tools import get_wrapped_name, normalize_tool_name
from .trace import ToolUse, Trace
from .turn_builder import Transcript, to_model_call, to_tool_call, to_usage

Origin = Literal["chat", "heartbeat", "cron", "subagent"]
ORIGINS: tuple[Origin, ...] = ("chat", "heartbeat", "cron", "subagent")
Continuation = Literal["steering", "restart", "subagent_result", "event"]

# Stands for the tools that a script called, where the release keeps no record of them.
SCRIPT_TOOL = "(script)"
# It ends a turn, which then goes on when a subagent has finished.
YIELD_TOOL = "sessions_yield"


_NO_SUCH_TOOL = re.compile(r"Unknown tool id: |\ATool \S+ not found")
_SKILL_READ = re.compile(r"""skills\.read\(\s*['"`]([^'"`]{1,100})""")  # In Code Mode.
_SKILL_FILE = re.compile(r"([^/\\\"']{1,100})[/\\]+SKILL\.md")
# A command may run a skill's script, or enter its folder, which can lie one level down.
_SKILL_FOLDER = re.compile(r"""skills[/\\]+([^/\\"'\s;&|]{1,100})(?:[/\\]+([^/\\"'\s;&|]{1,100}))?""")
# A user names a skill as a command, which OpenClaw may store in one of two longer forms.
_SKILL_COMMAND = re.compile(r"""(?:^|\s)(?:/skill\s+|[/$])([\w.-]{1,100})|Use the "([^"]{1,100})" skill""")
_SKILL_REFERENCES = re.compile(r"explicitly referenced skills.*\n((?:- .*\n)+)")
_TIME_PREFIX = re.compile(r"^\[\w{3} \d{4}-[^\]]*\] ")  # 2026.5.22 puts the time before a message.
_JOB_PREFIX = re.compile(r"\[cron:([^\s\]]+) ?([^\]\n]{0,200})\]")
_JOB_KEY = re.compile(r"agent:[^:]+:cron:([^:]+)")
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
class Job:
    """A scheduled job. Its name is empty where only its id is known."""

    id: str
    name: str = ""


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
    has_opening: bool = True  # False where the message that began the turn was not read.
    is_open: bool = False  # Its last call asked for a tool, and nothing says that it has ended.
    # `steering` and `restart` go on with the turn before, and `subagent_result` with the turn that spawned it.
    # An `event` is one of OpenClaw's own. On Claude Code, that is how a subagent's result arrives.
    continuation: Continuation | None = None
    # True where the time before the first call may be preparation or a failed call that was not stored.
    is_start_ambiguous: bool = False
    queued_ms: float = 0  # How long it waited for the turn before it in the same session.
    compactions: list[tuple[float, float]] = field(default_factory=list)  # Start and end, since `at`.
    job: Job | None = None
    is_benchmark: bool = False  # In this turn of a chat, the agent drove a benchmark, an experiment or a suite.
    children: list[str] = field(default_factory=list, repr=False)  # The keys of the sessions that it spawned.


def detect_origin(key: str, opening: str = "") -> Origin:
    for origin in ORIGINS[1:]:
        if f":{origin}:" in f":{key.split(':', 2)[-1]}:":
            return origin
    text = _TIME_PREFIX.sub("", opening[:200])
    return next((origin for origin, pattern in _ORIGIN_PATTERNS if re.match(pattern, text)), "chat")


def stamp_message(text: str, at: float) -> str:
    """Put the time before a user's message, as OpenClaw does when it sends one that it has stored without."""
    if _TIME_PREFIX.match(text) or "\nCurrent time: " in text:
        return text
    return f"[{datetime.fromtimestamp(at / 1000).astimezone():%a %Y-%m-%d %H:%M %Z}] {text}"


def detect_job(key: str, opening: str = "") -> Job | None:
    if named := _JOB_PREFIX.match(_TIME_PREFIX.sub("", opening[:400])):
        return Job(named[1], named[2])
    return Job(keyed[1]) if (keyed := _JOB_KEY.match(key)) else None


def is_chat_message(message: Message) -> bool:
    """Return whether a person sent the message. A heartbeat's or a job's turn in a chat gets another prompt."""
    return message.kind == "user" and not message.is_internal and detect_origin("", message.text) == "chat"


def build_past_turns(
    key: str, transcript: Transcript, attempts: Sequence[TurnAttempt] = (), tool_runs: Sequence[ToolUse] = ()
) -> list[PastTurn]:
    """`tool_runs` are the times of tool calls as the trajectory has them, which are exact."""
    messages = [message for message in decode_messages(transcript.rows) if message.at]
    groups = group_by_turn(messages)
    # A message that waited in a queue is stamped on arrival, and stored only when its own turn begins.
    limits = [group[0].written_at or group[0].at or 0 for group in groups]
    traces = [Trace(key) for _ in groups]
    for attempt in attempts:
        if index := bisect_right(limits, attempt.ended.at):
            traces[index - 1].add(Lifecycle(attempt.began, "start"))
            traces[index - 1].add(attempt.ended)
    runs: list[dict[str, ToolUse]] = [{} for _ in groups]
    for run in tool_runs:
        if index := bisect_right(limits, run.started or 0):
            runs[index - 1][run.call_id] = run
    compacted_at = sorted({message.at or 0 for message in messages if message.kind == "compaction"})
    turns: list[PastTurn] = []
    for group, trace, timed_tools, window in zip(groups, traces, runs, pairwise([*limits, math.inf]), strict=True):
        if past := _build_past_turn(key, group, trace, timed_tools, window, transcript):
            if turns:
                _relate_to_previous(past, turns[-1])
            _add_compactions(past, compacted_at, window[0], trace.latest_at or 0)
            turns.append(past)
    return turns


def group_by_turn(messages: list[Message]) -> list[list[Message]]:
    groups: list[list[Message]] = []
    seen: set[tuple[object, ...]] = set()
    awaiting: dict[str, list[Message]] = {}
    for message in messages:
        # OpenClaw rewrites a transcript by appending its messages once more.
        ids = (message.result and message.result.call_id, *(request.id for request in message.requests))
        if (identity := (message.kind, message.at, message.usage, *ids)) in seen:
            continue
        seen.add(identity)
        if message.kind == "user" or not groups:
            groups.append([])
        awaiting |= {request.id: groups[-1] for request in message.requests}
        # On Codex, a steering message is stored while the tool of the turn before it still runs.
        (awaiting.pop(message.result.call_id, groups[-1]) if message.result else groups[-1]).append(message)
    return groups


def _build_past_turn(
    key: str,
    messages: list[Message],
    trace: Trace,
    tool_runs: dict[str, ToolUse],
    window: tuple[float, float],
    transcript: Transcript,
) -> PastTurn | None:
    opening, began = messages[0], messages[0].at or 0
    has_opening = opening.kind == "user"
    timestamps = [at for m in messages if m.kind not in ("compaction", "reset") for at in (m.at, m.written_at) if at]
    ended = max([began, *timestamps, trace.latest_at or 0])
    log = transcript.log.between(*window)
    record = TurnRecord(
        began, max([ended, *(call.end or 0 for call in log.calls)]), messages, trace, transcript.release, log
    )
    runtime = choose_adapter(messages, log.runtime if log.calls else transcript.runtime)
    calls = runtime.build_calls(record) or runtime.build_failed_calls(record)
    if not calls:
        return None
    prompt = opening.text if has_opening else ""
    origin = detect_origin(key, prompt)
    failure = calls[-1].failure or _find_interruption(record, runtime.name, calls[-1])
    tools = log.tools or _list_tool_uses(messages, calls, tool_runs)
    is_over = failure and runtime.name != CLAUDE_CODE  # There, a turn that still runs looks like a stopped one.
    if is_over and not calls[-1].failure:
        tools = _add_interrupted_tools(tools, calls[-1], record.ended)
    turn = Turn(
        outcome="error" if failure else "ok",
        error=failure.kind if failure else None,
        runtime=runtime.name,
        end_ms=0,
        calls=[to_model_call(call, began, call.end or call.start) for call in calls],
        tools=[to_tool_call(tool, began, record.ended) for tool in tools],
        marks=["request_unknown"] if calls[0].start_certainty == "unknown" else [],
    )
    turn.end_ms = max([call.end_ms for call in turn.calls] + [tool.end_ms for tool in turn.tools])
    billed = runtime.list_billed_calls(record, calls)
    is_ambiguous = runtime.name == OWN_RUNTIME and opening.is_stored_early and may_hide_failed_call(record, calls)
    children = [tool.child_session for tool in log.tools] + [m.result.child_session for m in messages if m.result]
    arguments = (request.arguments_json for call in calls for request in call.requests)
    return PastTurn(
        began,
        origin,
        turn,
        timed=has_opening and all(call.end is not None for call in calls),
        prep_known=has_opening and transcript.release.stamps_arrival and not (turn.marks or is_ambiguous),
        spends=[_build_spending(call, origin, runtime.name) for call in billed if call.usage.total],
        skills_read={name for call in calls for name in _find_skills_read(call)} | _find_skills_named(prompt),
        has_opening=has_opening,
        is_open=bool(calls[-1].requests) and not is_over and not any(tool.name == YIELD_TOOL for tool in tools),
        continuation=_detect_continuation(opening, origin),
        is_start_ambiguous=is_ambiguous,
        compactions=[(max(start - began, 0), end - began) for start, end in log.compactions],
        job=detect_job(key, prompt),
        is_benchmark=origin == "chat" and is_our_turn(prompt, arguments, NEXT_COMMAND),
        children=[*dict.fromkeys(filter(None, children))],
    )


def _detect_continuation(opening: Message, origin: Origin) -> Continuation | None:
    if opening.is_after_restart:
        return "restart"
    if opening.is_from_subagent:
        return "subagent_result"
    return "steering" if opening.is_steering else "event" if opening.is_internal and origin == "chat" else None


def _relate_to_previous(past: PastTurn, previous: PastTurn) -> None:
    waited_ms = previous.at + previous.turn.end_ms - past.at
    past.queued_ms = max(min(waited_ms, past.turn.calls[0].start_ms), 0)
    if past.queued_ms and previous.is_open and previous.turn.outcome == "ok" and not past.continuation:
        past.continuation = "steering"  # Older releases do not mark it.
    if past.continuation in ("subagent_result", "restart"):
        past.job = past.job or previous.job
    if past.continuation == "restart" and previous.turn.runtime == CODEX and not previous.spends:
        # OpenClaw stores a turn's sum at its end, which never came. The calls' own counts are from Codex's log.
        for call in previous.turn.answered_calls:
            spent = CallSpending(previous.at + call.start_ms, previous.origin, to_usage(call), call.model)
            previous.spends += [spent] if spent.usage.total else []


def _add_compactions(past: PastTurn, compacted_at: list[float], stored_at: float, attempt_ended_at: float) -> None:
    """Add the compactions that the turn waited for. Only its end is stored, so each starts at the step before it."""
    turn, last = past.turn, max(past.at + past.turn.end_ms, attempt_ended_at)
    for at in compacted_at[bisect_right(compacted_at, past.at) : bisect_right(compacted_at, last)]:
        steps = [past.queued_ms, *(end for _, end in past.compactions), stored_at - past.at]
        steps += [call.end_ms for call in turn.calls] + [tool.end_ms for tool in turn.tools]
        past.compactions.append((max((ms for ms in steps if 0 <= ms < at - past.at), default=0), at - past.at))
        turn.end_ms = max(turn.end_ms, at - past.at)


def _find_interruption(record: TurnRecord, runtime: str, last_call: RuntimeCall) -> Failure | None:
    """Return why a turn ended between two calls. No runtime stores a message to say so."""
    if runtime == CLAUDE_CODE:
        return None if record.replies else Failure("aborted")
    reports = record.trace.get_lifecycle_events("finishing")[-1:]
    if runtime == CODEX:
        return Failure("aborted") if any(report.aborted for report in reports) else None
    ending = [report for report in reports if report.at > last_call.start and (report.aborted or report.error)]
    return classify_failure(ending) if ending and last_call.requests else None


def _add_interrupted_tools(tools: list[ToolUse], last_call: RuntimeCall, ended: float) -> list[ToolUse]:
    """The last call's tools ran until the turn was ended, which is not their failure. They may have left no result."""
    asked_at = last_call.end or last_call.start
    earlier = [tool for tool in tools if (tool.started or 0) < last_call.start]
    if len(earlier) < len(tools):
        return earlier + [replace(tool, ok=True) for tool in tools if (tool.started or 0) >= last_call.start]
    return tools + [ToolUse(get_requested_tool(request), {}, asked_at, ended, True) for request in last_call.requests]


def get_requested_tool(request: ToolRequest) -> str:
    return normalize_tool_name(get_wrapped_name(request.name, request.arguments) or request.name, request.arguments)


def _build_spending(call: RuntimeCall, origin: Origin, runtime: str) -> CallSpending:
    usage, is_estimate = call.usage, runtime == CLAUDE_CODE and not call.usage.output and not call.failure
    if is_estimate:
        output = tokenizer.estimate_tokens(call.text)
        usage = TokenUsage(usage.input, usage.cache_read, usage.cache_write, output)
    return CallSpending(call.start, origin, usage, call.model, "failed_call" if call.failure else "reply", is_estimate)


def _list_tool_uses(messages: list[Message], calls: list[RuntimeCall], runs: dict[str, ToolUse]) -> list[ToolUse]:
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
            name = "?" if not ok and _NO_SUCH_TOOL.search(message.text, 0, 500) else name  # The model made it up.
            # The count is of the whole turn, so it tells of hidden calls only where none has a record.
            name = SCRIPT_TOOL if result.script_calls and not wrappers else name
            asking = [call for call in asking if any(one.id == result.call_id for one in call.requests)] or asking
            asked_at = max((call.end or call.start for call in asking if call.start < at), default=at)
            run = runs.get(result.call_id)
            if run and run.started and run.ended and asking[-1].start <= run.started <= run.ended <= at:
                asked_at, at = run.started, run.ended
            tools.append(ToolUse(name, {}, min(asked_at, at), at, ok))
    return tools


def _find_skills_named(prompt: str) -> set[str]:
    listed = (line for lines in _SKILL_REFERENCES.findall(prompt[:4000]) for line in lines.splitlines())
    named = {name for names in _SKILL_COMMAND.findall(prompt[:4000]) for name in names if name}
    return named | {line[2:].partition(" (")[0].strip() for line in listed}


def _find_skills_read(call: RuntimeCall) -> set[str]:
    named: list[str] = []
    for request in call.requests:
        arguments = request.arguments_json[:4000]
        named += _SKILL_FILE.findall(arguments)
        named += [folder for folders in _SKILL_FOLDER.findall(arguments) for folder in folders]
        named += _SKILL_READ.findall(get_string(request.arguments, "code"))
        named += [get_string(request.arguments, "skill").rpartition(":")[2]] if request.name == "Skill" else []
    # In `cat my notes/SKILL.md`, the folder's name may begin at any word.
    return {name[word.start() :] for name in named for word in re.finditer(r"\S+", name)}
