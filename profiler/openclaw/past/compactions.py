"""Find a session's compactions. OpenClaw records no usage for them, so their tokens are estimated from the text."""

import json
from dataclasses import dataclass

from ...llm import tokenizer
from ...llm.usage import TokenUsage
from ..events.messages import Message

_PAUSE_MS = 600_000
# OpenClaw's instructions for a summary, and how much of a tool's result it sends along.
_INSTRUCTION_TOKENS = 450
_RESULT_CHARS = 2000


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
            kept = next(
                (index for index, m in enumerate(context) if m.id and m.id == message.first_kept_id), len(context)
            )
            input_tokens = (
                _INSTRUCTION_TOKENS
                + tokenizer.estimate_tokens(summary)
                + sum(map(_estimate_sent_tokens, context[:kept]))
            )
            gap_ms, usage = (
                message.at - previous,
                TokenUsage(input_tokens, output=tokenizer.estimate_tokens(message.text)),
            )
            found.append(PastCompaction(message.at, gap_ms if 0 <= gap_ms < _PAUSE_MS else None, usage, model))
            context, summary = context[kept:], message.text
        elif message.kind == "reset":
            context, summary = [], ""
        elif message.kind in ("user", "model", "tool_result"):
            context.append(message)
            model = message.model or model
        previous = message.written_at or message.at
    return found


def _estimate_sent_tokens(message: Message) -> int:
    text = message.text[:_RESULT_CHARS] if message.kind == "tool_result" else message.text
    tool_text = "".join(
        request.name + json.dumps(request.arguments, ensure_ascii=False) for request in message.requests
    )
    return tokenizer.estimate_tokens(f"[Assistant]: {text}{message.thinking or ''}{tool_text}")
