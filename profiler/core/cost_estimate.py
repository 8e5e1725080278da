"""What a command expects to spend. A benchmark, an experiment and a suite each state this before they begin."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CostEstimate:
    """The two ends are equal where the amount of work is fixed. The price is None unless every model's is known."""

    least_tokens: float
    most_tokens: float
    usd_per_million: float | None
