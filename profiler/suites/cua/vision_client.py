"""Send a vision model one screenshot and one prompt."""

import asyncio
import base64
import math
import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime

import aiohttp

from ...core.json_access import Json, get_dict
from ...core.redaction import redacted
from ...llm.errors import classify
from ...llm.tokenizer import by_bytes
from ...openclaw.config.model_endpoint import ModelEndpoint
from .. import completions
from ..completions import Completion
from ..metering import Meter, reported_usage
from ..run_format import AttemptUsage
from .images import PIXELS_A_TOKEN, Picture

THINKING_TOKENS = {"off": 0, "minimal": 1024, "low": 2048, "medium": 8192, "high": 16_384, "xhigh": 32_768}
MOST_OUTPUT_TOKENS, _ANTHROPIC_OUTPUT_TOKENS = 16_384, 8192
_LEAST_OUTPUT_TOKENS = 1024
_LONGEST_PAUSE_S = 300
_TRIES = {"model_rate_limit": 8, "model_server": 4, "model_connection": 3, "model_stalled": 2}
_IMAGES = r"(?:image|vision|multi-?modal|\bvlm\b|图片|图像|多模态)"
_NO_VISION = re.compile(
    rf"(?i)(?:not|n't|no endpoints found that) support[^.]{{0,40}}{_IMAGES}|不支持.{{0,10}}{_IMAGES}|not an? {_IMAGES}"
    rf"|{_IMAGES}[^.]{{0,30}}(?:not|only) (?:supported|allowed)|unknown variant .image|at most 0 image"
    r"|required for image input|content.{0,30}must be a string"
)
_TOO_LARGE = re.compile(r"(?i)too (large|big)|exceed|过大|超过")


class Failed(Exception):
    """The provider's doing, and no answer of the model's."""

    def __init__(self, reason: str, detail: str, pause_s: float | None = None) -> None:
        super().__init__(reason)
        self.reason, self.detail, self.pause_s = reason, detail, pause_s


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, or a date."""
    value = headers.get("Retry-After", "").strip()
    with suppress(ValueError):
        return max(float(value), 0) if math.isfinite(float(value)) else None
    with suppress(ValueError, TypeError, OverflowError):
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return None


def _reason(status: int, said: str) -> str:
    if classify(said, status).kind == "billing":
        return "model_billing"
    if status == 403 and re.search("(?i)moderation|flagged", said):
        return "model_refused"
    if status in (401, 403, 429) or "API key not valid" in said:  # Google gives that with 400.
        return "model_rate_limit" if status == 429 else "model_auth"
    if status == 413 or (re.search(f"(?i){_IMAGES}", said) and _TOO_LARGE.search(said)):
        return "image_refused"
    if status == 400 and re.search(r"\bthinking\.type|reasoning_effort|output_config", said):
        return "model_thinking"
    if _NO_VISION.search(said):
        return "model_no_vision"
    if status >= 500 or status in (200, 408):
        return "model_server"
    return "model_unknown" if status < 400 or status in (404, 405) else "model_refused"


class VisionClient:
    """All the workers share one, so that when the server asks for a pause, none of them sends."""

    def __init__(self, target: ModelEndpoint, http: aiohttp.ClientSession, thinking: str | None) -> None:
        self._target, self._http, self._thinking = target, http, thinking
        self._quiet_until = 0.0
        most = target.max_tokens and min(target.max_tokens, MOST_OUTPUT_TOKENS)
        self._settings: Json = {"temperature": target.temperature, target.max_tokens_field: most or MOST_OUTPUT_TOKENS}
        if target.anthropic:
            budget = THINKING_TOKENS[thinking or "off"]
            self._settings["max_tokens"] = (most or _ANTHROPIC_OUTPUT_TOKENS) + budget
            if budget:
                del self._settings["temperature"]
                self._settings["thinking"] = {"type": "enabled", "budget_tokens": budget}
            elif thinking:  # Newer models think unless they are told not to.
                self._settings["thinking"] = {"type": "disabled"}
        elif thinking:
            self._settings["reasoning_effort"] = "none" if thinking == "off" else thinking

    def _body(self, prompt: str, picture: Picture, settings: Json) -> Json:
        data = base64.b64encode(picture.data).decode()
        image: Json = {"type": "image_url", "image_url": {"url": f"data:{picture.media_type};base64,{data}"}}
        if self._target.anthropic:
            image = {"type": "image", "source": {"type": "base64", "media_type": picture.media_type, "data": data}}
        message = {"role": "user", "content": [image, {"type": "text", "text": prompt}]}
        return {"model": self._target.name, "messages": [message], **settings}

    def _adapted(self, settings: Json, said: str) -> Json:
        """Models differ in the settings that they take, and say so only by refusing."""
        if "temperature" in said and "temperature" in settings:
            return {key: value for key, value in settings.items() if key != "temperature"}
        if "adaptive" in said and "budget_tokens" in get_dict(settings, "thinking"):
            effort = "low" if self._thinking == "minimal" else self._thinking
            return settings | {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}
        if "max_completion_tokens" in said and "max_tokens" in settings:
            return {"max_completion_tokens" if key == "max_tokens" else key: value for key, value in settings.items()}
        limit = next((key for key in ("max_tokens", "max_completion_tokens") if key in settings and key in said), None)
        if limit and settings[limit] > _LEAST_OUTPUT_TOKENS:
            return settings | {limit: max(settings[limit] // 2, _LEAST_OUTPUT_TOKENS)}
        if re.search(r"(?i)\bstream", said) and not self._target.anthropic:
            return settings | {"stream": True, "stream_options": {"include_usage": True}}
        return settings

    def _failure(self, status: int, said: str, pause_s: float | None) -> Failed:
        detail = f"HTTP {status} {' '.join(said[:1000].split())}".strip()
        if pause_s and pause_s > _LONGEST_PAUSE_S:
            return Failed("model_quota", f"Retry-After {pause_s:.0f} s; {detail}")
        return Failed(_reason(status, said[:2000]), detail, pause_s)

    async def _once(self, prompt: str, picture: Picture, meter: Meter) -> Completion:
        while (left_s := self._quiet_until - time.monotonic()) > 0:
            await asyncio.sleep(left_s)
        target, settings = self._target, self._settings
        body = self._body(prompt, picture, settings)
        if not meter.admit(expected := meter.last_tokens):  # Providers scale pictures, so one reply guides the next.
            raise Failed("over_limit", "")
        guess = AttemptUsage(input_tokens=math.prod(picture.size) // PIXELS_A_TOKEN + by_bytes(prompt), output_tokens=0)
        try:  # A redirect would take the key with it.
            async with self._http.post(
                target.url, json=body, headers=target.headers, allow_redirects=False
            ) as response:
                text = redacted(await completions.body_of(response), target.secrets, is_error=not response.ok)
        except asyncio.TimeoutError:
            meter.count(expected, guess)
            raise Failed("model_stalled", "") from None
        except (aiohttp.ClientError, ValueError) as error:
            meter.count(expected, guess, billed=not isinstance(error, aiohttp.ClientConnectorError))
            raise Failed("model_connection", type(error).__name__) from None
        reply = (completions.from_anthropic if target.anthropic else completions.from_openai)(text)
        guess.output_tokens = by_bytes(reply.reasoning + reply.written)
        reported = reply.usage if reply.usage.input_tokens else reported_usage(text.encode(errors="replace"))
        meter.count(expected, reported or guess, billed=response.ok)
        if response.status == 200 and not reply.error:
            return reply
        if response.status in (400, 422) and (adapted := self._adapted(settings, reply.error)) != settings:
            self._settings = adapted
            return await self._once(prompt, picture, meter)
        raise self._failure(response.status, reply.error, retry_after(response.headers))

    async def ask(self, prompt: str, picture: Picture, retried: list[Failed], meter: Meter) -> Completion:
        """Each failure after which it tries again is added to `retried`."""
        tried = 0
        while True:
            try:
                reply = await self._once(prompt, picture, meter)
            except Failed as failure:
                self._quiet_until = max(self._quiet_until, time.monotonic() + (failure.pause_s or 0))
                if (tried := tried + 1) >= _TRIES.get(failure.reason, 1):
                    raise
                retried.append(failure)
                if failure.pause_s is None:
                    await asyncio.sleep(min(2 ** (tried - 1), 30) * random.uniform(0.5, 1))
            else:
                reply.usage.cost_usd = reply.usage.cost_usd or reply.usage.priced(self._target.prices)
                # A stream may have had the key in pieces.
                text, reasoning = (redacted(said, self._target.secrets) for said in (reply.text, reply.reasoning))
                return replace(reply, text=text, reasoning=reasoning)
