"""`initial_ctx_tokens`, the prompt of a fresh ordinary session's first call, and the bill that itemises it."""

from dataclasses import dataclass, replace

from ...core.json_access import Json, get_dicts
from ...core.turn import ModelCall
from ...llm import tokenizer
from ...openclaw.events.messages import OWN_RUNTIME, Message, decode_messages
from ...openclaw.rpc import prompt_size
from ...openclaw.rpc.client import Connection
from ...openclaw.rpc.facts import is_chat
from ...openclaw.rpc.prompt_size import PromptSize
from ..preflight import Preflight
from ..results.prompt_breakdown import PromptBreakdown
from ..results.schema import CHAT, CONTROL, FOLLOW_UP, Sample, timed_turns
from . import prompt_counts
from .prompt_counter import PromptCounter
from .prompt_counts import SessionCounts

_FRESH_MS = 10 * 60 * 1000
# A first message beyond this, or one with a picture, would be counted as part of the fixed prompt.
_MAX_OPENING_TOKENS = 250
_MAX_FRESH_MESSAGES = 60


@dataclass(frozen=True)
class PromptReports:
    """OpenClaw's account of an ordinary session's prompt, and our count of it and of each test's."""

    ordinary: PromptSize
    own: int
    own_by_test: dict[str, int]


async def recent_rows(connection: Connection, key: str) -> list[Json]:
    asked = {"key": key, "limit": _MAX_FRESH_MESSAGES}
    return get_dicts(await connection.ask("sessions.get", asked), "messages") if is_chat(key) else []


def since_fresh_start(messages: list[Message], now_ms: float) -> list[Message]:
    """A chat's messages from its first on, if it is fresh enough to stand for any other. Else none."""
    if len(messages) >= _MAX_FRESH_MESSAGES:
        return []  # The start of the chat is out of sight.
    messages = messages[1:] if messages and messages[0].kind == "reset" else messages  # How 2026.9.6 stores /new.
    if not messages or messages[0].kind != "user" or any(message.kind != "model" for message in messages[1:2]):
        return []
    opening = messages[0]
    short = opening.only_text and tokenizer.by_bytes(opening.text) <= _MAX_OPENING_TOKENS
    return messages if short and now_ms - (messages[:2][-1].at or 0) < _FRESH_MS else []


def stored_calls(messages: list[Message]) -> list[ModelCall]:
    """Another runtime's row is a single call only where no tool came before it."""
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


async def read_reports(
    connection: Connection, preflight: Preflight, chat: str, subagents: dict[str, str]
) -> PromptReports:
    """`subagents` are session keys by test."""
    facts, ledger = preflight.facts, preflight.ledger
    ordinary = await prompt_size.of_session(connection, chat) if is_chat(chat) else None
    children = {
        test: size for test, key in subagents.items() if (size := await prompt_size.of_session(connection, key))
    }
    if ordinary is None and (child := children.get("1")):  # The chat is still in its first turn.
        extra = facts.release.ordinary_only_chars
        ordinary = replace(child.with_files(facts.workspace_texts), builtin_chars=child.builtin_chars + extra)
    ordinary = ordinary or facts.prompt
    return PromptReports(
        ordinary, ledger.total(ordinary), {test: ledger.total(size) for test, size in children.items()}
    )


def of_run(
    ledger: PromptCounter, reports: PromptReports, chat_calls: list[ModelCall], samples: list[Sample]
) -> PromptBreakdown:
    """`chat_calls` are those of a fresh chat, where one was seen."""
    first = {test: turns[0] for test in (CONTROL, "1") if (turns := timed_turns(samples, test))}
    children = [SessionCounts(first[test].answered, own) for test, own in reports.own_by_test.items() if test in first]
    sessions = [chat_calls, *(sample.timed.answered for sample in samples if sample.timed)]
    sessions.append([t.answered[0] for t in (*timed_turns(samples, CHAT)[-1:], *timed_turns(samples, FOLLOW_UP))])
    own_runtime = all(turn.runtime == OWN_RUNTIME for turn in first.values())
    chat = SessionCounts(chat_calls, reports.own) if chat_calls and chat_calls[0].prompt_tokens else None
    return _judged(ledger, reports.ordinary, chat, children, prompt_counts.stays_the_same(sessions), own_runtime)


def _judged(
    ledger: PromptCounter,
    prompt: PromptSize,
    chat: SessionCounts | None,
    children: list[SessionCounts],
    ceiling: int | None,
    own_runtime: bool,
) -> PromptBreakdown:
    verdict = prompt_counts.judge(chat, children, ceiling, own_runtime=own_runtime)
    own = chat.own if chat else ledger.total(prompt)
    child = next((child for child in reversed(children) if child.reported), None)
    if verdict.fault in (None, "unexplained") and chat:
        bill = ledger.bill(prompt, chat.reported, "estimated" if verdict.fault else "measured")
    elif verdict.fault in (None, "unexplained") and child:
        # Test 1's prompt, plus what only ordinary sessions load, in the provider's tokens.
        bill = ledger.bill(prompt, round(child.reported + (own - child.own) * (verdict.scale or 1)))
    elif verdict.fault == "cache_twice" and chat:
        bill = ledger.bill(prompt, chat.calls[0].input_tokens)
    else:
        bill = ledger.bill(prompt, round(own * (verdict.scale or 1)))
    if verdict.fault and (witness := verdict.witness):
        bill.fault, bill.reported_tokens = verdict.fault, ceiling or witness.reported
    return bill


async def before_any_run(connection: Connection, preflight: Preflight, last: PromptBreakdown | None) -> PromptBreakdown:
    """From the latest chat, with the files as they are now. `last` is that of the model's latest run."""
    facts, ledger = preflight.facts, preflight.ledger
    prompt, texts = facts.prompt, facts.workspace_texts
    if any(name in texts and prompt_size.length(texts[name]) != file.chars for name, file in prompt.files.items()):
        prompt = prompt.with_files(texts)
    elif prompt.reported_at:
        messages = decode_messages(await recent_rows(connection, facts.prompt_session))
        if calls := stored_calls(since_fresh_start(messages, prompt.reported_at)):
            ceiling = prompt_counts.stays_the_same([calls])
            bill = _judged(ledger, prompt, SessionCounts(calls, ledger.total(prompt)), [], ceiling, facts.own_runtime)
            # One prompt cannot show why a count is far from ours. A run, which compares several, may have.
            if bill.fault == "cut" or not (bill.fault or (last and last.fault)):
                return bill
    if (
        last
        and last.own_count
        and last.counter == ledger.counter.method
        and (last.fault or last.total_source == "measured")
    ):
        own = ledger.total(prompt)
        total = (
            own * last.total_tokens / last.own_count if facts.own_runtime else own + last.total_tokens - last.own_count
        )
        return ledger.bill(prompt, round(total))
    return ledger.bill(prompt)
