"""What is sent to a model, and how the OpenAI and the Anthropic API each spell it."""

import base64
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

from ..core.json_access import Json

THINKING_TOKENS = {"off": 0, "minimal": 1024, "low": 2048, "medium": 8192, "high": 16_384, "xhigh": 32_768}
_MIN_OUTPUT_TOKENS = 1024


@dataclass(frozen=True)
class Image:
    data: bytes
    media_type: str


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Json  # A JSON Schema.


@dataclass(frozen=True)
class AnsweredCall:
    """A tool call in an earlier reply, with its result."""

    name: str
    arguments: Json
    result: str
    failed: bool = False


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    text: str
    images: Sequence[Image] = ()
    calls: Sequence[AnsweredCall] = ()


@dataclass(frozen=True)
class ModelSettings:
    model: str
    max_tokens: int
    max_tokens_field: str = "max_tokens"
    temperature: float | None = 0
    thinking: str | None = None  # A key of THINKING_TOKENS. None leaves the choice to the model.
    adaptive_thinking: bool = False  # Anthropic's newer models take an effort in place of a token budget.
    stream: bool = False
    stream_usage: bool = False
    # Gemini wants its own signature on an earlier tool call, and Kimi and DeepSeek their reasoning beside it.
    waives_signatures: bool = False
    sends_reasoning: bool = False


def encode_openai(settings: ModelSettings, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Json:
    encoded = [part for place, one in enumerate(messages) for part in _encode_for_openai(one, place, settings)]
    body: Json = {"model": settings.model, "messages": encoded}
    if tools:
        body["tools"] = [{"type": "function", "function": asdict(tool)} for tool in tools]
    if settings.temperature is not None:
        body["temperature"] = settings.temperature
    body[settings.max_tokens_field] = settings.max_tokens
    if settings.thinking:
        body["reasoning_effort"] = "none" if settings.thinking == "off" else settings.thinking
    if settings.stream:
        body["stream"] = True
    if settings.stream_usage:
        body["stream_options"] = {"include_usage": True}
    return body


def encode_anthropic(settings: ModelSettings, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Json:
    spoken = (one for one in messages if one.role != "system")
    conversation = [part for place, one in enumerate(spoken) for part in _encode_for_anthropic(one, place)]
    body: Json = {"model": settings.model, "messages": conversation, "max_tokens": settings.max_tokens}
    if tools:
        body["tools"] = [{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in tools]
    if system := "\n\n".join(one.text for one in messages if one.role == "system"):
        body["system"] = system
    if settings.temperature is not None:
        body["temperature"] = settings.temperature
    if settings.thinking == "off":  # Newer models think unless they are told not to.
        body["thinking"] = {"type": "disabled"}
    elif settings.adaptive_thinking:
        body["thinking"] = {"type": "adaptive"}
        body["output_config"] = {"effort": "low" if settings.thinking == "minimal" else settings.thinking}
    elif settings.thinking:
        body["thinking"] = {"type": "enabled", "budget_tokens": THINKING_TOKENS[settings.thinking]}
    return body


def _number_calls(message: Message, place: int) -> dict[str, AnsweredCall]:
    """Give each call an id of nine letters and digits, which is the only form that Mistral takes."""
    return {f"c{place:05}{number:03}": call for number, call in enumerate(message.calls)}


def _encode_for_openai(message: Message, place: int, settings: ModelSettings) -> list[Json]:
    if not (calls := _number_calls(message, place)):
        return [_encode_message(message, anthropic=False)]
    waiver = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}
    asked = [
        {
            "id": name,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            **(waiver if settings.waives_signatures else {}),
        }
        for name, call in calls.items()
    ]
    reasoning = {"reasoning_content": " "} if settings.sends_reasoning else {}
    results = ({"role": "tool", "tool_call_id": name, "content": call.result} for name, call in calls.items())
    return [{"role": "assistant", "content": message.text or None, "tool_calls": asked, **reasoning}, *results]


def _encode_for_anthropic(message: Message, place: int) -> list[Json]:
    if not (calls := _number_calls(message, place)):
        return [_encode_message(message, anthropic=True)]
    asked: list[Json] = [{"type": "text", "text": message.text}] if message.text.strip() else []
    asked += [{"type": "tool_use", "id": name, "name": c.name, "input": c.arguments} for name, c in calls.items()]
    results = [
        {"type": "tool_result", "tool_use_id": name, "content": call.result, "is_error": call.failed}
        for name, call in calls.items()
    ]
    return [{"role": "assistant", "content": asked}, {"role": "user", "content": results}]


def _encode_message(message: Message, *, anthropic: bool) -> Json:
    if not message.images:
        return {"role": message.role, "content": message.text}
    parts: list[Json] = []
    for image in message.images:
        data = base64.b64encode(image.data).decode()
        if anthropic:
            parts.append({"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": data}})
        else:
            parts.append({"type": "image_url", "image_url": {"url": f"data:{image.media_type};base64,{data}"}})
    return {"role": message.role, "content": [*parts, {"type": "text", "text": message.text}]}


def drop_refused_temperature(settings: ModelSettings, refusal: str) -> ModelSettings:
    """Leave the temperature out if `refusal` names it, as a reasoning model's does."""
    return replace(settings, temperature=None) if "temperature" in refusal else settings


def adapt_to_refusal(settings: ModelSettings, refusal: str, *, anthropic: bool) -> ModelSettings:
    """Change one setting that `refusal` names. Models differ in the settings that they take, and say so only then."""
    if (adapted := drop_refused_temperature(settings, refusal)) != settings:
        return adapted
    if (
        anthropic
        and "adaptive" in refusal
        and settings.thinking not in (None, "off")
        and not settings.adaptive_thinking
    ):
        return replace(settings, adaptive_thinking=True)
    if "thought_signature" in refusal and not settings.waives_signatures:
        return replace(settings, waives_signatures=True)
    if "reasoning_content" in refusal and not settings.sends_reasoning:
        return replace(settings, sends_reasoning=True)
    if not anthropic and "max_completion_tokens" in refusal and settings.max_tokens_field == "max_tokens":
        return replace(settings, max_tokens_field="max_completion_tokens")
    if settings.max_tokens_field in refusal and settings.max_tokens > _MIN_OUTPUT_TOKENS:
        return replace(settings, max_tokens=max(settings.max_tokens // 2, _MIN_OUTPUT_TOKENS))
    if not anthropic and re.search(r"(?i)\bstream", refusal):
        return replace(settings, stream=True, stream_usage=True)
    return settings
