"""What is sent to a model, and how the OpenAI and the Anthropic API each spell it."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..core.json_access import Json

THINKING_TOKENS = {"off": 0, "minimal": 1024, "low": 2048, "medium": 8192, "high": 16_384, "xhigh": 32_768}
_MIN_OUTPUT_TOKENS = 1024


@dataclass(frozen=True)
class Image:
    data: bytes
    media_type: str


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    text: str
    images: Sequence[Image] = ()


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


def encode_openai(settings: ModelSettings, messages: Sequence[Message]) -> Json:
    body: Json = {"model": settings.model, "messages": [_encode_message(one, anthropic=False) for one in messages]}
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


def encode_anthropic(settings: ModelSettings, messages: Sequence[Message]) -> Json:
    conversation = [_encode_message(one, anthropic=True) for one in messages if one.role != "system"]
    body: Json = {"model": settings.model, "messages": conversation, "max_tokens": settings.max_tokens}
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
    if not anthropic and "max_completion_tokens" in refusal and settings.max_tokens_field == "max_tokens":
        return replace(settings, max_tokens_field="max_completion_tokens")
    if settings.max_tokens_field in refusal and settings.max_tokens > _MIN_OUTPUT_TOKENS:
        return replace(settings, max_tokens=max(settings.max_tokens // 2, _MIN_OUTPUT_TOKENS))
    if not anthropic and re.search(r"(?i)\bstream", refusal):
        return replace(settings, stream=True, stream_usage=True)
    return settings
