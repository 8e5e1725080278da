"""Read a model's reply from an OpenAI-compatible or an Anthropic server."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..core.json_access import Json, get_count, get_dict, get_dicts, get_number, get_string
from .run_format import AttemptUsage

if TYPE_CHECKING:  # Stored replies are read without it, and it takes a quarter of a second to import.
    import aiohttp

_MAX_REPLY_BYTES = 16 << 20
_MOST_TOKENS = 10**9


@dataclass(frozen=True)
class Completion:
    text: str = ""
    reasoning: str = ""
    calls: list[Json] = field(default_factory=list)  # Each has a `name` and `arguments`.
    usage: AttemptUsage = field(default_factory=AttemptUsage)
    cut: bool = False
    error: str = ""

    @property
    def written(self) -> str:
        """A server with a tool parser lifts a model's calls out of its text. They are put back."""
        calls = (f"<tool_call>{json.dumps(call, ensure_ascii=False)}</tool_call>" for call in self.calls)
        return "\n".join(filter(None, [self.text, *calls]))


async def body_of(response: "aiohttp.ClientResponse") -> str:
    data = b""
    while len(data) < _MAX_REPLY_BYTES and (chunk := await response.content.readany()):
        data += chunk
    return data.decode(errors="replace")


def _frames(body: str) -> list[Json]:
    frames = []
    for piece in [line[5:] for line in body.split("\n") if line.startswith("data:")] or [body]:
        with suppress(ValueError, RecursionError):
            frames.append(get_dict(json.loads(piece)))
    return frames


def _error(frames: list[Json], body: str, answered: object) -> str:
    if error := next((frame["error"] for frame in frames if frame.get("error")), None):
        kind = get_string(error, "code") or get_string(
            error, "type"
        )  # It alone tells OpenAI's empty account from a busy one.
        return f"{get_string(error, 'message') or error}{f' ({kind})' * bool(kind)}"
    return "" if answered else " ".join(body[:300].split()) or "–"


def _tokens(used: Json, *path: str) -> int:
    return min(get_count(used, *path), _MOST_TOKENS)


def from_openai(body: str) -> Completion:
    """Whole or streamed, whichever was asked for."""
    frames = _frames(body)
    choices = [choice for frame in frames for choice in get_dicts(frame, "choices")[:1]]
    said = [get_dict(choice, "delta") or get_dict(choice, "message") for choice in choices]
    calls: dict[int, Json] = {}
    for place, call in (pair for message in said for pair in enumerate(get_dicts(message, "tool_calls"))):
        whole = calls.setdefault(get_count(call, "index") if "index" in call else place, {"name": "", "arguments": ""})
        for key, part in get_dict(call, "function").items():
            if key in whole and part:
                whole[key] += part if isinstance(part, str) else json.dumps(part)
    used = next((get_dict(frame, "usage") for frame in reversed(frames) if get_dict(frame, "usage")), {})
    read = _tokens(used, "prompt_tokens")
    cached = min(_tokens(used, "prompt_tokens_details", "cached_tokens"), read)
    # xAI counts reasoning in the total, and not among the completion's tokens.
    written = max(_tokens(used, "completion_tokens"), _tokens(used, "total_tokens") - read if read else 0)
    ends = {choice.get("finish_reason") for choice in choices if isinstance(choice.get("finish_reason"), str)}
    broke_off = "error" in ends or (any("delta" in choice for choice in choices) and not ends and "[DONE]" not in body)
    return Completion(
        text="".join(
            get_string(m, "content") or "".join(get_string(p, "text") for p in get_dicts(m, "content")) for m in said
        ),
        reasoning="".join(get_string(m, "reasoning_content") or get_string(m, "reasoning") for m in said),
        calls=list(calls.values()),
        usage=AttemptUsage(
            requests=1,
            input_tokens=read - cached if read else None,
            cache_read_tokens=cached,
            output_tokens=written or (0 if read else None),
            cost_usd=cost if (cost := get_number(used, "cost")) and 0 < cost < 1e6 else None,
        ),
        cut="length" in ends,
        error=_error(frames + choices, body, choices) or "The reply broke off." * broke_off,
    )


def from_anthropic(body: str) -> Completion:
    frames = _frames(body)
    message = frames[0] if frames else {}
    blocks, used = get_dicts(message, "content"), get_dict(message, "usage")
    return Completion(
        text="".join(get_string(block, "text") for block in blocks),
        reasoning="".join(get_string(block, "thinking") for block in blocks),
        calls=[{"name": get_string(b, "name"), "arguments": get_dict(b, "input")} for b in blocks if "input" in b],
        usage=AttemptUsage(
            requests=1,
            input_tokens=_tokens(used, "input_tokens") if used else None,
            cache_read_tokens=_tokens(used, "cache_read_input_tokens"),
            cache_write_tokens=_tokens(used, "cache_creation_input_tokens"),
            output_tokens=_tokens(used, "output_tokens") if used else None,
        ),
        cut=message.get("stop_reason") == "max_tokens",
        error=_error(frames, body, isinstance(message.get("content"), list)),
    )
