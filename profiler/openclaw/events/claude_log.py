"""Read Claude Code's own session log, which has what OpenClaw lacks: request times, retries and true counts."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ...core.json_access import Json, get_count, get_dict, get_dicts, get_number, get_string
from ...llm.errors import classify
from ...llm.usage import TokenUsage
from .messages import CLAUDE_CODE, Message, ToolRequest, ToolResult, detect_other_model, parse_iso_timestamp
from .runtime import RuntimeCall, RuntimeLog
from .tools import extract_result_details, extract_text, has_succeeded, normalize_tool_name
from .trace import ToolUse

_MAX_STAMP_GAP_MS = 30_000
_MAX_PREPARATION_MS = 600_000
_RELEVANT_LINE = re.compile(rb'"type": ?"(user|assistant|system|api-request)"')


def _get_projects_dir(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or Path(env.get("HOME") or Path.home(), ".claude"), "projects")


def _list_workspace_logs(env: Mapping[str, str], workspace: str) -> Iterator[Path]:
    return (_get_projects_dir(env) / re.sub(r"[^A-Za-z0-9]", "-", workspace)).glob("*.jsonl")


@dataclass(frozen=True)
class UnansweredTurn:
    """A turn that ended without an answer: the prompt that began it, and the period in which its calls lie."""

    prompt: str = field(repr=False)
    since: float
    until: float


def list_unanswered_turns(messages: list[Message]) -> list[UnansweredTurn]:
    """List a stored session's turns that have no reply with usage."""
    starts = [index for index, message in enumerate(messages) if message.kind == "user" and message.at]
    turns = []
    for start, following in pairwise([*starts, len(messages)]):
        opening, rest = messages[start], messages[start + 1 : following]
        if not any(message.kind == "model" and (message.usage.prompt or not message.failed) for message in rest):
            ends = [*(m for m in rest if m.kind == "run_failed"), *messages[following : following + 1]]
            until = max((m.written_at or m.at or 0 for m in ends[:1]), default=math.inf)
            turns.append(UnansweredTurn(opening.text, opening.written_at or opening.at or 0, until))
    return turns


class ClaudeLogIndex:
    """Finds the logs of a session that OpenClaw no longer ties to them, among those made in its workspace."""

    def __init__(self, env: Mapping[str, str], since_ms: float) -> None:
        self._env, self._since_ms = env, since_ms
        self._workspaces: set[str] = set()
        # For each prompt size, when a reply to such a prompt ended, and in which session.
        self._replies: dict[int, list[tuple[float, str]]] = defaultdict(list)
        # For each workspace, the logged turns without an answer that no session has claimed, and their sessions.
        self._unanswered: dict[str, dict[UnansweredTurn, str]] = defaultdict(dict)

    def find(self, workspace: str, messages: list[Message]) -> RuntimeLog:
        """Find the log by size and time: OpenClaw's row has the last call's prompt size, and follows that call.

        A turn without an answer has no such row, so it is found by the text and time of its prompt.
        """
        self._index_workspace(workspace)
        sessions = set()
        for message in (message for message in messages if message.usage.prompt and message.runtime == CLAUDE_CODE):
            near = ((abs((message.at or 0) - at), name) for at, name in self._replies.get(message.usage.prompt, []))
            distance_ms, name = min(near, default=(_MAX_STAMP_GAP_MS, ""))
            if distance_ms < _MAX_STAMP_GAP_MS:
                sessions.add(name)
        log = read(sessions, self._env)
        for stored in list_unanswered_turns(messages):
            if logged := self._match_unanswered(workspace, stored):
                name = self._unanswered[workspace].pop(logged)
                if name not in sessions:
                    log.extend(read({name}, self._env).between(logged.since, logged.until))
        return log

    def _match_unanswered(self, workspace: str, stored: UnansweredTurn) -> UnansweredTurn | None:
        latest = min(stored.until, stored.since + _MAX_PREPARATION_MS)
        matches = (
            logged
            for logged in self._unanswered[workspace]
            if stored.since <= logged.since < latest and stored.prompt.strip() in logged.prompt
        )
        return min(matches, key=lambda logged: logged.since, default=None)

    def _index_workspace(self, workspace: str) -> None:
        if not workspace or workspace in self._workspaces:
            return
        self._workspaces.add(workspace)
        for path in _list_workspace_logs(self._env, workspace):
            with suppress(OSError):
                if path.stat().st_mtime * 1000 < self._since_ms:
                    continue
                log = parse(_read_entries(path))
                for call in log.calls:
                    self._replies[call.usage.prompt].append((call.end or 0, path.stem))
                self._unanswered[workspace] |= dict.fromkeys(_find_unanswered_in_log(path, log), path.stem)


def _find_unanswered_in_log(path: Path, log: RuntimeLog) -> Iterator[UnansweredTurn]:
    """Yield the logged turns whose last call failed or asked for a tool."""
    if not any(call.requests or call.failure for call in log.calls):
        return
    prompts = [
        (at, text)
        for entry in _read_entries(path)
        if entry.get("type") == "user" and not (entry.get("isMeta") or entry.get("isCompactSummary"))
        if (at := parse_iso_timestamp(entry, "timestamp")) and (text := extract_text(get_dict(entry, "message")))
    ]
    for (since, text), (until, _) in pairwise([*prompts, (math.inf, "")]):
        if any(call.requests or call.failure for call in log.between(since, until).calls[-1:]):
            yield UnansweredTurn(text, since, until)


def read_running_turn(
    env: Mapping[str, str], workspace: str, opening: Message
) -> tuple[RuntimeLog | None, float | None]:
    """Find a turn that has not ended by its prompt. Return its log so far, and when Claude Code took the prompt.

    The log is empty while OpenClaw prepares the turn, and None where Claude Code's logs are not to be found.
    """
    since = opening.at or 0
    for path in _list_workspace_logs(env, workspace):
        with suppress(OSError):
            if path.stat().st_mtime * 1000 < since:
                continue
            entries = [e for e in _read_entries(path) if (parse_iso_timestamp(e, "timestamp") or 0) >= since]
            for index, entry in enumerate(entries):
                if entry.get("type") == "user" and opening.text.strip() in extract_text(get_dict(entry, "message")):
                    return parse(entries[index:]), parse_iso_timestamp(entry, "timestamp")
    return RuntimeLog() if _get_projects_dir(env).is_dir() else None, None


def read(sessions: set[str], env: Mapping[str, str]) -> RuntimeLog:
    """Read the sessions' logs, and their subagents' beside them. A log that is gone or remote gives no calls."""
    log = RuntimeLog(sessions={name for name in sessions if re.fullmatch(r"[\w-]{8,64}", name, re.ASCII)})
    folder = _get_projects_dir(env)
    for path in (path for name in sorted(log.sessions) for path in folder.glob(f"*/{name}.jsonl")):
        with suppress(OSError):
            own = parse(_read_entries(path))
            log.calls.extend(own.calls)
            log.tools.extend(own.tools)
            log.compactions.extend(own.compactions)
            for subagent_path in sorted(path.with_suffix("").glob("subagents/*.jsonl")):
                log.subagent_calls.extend(parse(_read_entries(subagent_path)).calls)
    log.calls.sort(key=lambda call: call.start)
    return log


def read_conversation(sessions: Iterable[str], env: Mapping[str, str]) -> list[Message]:
    """Read the prompts, the tool calls and their results, none of which OpenClaw stores for Claude Code."""
    messages: list[Message] = []
    for path in (path for name in sessions for path in _get_projects_dir(env).glob(f"*/{name}.jsonl")):
        with suppress(OSError):
            calls = parse(_read_entries(path)).calls
            messages += [Message("model", c.start, text=c.text, requests=c.requests) for c in calls if c.requests]
            messages += [message for entry in _read_entries(path) for message in _decode_user_entry(entry)]
    return sorted(messages, key=lambda message: (message.at or 0, message.kind == "model"))


def _decode_user_entry(entry: Json) -> Iterator[Message]:
    at, message = parse_iso_timestamp(entry, "timestamp"), get_dict(entry, "message")
    if entry.get("type") != "user" or entry.get("isMeta"):
        return
    if text := extract_text(message):
        yield Message("user", at, text=text)
    for block in (block for block in get_dicts(message, "content") if "tool_use_id" in block):
        result = ToolResult(get_string(block, "tool_use_id"), "", not block.get("is_error"))
        has_image = any(part.get("type") == "image" for part in get_dicts(block, "content"))
        yield Message("tool_result", at, text=extract_text(block), result=result, has_image=has_image)


def _read_entries(path: Path) -> Iterator[Json]:
    with path.open("rb") as file:
        for line in filter(_RELEVANT_LINE.search, file):
            with suppress(ValueError):  # The last line may be half written.
                yield get_dict(json.loads(line))


def parse(entries: Iterable[Json]) -> RuntimeLog:
    log = RuntimeLog()
    # A reply is logged once for each of its blocks, each time with its whole usage.
    replies: dict[str, RuntimeCall] = {}
    tools: dict[str, ToolUse] = {}
    pending: RuntimeCall | None = None
    for entry in entries:
        kind, at, message = entry.get("type"), parse_iso_timestamp(entry, "timestamp"), get_dict(entry, "message")
        if at is None:
            continue
        if entry.get("subtype") == "compact_boundary":
            took_ms = get_number(entry, "compactMetadata", "durationMs")
            log.compactions.append((at - took_ms if took_ms else pending.start if pending else at, at))
            pending = None
        elif kind == "api-request":
            if pending and pending.start_certainty == "known":  # It was refused, and sent again in another form.
                log.calls.append(RuntimeCall(pending.start, at, failure=classify("")))
            pending = RuntimeCall(at, None)
        elif kind == "user":  # Older versions log no request. It follows this entry within 0.1 s.
            pending = RuntimeCall(at, None, "inferred")
            _add_results(tools, message, at)
        elif entry.get("subtype") == "api_error" or entry.get("isApiErrorMessage"):
            error_text = get_string(entry, "error", "message") or extract_text(message)
            call = pending or RuntimeCall(at, None, "inferred")
            call.end, call.failure = at, classify(error_text, get_count(entry, "error", "status") or None)
            log.calls.append(call)
            pending = RuntimeCall(at + (get_number(entry, "retryInMs") or 0), None, "inferred")
        elif kind == "assistant" and message.get("model") != "<synthetic>":
            if (message_id := get_string(message, "id")) not in replies:
                replies[message_id] = pending or RuntimeCall(at, None, "unknown")
                log.calls.append(replies[message_id])
                pending = None
            _add_block(replies[message_id], entry, at, tools)
    log.tools.extend(tools.values())
    return log


def _add_block(call: RuntimeCall, entry: Json, at: float, tools: dict[str, ToolUse]) -> None:
    message = get_dict(entry, "message")
    named, requested = (
        f"anthropic/{name}" for name in (get_string(message, "model"), get_string(entry, "requestedModel"))
    )
    call.model = requested if entry.get("requestedModel") else named
    call.end, call.answered_by = at, detect_other_model(call.model, named)
    names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
    fresh, read, written, output = (get_count(message, "usage", name) for name in names)
    reasoning = get_count(message, "usage", "output_tokens_details", "thinking_tokens")
    call.usage = TokenUsage(fresh, read, written, max(output, call.usage.output), reasoning)
    call.text += extract_text(message)
    for block in get_dicts(message, "content"):
        if block.get("type") in ("thinking", "redacted_thinking"):
            call.thinking = (call.thinking or "") + get_string(block, "thinking")
            if call.generating_at is None and (took_ms := get_number(entry, "thinkingDurationMs")):
                call.generating_at = at - took_ms
        elif block.get("type") == "tool_use":
            request = ToolRequest(get_string(block, "id"), get_string(block, "name"), get_dict(block, "input"))
            call.requests += (request,)
            tools[request.id] = ToolUse(normalize_tool_name(request.name), request.arguments, started=at)


def _add_results(tools: dict[str, ToolUse], message: Json, at: float) -> None:
    for block in get_dicts(message, "content"):
        if tool := tools.get(get_string(block, "tool_use_id")):
            details = extract_result_details(block.get("content"))
            tool.ended, tool.ok = at, has_succeeded(block.get("is_error"), details)
            tool.child_session = get_string(details, "childSessionKey")
