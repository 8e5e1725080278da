"""The tokens that a benchmark or an experiment may spend, and has spent."""

from dataclasses import dataclass

from ..core.errors import Unavailable
from ..core.turn import Source

# The longest test takes four calls. A turn may take as many tokens as this many calls with its first prompt.
_TURN_PROMPTS = 14
_LEAST_TURN_TOKENS = 130_000


class LimitReached(Unavailable):
    def __init__(self, limit: int) -> None:
        super().__init__("max_tokens", limit=f"{limit:,}")


@dataclass
class TokenBudget:
    limit: int
    spent: int = 0
    spent_source: Source = "measured"
    # Kept back for something later.
    reserved: float = 0

    @property
    def left(self) -> float:
        return self.limit - self.spent - self.reserved

    def allows(self, tokens: float) -> bool:
        return tokens <= self.left


def turn_limit(first_prompt_tokens: float) -> int:
    return round(max(_LEAST_TURN_TOKENS, _TURN_PROMPTS * first_prompt_tokens))
