"""Read a model's reply from an OpenAI-compatible or an Anthropic server.

The SDKs' own parsers are not used. They trust a server to follow the API, and many compatible servers do not: they
stream unasked, report an error under status 200, or put a list where a string belongs. Stored replies are also read
here, and must not pay for importing an SDK.
"""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from ..core.json_access import Json, get_count, get_dict, get_dicts, get_number, get_string

_MAX_TOKENS = 10**9


@dataclass(frozen=True)
class ReplyUsage:
    """The counts that the server reported. A count that it did not report is None."""

    input_tokens: int | None = None  # This leaves out the tokens that a cache held.
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int | None = None
    cost_usd: float | None = None


@dataclass
class ToolUse:
    name: str = ""
    arguments: str | Json = ""  # OpenAI's API gives the model's text, which need not be valid JSON.


@dataclass(frozen=True)
class ModelReply:
    text: str
    reasoning: str
    tool_uses: list[ToolUse]
    usage: ReplyUsage
    truncated: bool  # The limit on output tokens ended the reply.
    error: str
    body: str = field(repr=False)

    @property
    def text_with_tool_uses(self) -> str:
        """The text as the model wrote it, before the server's tool parser lifted the calls out of it."""
        calls = (f"<tool_call>{json.dumps(asdict(use), ensure_ascii=False)}</tool_call>" for use in self.tool_uses)
        return "\n".join(filter(None, [self.text, *calls]))


def parse_openai(body: str) -> ModelReply:
    """Parse a reply that came whole or as a stream, whichever was asked for."""
    frames = _parse_frames(body)
    choices = [choice for frame in frames for choice in get_dicts(frame, "choices")[:1]]
    messages = [get_dict(choice, "delta") or get_dict(choice, "message") for choice in choices]
    endings = {choice["finish_reason"] for choice in choices if isinstance(choice.get("finish_reason"), str)}
    streamed = any("delta" in choice for choice in choices)
    broke_off = "error" in endings or (streamed and not endings and "[DONE]" not in body)
    error = _find_error(frames + choices, body, answered=bool(choices))
    return ModelReply(
        text="".join(get_string(one, "content") or _join_blocks(one, "text") for one in messages),
        reasoning="".join(get_string(one, "reasoning_content") or get_string(one, "reasoning") for one in messages),
        tool_uses=_join_tool_uses(messages),
        usage=_parse_openai_usage(next(filter(None, (get_dict(frame, "usage") for frame in reversed(frames))), {})),
        truncated="length" in endings,
        error=error or ("The reply broke off." if broke_off else ""),
        body=body,
    )


def parse_anthropic(body: str) -> ModelReply:
    frames = _parse_frames(body)
    message = frames[0] if frames else {}
    blocks, usage = get_dicts(message, "content"), get_dict(message, "usage")
    return ModelReply(
        text=_join_blocks(message, "text"),
        reasoning=_join_blocks(message, "thinking"),
        tool_uses=[ToolUse(get_string(one, "name"), get_dict(one, "input")) for one in blocks if "input" in one],
        usage=ReplyUsage(
            input_tokens=_get_tokens(usage, "input_tokens") if usage else None,
            cache_read_tokens=_get_tokens(usage, "cache_read_input_tokens"),
            cache_write_tokens=_get_tokens(usage, "cache_creation_input_tokens"),
            output_tokens=_get_tokens(usage, "output_tokens") if usage else None,
        ),
        truncated=message.get("stop_reason") == "max_tokens",
        error=_find_error(frames, body, answered=isinstance(message.get("content"), list)),
        body=body,
    )


def _parse_frames(body: str) -> list[Json]:
    frames = []
    for piece in [line[5:] for line in body.split("\n") if line.startswith("data:")] or [body]:
        with suppress(ValueError, RecursionError):
            frames.append(get_dict(json.loads(piece)))
    return frames


def _find_error(frames: list[Json], body: str, *, answered: bool) -> str:
    if error := next((frame["error"] for frame in frames if frame.get("error")), None):
        message = get_string(error, "message") or str(error)
        # Only the code tells an empty OpenAI account from a busy one.
        code = get_string(error, "code") or get_string(error, "type")
        return f"{message} ({code})" if code else message
    return "" if answered else " ".join(body[:300].split()) or "–"


def _join_blocks(message: Json, kind: str) -> str:
    return "".join(get_string(block, kind) for block in get_dicts(message, "content"))


def _join_tool_uses(messages: list[Json]) -> list[ToolUse]:
    def as_text(part: object) -> str:
        return (part if isinstance(part, str) else json.dumps(part)) if part else ""

    pieces: dict[int, list[Json]] = {}
    for message in messages:
        for position, call in enumerate(get_dicts(message, "tool_calls")):
            index = get_count(call, "index") if "index" in call else position
            pieces.setdefault(index, []).append(get_dict(call, "function"))
    return [
        ToolUse(*("".join(as_text(piece.get(key)) for piece in call) for key in ("name", "arguments")))
        for call in pieces.values()
    ]


def _parse_openai_usage(usage: Json) -> ReplyUsage:
    prompt, cost = _get_tokens(usage, "prompt_tokens"), get_number(usage, "cost")
    # Moonshot and DeepSeek have keys of their own for the cached tokens.
    places = (("prompt_tokens_details", "cached_tokens"), ("cached_tokens",), ("prompt_cache_hit_tokens",))
    cached = min(max(_get_tokens(usage, *place) for place in places), prompt)
    # xAI counts reasoning in the total, and not among the completion's tokens.
    output = max(_get_tokens(usage, "completion_tokens"), _get_tokens(usage, "total_tokens") - prompt if prompt else 0)
    return ReplyUsage(
        input_tokens=prompt - cached if prompt else None,
        cache_read_tokens=cached,
        output_tokens=output if output or prompt else None,
        cost_usd=cost if cost and 0 < cost < 1e6 else None,
    )


def _get_tokens(usage: Json, *path: str) -> int:
    return min(get_count(usage, *path), _MAX_TOKENS)
