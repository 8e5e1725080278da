"""Send a vision model one screenshot and one prompt."""

import math
from collections.abc import Callable
from dataclasses import asdict

from ...llm import errors
from ...llm.replies import ModelReply
from ...llm.requests import THINKING_TOKENS, Image, Message
from ...llm.tokenizer import estimate_tokens
from ...openclaw.config.model_endpoint import ModelEndpoint
from ..metering import Meter, reported_usage
from ..model_calls import SuiteModel
from ..run_format import AttemptUsage
from .images import PIXELS_A_TOKEN, Picture

MOST_OUTPUT_TOKENS, _ANTHROPIC_OUTPUT_TOKENS = 16_384, 8192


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


def _choose_max_tokens(target: ModelEndpoint, thinking: str | None) -> int:
    limit = min(target.max_tokens or 0, MOST_OUTPUT_TOKENS)
    if not target.is_anthropic:
        return limit or MOST_OUTPUT_TOKENS
    return (limit or _ANTHROPIC_OUTPUT_TOKENS) + THINKING_TOKENS[thinking or "off"]  # Anthropic's limit includes it.


class VisionClient:
    def __init__(self, target: ModelEndpoint, thinking: str | None, timeout_s: float) -> None:
        self._model = SuiteModel(target, thinking, _choose_max_tokens(target, thinking), timeout_s)

    async def prepare(self) -> None:
        await self._model.prepare()

    async def aclose(self) -> None:
        await self._model.aclose()

    async def ask(
        self, prompt: str, picture: Picture, meter: Meter, on_retry: Callable[[errors.ModelError], object]
    ) -> tuple[ModelReply, AttemptUsage]:
        """Return the model's reply and its priced usage, or raise the `ModelError` of the last try."""
        message = Message("user", prompt, [Image(picture.data, picture.media_type)])
        budget = _ScreenBudget(meter, math.prod(picture.size) // PIXELS_A_TOKEN + estimate_tokens(prompt))
        return await self._model.ask([message], budget, on_retry)
