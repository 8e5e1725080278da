"""The tokens that a benchmark or an experiment may spend, and has spent."""

from dataclasses import dataclass

from ..core.errors import Unavailable
from ..core.turn import Source

# A turn may use this many times the tokens of its first prompt. The longest test needs four calls.
_MAX_PROMPTS_PER_TURN = 14
_MIN_TURN_LIMIT = 130_000


class LimitReached(Unavailable):
    def __init__(self, limit: int) -> None:
        super().__init__("max_tokens", limit=f"{limit:,}")


@dataclass
class TokenBudget:
    limit: int
    spent: int = 0
    spent_source: Source = "measured"

    @property
    def remaining(self) -> float:
        return self.limit - self.spent

    def allows(self, tokens: float) -> bool:
        return tokens <= self.remaining


def compute_turn_limit(first_prompt_tokens: float) -> int:
    return round(max(_MIN_TURN_LIMIT, _MAX_PROMPTS_PER_TURN * first_prompt_tokens))
