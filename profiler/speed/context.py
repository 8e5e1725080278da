"""`initial_ctx_tokens`: the prompt of a fresh ordinary session's first call."""

from dataclasses import dataclass

from ..base import tokens
from ..base.shapes import Json, count, number, table
from ..openclaw import weight
from ..openclaw.client import Connection
from ..openclaw.facts import is_chat
from ..openclaw.folding import is_model_call
from ..openclaw.trace import text_of
from ..results.turn import Source
from .preflight import Preflight

_FRESH_MS = 10 * 60 * 1000
# A first message beyond this, or one with a picture, would be counted as part of the fixed prompt.
_MAX_OPENING_TOKENS = 250
_MAX_FRESH_MESSAGES = 60


@dataclass(frozen=True)
class ContextSize:
    tokens: int
    source: Source


async def of_calling_session(connection: Connection, key: str, now_ms: float) -> ContextSize | None:
    """The agent's own first call, if its chat is fresh enough to stand for any other."""
    if not is_chat(key):
        return None
    stored = (await connection.ask("sessions.get", {"key": key, "limit": _MAX_FRESH_MESSAGES})).get("messages")
    return first_call(stored, now_ms) if isinstance(stored, list) else None


def first_call(messages: list[Json], now_ms: float) -> ContextSize | None:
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
    return ContextSize(total, "measured") if total and fresh else None


async def estimate(
    connection: Connection, preflight: Preflight, *, chat: str, subagent: str, subagent_tokens: int | None
) -> ContextSize:
    """Test 1's prompt, plus what only ordinary sessions load."""
    facts = preflight.facts
    ordinary = (await weight.of_session(connection, chat) if is_chat(chat) else None) or (
        facts.prompt if facts.prompt_is_from_session else None
    )
    child = await weight.of_session(connection, subagent) if subagent else None
    if ordinary is None and child is not None:
        files = weight.files_in_prompt(facts.workspace_texts)
        ordinary = weight.Weight(files, child.other_chars + facts.release.ordinary_only_chars)

    def size(prompt: weight.Weight) -> int:
        return prompt.tokens(facts.workspace_texts, preflight.counter)

    if ordinary is None or child is None or not subagent_tokens:
        return ContextSize(size(ordinary or facts.prompt), "estimated")
    # Scaled, since the provider's tokenizer is not ours.
    return ContextSize(round(subagent_tokens * size(ordinary) / size(child)), "estimated")
