"""Count the tokens that a model call showed and how fast they came, as a check on the provider's count."""

from collections.abc import Callable

from ...core.turn import ModelCall, ShownTokens
from ...llm.token_range import estimate_token_range
from .runtime import RuntimeCall
from .stream import Chunk

# A reply that arrives all at once still takes a gateway time to read: 0.6 ms a token on a busy machine. Near that
# pace, or within about one of its merge windows, chunks time the gateway and not the model.
MIN_STREAM_MS = 100
_MAX_STREAM_TOK_S = 750
_BURST_MS = 150
_MAX_OPENING_SHARE = 0.7
# OpenClaw may take a tag or two out of what it streams.
_MIN_STREAMED_SHARE = 0.9
# The invisible tokens that a provider counts around a reply and around a tool call.
_REPLY_FRAME_TOKENS = 12
_TOOL_FRAME_TOKENS = 70
# Reasoning that streams much more slowly than the text is a summary of the real thing.
_SIMILAR_PACE = (0.6, 1.7)


def count_shown(call: RuntimeCall, chunks: list[Chunk], count_tokens: Callable[[str], int]) -> ShownTokens:
    visible = call.text + call.tool_text
    least, most = estimate_token_range(visible, call.answered_by or call.model or "")
    shown = ShownTokens(
        tokens=count_tokens(visible),
        least_tokens=int(least),
        most_tokens=round(most + _REPLY_FRAME_TOKENS + _TOOL_FRAME_TOKENS * len(call.requests)),
        reasoning_tokens=None if call.thinking is None else count_tokens(call.thinking),
    )
    if call.requests:  # A tool call's arguments are not streamed.
        return shown
    text = _measure_stream([chunk for chunk in chunks if not chunk.is_reasoning], len(call.text), shown.tokens)
    reasoning_chunks = [chunk for chunk in chunks if chunk.is_reasoning]
    reasoning = _measure_stream(reasoning_chunks, len(call.thinking or ""), shown.reasoning_tokens or 0)
    same_pace = (
        text and reasoning and _SIMILAR_PACE[0] < reasoning[0] / reasoning[1] / (text[0] / text[1]) < _SIMILAR_PACE[1]
    )
    # Where the provider lists its reasoning apart, the text alone gives the speed, however the reasoning was shown.
    if reasoning and ((same_pace and not call.usage.reasoning) or (call.held_back and not chunks[-1].is_reasoning)):
        shown.stream_tokens, shown.stream_ms = reasoning[0] + shown.tokens, chunks[-1].at - reasoning_chunks[0].at
        shown.stream_has_reasoning = True
    elif text:
        shown.stream_tokens, shown.stream_ms = text
    return shown


def _measure_stream(chunks: list[Chunk], chars: int, tokens: int) -> tuple[float, float] | None:
    """Return the tokens after the first chunk and the milliseconds they took, or None if the reply came all at once."""
    if len(chunks) < 3 or tokens < 2 or sum(chunk.chars for chunk in chunks) < chars * _MIN_STREAMED_SHARE:
        return None
    opening = _find_opening_chunks(chunks)
    span_ms = chunks[-1].at - opening[-1].at
    opening_tokens = tokens * sum(chunk.chars for chunk in opening) / max(chars, 1)
    if (
        span_ms < MIN_STREAM_MS
        or opening_tokens > tokens * _MAX_OPENING_SHARE
        or tokens / span_ms * 1000 > _MAX_STREAM_TOK_S
    ):
        return None
    # A first chunk of a few characters is one token. Some providers open with a whole sentence.
    return round(tokens - (opening_tokens if opening_tokens > 2 else 1), 1), span_ms


def _find_opening_chunks(chunks: list[Chunk]) -> list[Chunk]:
    """Return the first chunk, and those right behind it if they are a flushed buffer of text generated earlier."""
    early = [chunk for chunk in chunks if chunk.at - chunks[0].at <= _BURST_MS]
    rest = chunks[len(early) :]
    if len(rest) < 2:
        return chunks[:1]
    chars_per_ms = sum(chunk.chars for chunk in rest) / (rest[-1].at - early[-1].at)
    expected_chars = chars_per_ms * (early[-1].at - chunks[0].at + _BURST_MS / 2)
    return early if sum(chunk.chars for chunk in early[1:]) > expected_chars else chunks[:1]


def correct_low_count(call: ModelCall) -> None:
    """Correct an output count that is missing, leaves out the reasoning, or is too low for the text that came."""
    shown, reported, reasoning = call.shown, call.output_tokens or 0, call.reasoning_tokens or 0
    if shown is None:
        return
    shown_reasoning = shown.reasoning_tokens or 0
    if reported and reported - max(reasoning, shown_reasoning // 2) >= shown.least_tokens:
        return
    visible = reported if reported and shown.least_tokens <= reported <= shown.most_tokens else shown.tokens
    call.output_tokens = visible + (reasoning or shown_reasoning)
    call.usage_source, call.reported_output_tokens = "estimated", reported or None
