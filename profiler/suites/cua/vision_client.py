"""Send a vision model one screenshot and one prompt."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial

from ...llm import errors
from ...llm.client import ModelClient, ModelServer, retry
from ...llm.replies import ModelReply
from ...llm.requests import THINKING_TOKENS, Image, Message, ModelSettings, adapt_to_refusal
from ...llm.tokenizer import estimate_tokens
from ...openclaw.config.model_endpoint import ModelEndpoint
from ..metering import Meter, reported_usage
from ..run_format import AttemptUsage
from .images import PIXELS_A_TOKEN, Picture

MOST_OUTPUT_TOKENS, _ANTHROPIC_OUTPUT_TOKENS = 16_384, 8192
_MAX_TRIES = {errors.RateLimited: 8, errors.ServerError: 4, errors.ConnectionFailed: 3, errors.TimedOut: 2}


class _ScreenBudget:
    """Counts the requests for one screenshot on the attempt's meter."""

    def __init__(self, meter: Meter, estimated_prompt_tokens: int) -> None:
        self._meter, self._estimated_prompt_tokens = meter, estimated_prompt_tokens
        self._expected_tokens = 0

    async def admit(self) -> bool:
        self._expected_tokens = self._meter.last_tokens  # Providers scale pictures, so one reply predicts the next.
        return self._meter.admit(self._expected_tokens)

    def settle(self, reply: ModelReply | None, *, billed: bool) -> None:
        usage = AttemptUsage(input_tokens=self._estimated_prompt_tokens, output_tokens=0)
        if reply and reply.usage.input_tokens:
            usage = AttemptUsage(**asdict(reply.usage))
        elif reply:
            usage.output_tokens = estimate_tokens(reply.reasoning + reply.text_with_tool_uses)
            usage = reported_usage(reply.body.encode(errors="replace")) or usage
        self._meter.count(self._expected_tokens, usage, billed=billed)


def _choose_settings(target: ModelEndpoint, thinking: str | None) -> ModelSettings:
    limit = min(target.max_tokens or 0, MOST_OUTPUT_TOKENS)
    settings = ModelSettings(
        target.name, limit or MOST_OUTPUT_TOKENS, target.max_tokens_field, target.temperature, thinking
    )
    if not target.is_anthropic:
        return settings
    # Anthropic counts thinking within the limit, and takes no temperature together with it.
    thinking_tokens = THINKING_TOKENS[thinking or "off"]
    return replace(
        settings,
        max_tokens=(limit or _ANTHROPIC_OUTPUT_TOKENS) + thinking_tokens,
        temperature=None if thinking_tokens else target.temperature,
    )


class VisionClient:
    """All the workers share one client, so that none of them sends while the server has asked for a pause."""

    def __init__(self, target: ModelEndpoint, thinking: str | None, timeout_s: float) -> None:
        server = ModelServer(target.url, target.headers, target.secrets, target.is_anthropic)
        adapt = partial(adapt_to_refusal, anthropic=target.is_anthropic)
        self._client = ModelClient(server, _choose_settings(target, thinking), timeout_s, adapt)
        self._prices = target.prices

    async def aclose(self) -> None:
        await self._client.aclose()

    async def ask(
        self, prompt: str, picture: Picture, meter: Meter, on_retry: Callable[[errors.ModelError], object]
    ) -> tuple[ModelReply, AttemptUsage]:
        """Return the model's reply and its priced usage, or raise the `ModelError` of the last try."""
        message = Message("user", prompt, [Image(picture.data, picture.media_type)])
        budget = _ScreenBudget(meter, math.prod(picture.size) // PIXELS_A_TOKEN + estimate_tokens(prompt))
        reply = await retry(lambda: self._client.complete([message], budget), _MAX_TRIES, on_retry)
        usage = AttemptUsage(requests=1, **asdict(reply.usage))
        usage.cost_usd = usage.cost_usd or usage.compute_cost(self._prices)
        return reply, usage
