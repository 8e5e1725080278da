"""What the suites that ask a model directly have in common: the client, its retries and the price of a reply."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial

from ..core.errors import BadInput
from ..llm import errors
from ..llm.client import ModelClient, ModelServer, RequestBudget, retry
from ..llm.replies import ModelReply
from ..llm.requests import THINKING_TOKENS, Message, ModelSettings, Tool, adapt_to_refusal
from ..openclaw.config.model_endpoint import ModelEndpoint
from .metering import Meter
from .run_format import AttemptUsage

_MAX_TRIES = {errors.RateLimited: 8, errors.ServerError: 4, errors.ConnectionFailed: 3, errors.TimedOut: 2}
_OUTPUT_TOKENS = 8192


def choose_reply_tokens(target: ModelEndpoint, thinking: str | None) -> int:
    """Return the limit on a reply of text, with its reasoning."""
    if thinking and thinking not in THINKING_TOKENS:
        raise BadInput("option_value", place="--thinking", reason=" | ".join(THINKING_TOKENS))
    return min(target.max_tokens or _OUTPUT_TOKENS, _OUTPUT_TOKENS) + THINKING_TOKENS[thinking or "off"]


@dataclass
class MeteredRequests:
    meter: Meter
    prompt_tokens: int

    async def admit(self) -> bool:
        return self.meter.admit(self.prompt_tokens)

    def settle(self, reply: ModelReply | None, *, billed: bool) -> None:
        self.meter.count(self.prompt_tokens, AttemptUsage(**asdict(reply.usage)) if reply else None, billed=billed)


class SuiteModel:
    """All the workers share one, so that none of them sends while the server has asked for a pause."""

    def __init__(self, target: ModelEndpoint, thinking: str | None, max_tokens: int, timeout_s: float) -> None:
        # Anthropic takes no temperature together with thinking.
        temperature = None if target.is_anthropic and THINKING_TOKENS[thinking or "off"] else target.temperature
        self._prices = target.prices
        self._client = ModelClient(
            ModelServer(target.url, target.headers, target.secrets, target.is_anthropic),
            ModelSettings(target.name, max_tokens, target.max_tokens_field, temperature, thinking),
            timeout_s,
            partial(adapt_to_refusal, anthropic=target.is_anthropic),
        )

    async def prepare(self) -> None:
        await self._client.prepare()

    async def aclose(self) -> None:
        await self._client.aclose()

    async def ask(
        self,
        messages: Sequence[Message],
        budget: RequestBudget,
        on_retry: Callable[[errors.ModelError], object],
        tools: Sequence[Tool] = (),
    ) -> tuple[ModelReply, AttemptUsage]:
        """Return the model's reply and its priced usage, or raise the `ModelError` of the last try."""
        reply = await retry(lambda: self._client.complete(messages, budget, tools), _MAX_TRIES, on_retry)
        usage = AttemptUsage(requests=1, **asdict(reply.usage))
        usage.cost_usd = usage.cost_usd or usage.compute_cost(self._prices)
        return reply, usage
