"""`initial_ctx_tokens`, the prompt of a fresh ordinary session's first call, and the bill that itemises it."""

from dataclasses import replace

from ..base import tokens
from ..base.shapes import Json, count, number, rows, table
from ..openclaw import prompt_size
from ..openclaw.client import Connection
from ..openclaw.facts import is_chat
from ..openclaw.messages import is_model_call
from ..openclaw.trace import text_of
from ..results.bill import Bill
from .preflight import Preflight

_FRESH_MS = 10 * 60 * 1000
# A first message beyond this, or one with a picture, would be counted as part of the fixed prompt.
_MAX_OPENING_TOKENS = 250
_MAX_FRESH_MESSAGES = 60


async def recent_messages(connection: Connection, key: str) -> list[Json]:
    asked = {"key": key, "limit": _MAX_FRESH_MESSAGES}
    return rows(await connection.ask("sessions.get", asked), "messages") if is_chat(key) else []


def first_call(messages: list[Json], now_ms: float) -> int | None:
    """The prompt tokens of a chat's first call, if the chat is fresh enough to stand for any other."""
    if messages and table(messages[0], "__openclaw").get("kind") == "reset":  # How 2026.9.6 stores /new.
        messages = messages[1:] if len(messages) < _MAX_FRESH_MESSAGES else []
    index = next((i for i, message in enumerate(messages) if is_model_call(message)), 0)
    if index != 1 or messages[0].get("role") != "user" or len(messages) >= _MAX_FRESH_MESSAGES:
        return None  # The start of the chat is out of sight, or has been compacted.
    opening, call = messages[0], messages[1]
    content = opening.get("content")
    only_text = isinstance(content, str) or all(table(part).get("type") == "text" for part in content or ())
    if not only_text or tokens.by_bytes(text_of(opening)) > _MAX_OPENING_TOKENS:
        return None
    total = sum(count(call, "usage", kind) for kind in ("input", "cacheRead", "cacheWrite"))
    fresh = now_ms - (number(call, "timestamp") or 0) < _FRESH_MS
    return total if total and fresh else None


async def of_run(
    connection: Connection,
    preflight: Preflight,
    *,
    measured: int | None,
    chat: str,
    subagent: str,
    subagent_tokens: int | None,
) -> Bill:
    """Without a `measured` total: Test 1's prompt, plus what only ordinary sessions load."""
    facts, ledger = preflight.facts, preflight.ledger
    ordinary = await prompt_size.of_session(connection, chat) if is_chat(chat) else None
    child = None if ordinary and measured else await prompt_size.of_session(connection, subagent)
    if ordinary is None and child is not None:  # The chat is still in its first turn.
        extra = facts.release.ordinary_only_chars
        ordinary = replace(child.with_files(facts.workspace_texts), builtin_chars=child.builtin_chars + extra)
    ordinary = ordinary or facts.prompt
    if measured:
        return ledger.bill(ordinary, measured, "measured")
    if child is None or not subagent_tokens:
        return ledger.bill(ordinary)
    # Scaled, since the provider's tokenizer is not ours.
    return ledger.bill(ordinary, round(subagent_tokens * ledger.total(ordinary) / ledger.total(child)))


async def before_any_run(connection: Connection, preflight: Preflight, last: Bill | None) -> Bill:
    """From the latest chat, with the files as they are now. `last` is that of the model's latest run."""
    facts, ledger = preflight.facts, preflight.ledger
    prompt, texts = facts.prompt, facts.workspace_texts
    if any(name in texts and prompt_size.length(texts[name]) != file.chars for name, file in prompt.files.items()):
        prompt = prompt.with_files(texts)
    elif prompt.reported_at and (
        total := first_call(await recent_messages(connection, facts.prompt_session), prompt.reported_at)
    ):
        return ledger.bill(prompt, total, "measured")
    if last and last.total_source == "measured" and last.own_count and last.counter == ledger.counter.method:
        return ledger.bill(prompt, round(ledger.total(prompt) * last.total_tokens / last.own_count))
    return ledger.bill(prompt)
