"""Measure `initial_ctx_tokens`, the prompt of a fresh ordinary session's first call, and break it down."""

from dataclasses import dataclass, replace

from ...core.json_access import Json, get_dicts
from ...core.turn import ModelCall
from ...llm import tokenizer
from ...openclaw.events.messages import OWN_RUNTIME, Message, decode_messages
from ...openclaw.events.past_turns import is_chat_message
from ...openclaw.rpc import prompt_size
from ...openclaw.rpc.client import Connection
from ...openclaw.rpc.facts import is_chat
from ...openclaw.rpc.prompt_size import PromptSize
from ..preflight import Preflight
from ..results.prompt_breakdown import PartKind, PromptBreakdown
from ..results.schema import CHAT, CONTROL, FOLLOW_UP, GENERATION, Result, Sample, select_timed_turns
from . import prompt_counts
from .prompt_counter import PromptCounter
from .prompt_counts import SessionCounts

_FRESH_MS = 10 * 60 * 1000
# A first message beyond this, or one with a picture, would be counted as part of the fixed prompt.
_MAX_FIRST_MESSAGE_TOKENS = 250
_MAX_FRESH_MESSAGES = 60
_NAMED_KINDS: tuple[PartKind, ...] = ("file", "skill", "tool", "mcp")


@dataclass(frozen=True)
class PromptReports:
    """OpenClaw's report of an ordinary session's prompt, and our counts of it and of each test's prompt."""

    ordinary: PromptSize
    own: int
    own_by_test: dict[str, int]


async def fetch_recent_rows(connection: Connection, key: str) -> list[Json]:
    params = {"key": key, "limit": _MAX_FRESH_MESSAGES}
    return get_dicts(await connection.call_or_empty("sessions.get", params), "messages") if is_chat(key) else []


def select_if_fresh(messages: list[Message], now_ms: float) -> list[Message]:
    """Return a chat's messages from the first on if it is fresh enough to stand for any chat, and none otherwise."""
    if len(messages) >= _MAX_FRESH_MESSAGES:
        return []  # The start of the chat was not fetched.
    messages = messages[1:] if messages and messages[0].kind == "reset" else messages  # How 2026.9.6 stores /new.
    if not messages or not is_chat_message(messages[0]) or any(message.kind != "model" for message in messages[1:2]):
        return []
    first_message = messages[0]
    is_short = first_message.only_text and tokenizer.estimate_tokens(first_message.text) <= _MAX_FIRST_MESSAGE_TOKENS
    return messages if is_short and now_ms - (messages[:2][-1].at or 0) < _FRESH_MS else []


def extract_calls(messages: list[Message]) -> list[ModelCall]:
    """Return the model calls in a chat's stored messages.

    Another runtime's message stands for a single call only if no tool came before it.
    """
    replies = [message for message in messages if message.kind == "model"]
    if replies and replies[0].runtime:
        replies = replies[:1] if replies[0].api != "cli" else []
    return [
        ModelCall(
            start_ms=0, end_ms=0, input_tokens=u.input, cache_read_tokens=u.cache_read, cache_write_tokens=u.cache_write
        )
        for u in (reply.usage for reply in replies)
        if replies[0].usage.prompt
    ]


async def fetch_prompt_reports(
    connection: Connection, preflight: Preflight, chat: str, subagents: dict[str, str]
) -> PromptReports:
    """Fetch OpenClaw's prompt reports from the gateway. `subagents` maps each test to its session key."""
    facts, counter = preflight.facts, preflight.prompt_counter
    ordinary = await prompt_size.fetch_chat_prompt_size(connection, chat) if is_chat(chat) else None
    subagent_sizes = {
        test: size for test, key in subagents.items() if (size := await prompt_size.fetch_prompt_size(connection, key))
    }
    if ordinary is None and (subagent := subagent_sizes.get(GENERATION)):  # The chat has no report of its own yet.
        extra = facts.release.ordinary_only_chars
        ordinary = replace(subagent.with_files(facts.workspace_texts), builtin_chars=subagent.builtin_chars + extra)
    ordinary = ordinary or facts.prompt
    own_by_test = {test: counter.count_total(size) for test, size in subagent_sizes.items()}
    return PromptReports(ordinary, counter.count_total(ordinary), own_by_test)


def build_run_breakdown(
    counter: PromptCounter, reports: PromptReports, chat_calls: list[ModelCall], samples: list[Sample]
) -> PromptBreakdown:
    """Build a run's prompt breakdown. `chat_calls` are the calls of a fresh chat, if one was seen."""
    first_turns = {test: turns[0] for test in (CONTROL, GENERATION) if (turns := select_timed_turns(samples, test))}
    subagents = [
        SessionCounts(first_turns[test].answered_calls, own)
        for test, own in reports.own_by_test.items()
        if test in first_turns
    ]
    sessions = [chat_calls, *(sample.timed_turn.answered_calls for sample in samples if sample.timed_turn)]
    sessions.append(
        [
            t.answered_calls[0]
            for t in (*select_timed_turns(samples, CHAT)[-1:], *select_timed_turns(samples, FOLLOW_UP))
        ]
    )
    own_runtime = all(turn.runtime == OWN_RUNTIME for turn in first_turns.values())
    chat = SessionCounts(chat_calls, reports.own) if chat_calls and chat_calls[0].prompt_tokens else None
    ceiling = prompt_counts.find_ceiling(sessions)
    return _build_checked_breakdown(counter, reports.ordinary, chat, subagents, ceiling, own_runtime)


def _build_checked_breakdown(
    counter: PromptCounter,
    prompt: PromptSize,
    chat: SessionCounts | None,
    subagents: list[SessionCounts],
    ceiling: int | None,
    own_runtime: bool,
) -> PromptBreakdown:
    verdict = prompt_counts.judge_counts(chat, subagents, ceiling, own_runtime=own_runtime)
    own = chat.own_count if chat else counter.count_total(prompt)
    subagent = next((subagent for subagent in reversed(subagents) if subagent.reported_count), None)
    if verdict.fault in (None, "unexplained") and chat:
        breakdown = counter.build_breakdown(prompt, chat.reported_count, "estimated" if verdict.fault else "measured")
    elif verdict.fault in (None, "unexplained") and subagent:
        # Test 1's prompt, plus what only ordinary sessions load, in the provider's tokens.
        breakdown = counter.build_breakdown(
            prompt, round(subagent.reported_count + (own - subagent.own_count) * (verdict.scale or 1))
        )
    elif verdict.fault == "cache_twice" and chat:
        breakdown = counter.build_breakdown(prompt, chat.calls[0].input_tokens)
    else:
        breakdown = counter.build_breakdown(prompt, round(own * (verdict.scale or 1)))
    if verdict.fault and (witness := verdict.faulty_session):
        breakdown.fault, breakdown.reported_tokens = verdict.fault, ceiling or witness.reported_count
    return breakdown


def get_newer_breakdown(preflight: Preflight, run: Result | None) -> PromptBreakdown | None:
    """Return a run's prompt if it is that of today's config, files and skills, which no chat has yet shown."""
    facts = preflight.facts
    is_current = (
        facts.is_prompt_outdated
        and run
        and run.setup
        and run.started_at
        and not facts.is_config_newer_than(run.started_at.timestamp() * 1000)
        and run.setup.workspace_file_bytes == preflight.setup.workspace_file_bytes
        and run.setup.skills == preflight.setup.skills
    )
    return run.context if run and is_current else None


async def fetch_current_breakdown(connection: Connection, preflight: Preflight, run: Result) -> PromptBreakdown:
    """Build a breakdown without a run, from the gateway's latest chat and the files as they are now.

    `run` is the model's latest run, or an empty result.
    """
    facts, counter = preflight.facts, preflight.prompt_counter
    prompt, last = facts.current_prompt, run.context
    if prompt == facts.prompt and prompt.reported_at and not facts.is_prompt_outdated:
        messages = decode_messages(await fetch_recent_rows(connection, facts.prompt_session))
        if calls := extract_calls(select_if_fresh(messages, prompt.reported_at)):
            ceiling = prompt_counts.find_ceiling([calls])
            chat = SessionCounts(calls, counter.count_total(prompt))
            breakdown = _build_checked_breakdown(counter, prompt, chat, [], ceiling, facts.uses_own_runtime)
            # One prompt cannot show why a count is far from ours. A run, which compares several, may have.
            if breakdown.fault == "cut" or not (breakdown.fault or (last and last.fault)):
                return breakdown
    if (
        last
        and last.own_count
        and last.counter == counter.token_counter.method
        and (last.fault or last.total_source == "measured")
    ):
        if facts.uses_own_runtime:
            total = counter.count_total(prompt) * last.total_tokens / last.own_count
        elif run.run and run.run.driver == "agent":
            total = last.total_tokens + _count_growth(counter, prompt, last)
        else:
            total = counter.count_total(prompt) + last.total_tokens - last.own_count
        return counter.build_breakdown(prompt, round(total))
    return counter.build_breakdown(prompt, preflight.prompt_tokens)


def _count_growth(counter: PromptCounter, prompt: PromptSize, last: PromptBreakdown) -> float:
    """Compare only the parts that a run by the skill can list. It may have seen a subagent's tools, and no others."""
    tools = {part.name for part in last.get_parts("tool")}
    now = sum(
        tokens
        for (kind, name), tokens in counter.count_parts(prompt).items()
        if kind in _NAMED_KINDS and (kind != "tool" or name in tools)
    )
    unscaled = max(last.own_count / last.total_tokens, 1)  # Parts were scaled down to a smaller total, and never up.
    return now - unscaled * sum(map(last.sum_tokens, _NAMED_KINDS))
