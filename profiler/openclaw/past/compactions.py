"""Find a session's compactions. OpenClaw records no usage for them, so their tokens are estimated from the text."""

import json
import re
from dataclasses import dataclass
from itertools import accumulate

from ...llm import tokenizer
from ...llm.usage import TokenUsage
from ..events.messages import Message

_PAUSE_MS = 600_000
# OpenClaw's instructions for a summary, and how much of a tool's result it sends along.
_INSTRUCTION_TOKENS = 450
_RESULT_CHARS = 2000
_SENT_KINDS = ("user", "model", "tool_result")
# These are OpenClaw's defaults for `keepRecentTokens` and `recentTurnsPreserve`.
_KEPT_TOKENS, _QUOTED_TURNS = 20_000, 3
# OpenClaw writes these parts of a summary itself, so no model was paid for them.
_QUOTED_TURNS_HEADING = "## Recent turns preserved verbatim"
_SPLIT_TURN_HEADING = "**Turn Context (split turn):**"
_QUOTED_REQUEST = re.compile(r"\A## Latest user request context\n.*")


@dataclass(frozen=True)
class PastCompaction:
    at: float
    # Time since the previous message, an upper bound on its duration. None after a pause, as before /compact.
    gap_ms: float | None
    usage: TokenUsage
    model: str | None


def find_compactions(messages: list[Message]) -> list[PastCompaction]:
    found: list[PastCompaction] = []
    context: list[Message] = []
    previous, model, summary = 0.0, None, ""
    for message in messages:
        if message.at is None:
            continue
        if message.kind == "compaction":
            kept, gap_ms = _find_first_kept(context, message), message.at - previous
            # After /compact, 2026.7.1-2 drops the recent messages, which it had left out of the summary.
            summarised = _find_first_recent(context) if message.first_kept_id == message.id != "" else kept
            usage = _estimate_usage(context, summarised, summary, message.text)
            found.append(PastCompaction(message.at, gap_ms if 0 <= gap_ms < _PAUSE_MS else None, usage, model))
            context, summary = context[kept:], message.text
        elif message.kind == "reset":
            context, summary = [], ""
        else:
            context.append(message)
            model = message.model or model
        previous = message.written_at or message.at
    return found


def _find_first_kept(context: list[Message], compaction: Message) -> int:
    """Return the index of the first message that was left unchanged. The gateway's RPC does not name it."""
    if compaction.first_kept_id:
        return next((n for n, message in enumerate(context) if message.id == compaction.first_kept_id), len(context))
    return _find_first_recent(context)


def _find_first_recent(context: list[Message]) -> int:
    recent = accumulate(map(_estimate_sent_tokens, reversed(context)))
    return max(len(context) - sum(tokens < _KEPT_TOKENS for tokens in recent) - 1, 0)  # With the one that fills them.


def _estimate_usage(context: list[Message], kept: int, old_summary: str, summary: str) -> TokenUsage:
    """Follow OpenClaw's own steps. It summarises the history, and in a second request a turn that the cut splits."""
    turn_starts = [index for index, message in enumerate(context[:kept]) if message.kind == "user"]
    next_kind = next((message.kind for message in context[kept:] if message.kind in _SENT_KINDS), "user")
    # A cut at one of OpenClaw's own entries splits a turn even after its last message. Only the summary shows that.
    is_split = next_kind != "user" or _SPLIT_TURN_HEADING in summary
    split_at = turn_starts.pop() if turn_starts and is_split else kept
    history, split_turn = context[:split_at], context[split_at:kept]
    written, has_quoted_turns, _ = summary.partition(_QUOTED_TURNS_HEADING)
    # The safeguard mode quotes the last turns of the history and does not send them, unless one is the last request.
    if has_quoted_turns and len(turn_starts) <= _QUOTED_TURNS:
        history = []
    elif has_quoted_turns and split_turn:
        history = history[: turn_starts[-_QUOTED_TURNS]]
    sent = [_INSTRUCTION_TOKENS + sum(map(_estimate_sent_tokens, part)) for part in (history, split_turn) if part]
    earlier = tokenizer.estimate_tokens(old_summary) if history else 0
    return TokenUsage(sum(sent) + earlier, output=tokenizer.estimate_tokens(_QUOTED_REQUEST.sub("", written)))


def _estimate_sent_tokens(message: Message) -> int:
    if message.kind not in _SENT_KINDS:
        return 0
    text = message.text[:_RESULT_CHARS] if message.kind == "tool_result" else message.text
    tool_text = "".join(
        request.name + json.dumps(request.arguments, ensure_ascii=False) for request in message.requests
    )
    return tokenizer.estimate_tokens(f"[Assistant]: {text}{message.thinking or ''}{tool_text}")
