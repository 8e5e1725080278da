"""The tokens of a model call, as its provider reported them."""

from dataclasses import dataclass

# Prices are dollars for a million tokens of each kind, under the names that OpenClaw's config has for the kinds.
Prices = dict[str, float]
TOKEN_KINDS = ("input", "output", "cacheRead", "cacheWrite")


@dataclass(frozen=True)
class TokenUsage:
    input: int = 0  # This leaves out the two cache counts.
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0  # This is a part of `output`, where the provider gives it.
    usd: float | None = None

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.prompt + self.output
