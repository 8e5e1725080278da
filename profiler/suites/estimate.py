"""What a run may cost, before it starts. How many steps a model will take cannot be known, so this is rough."""

from dataclasses import dataclass

from ..core.cost_estimate import CostEstimate
from ..llm.usage import Prices
from .run_format import AttemptUsage

_REPLY_TOKENS = 200
# The default limit leaves this much for a model that reasons before each reply.
_REASONING_TOKENS = 8000


@dataclass(frozen=True)
class JudgeEstimate:
    model: str
    usable: bool
    verdicts: int
    tokens: int


@dataclass(frozen=True)
class Estimate:
    # This line of the catalogue introduces the cost. It may use {count} and {calls}.
    text_key: str
    count: int  # That line says what is counted: attempts, say, or screenshots.
    tokens: int
    usd: float | None
    limit_tokens: int  # Unless the user sets a limit, the run may spend this much.
    calls_a_turn: int = 1
    longest_s: float | None = None
    judge: JudgeEstimate | None = None

    @property
    def cost(self) -> CostEstimate:
        return CostEstimate(self.tokens, self.tokens, self.usd and self.usd / self.tokens * 1e6)


def round_roughly(tokens: float) -> int:
    return int(float(f"{tokens:.2g}"))


def estimate_requests(count: int, prompt_tokens: float, prices: Prices | None, text_key: str) -> Estimate:
    """Estimate `count` direct requests with short replies. `prompt_tokens` is the sum of their prompts."""
    usage = AttemptUsage(input_tokens=round_roughly(prompt_tokens), output_tokens=round_roughly(count * _REPLY_TOKENS))
    return Estimate(
        text_key, count, usage.tokens, usage.compute_cost(prices), 2 * usage.tokens + count * _REASONING_TOKENS
    )
