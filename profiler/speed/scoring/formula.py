"""The score and its grade."""

from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import permutations
from statistics import fmean

from ..results.schema import Figures

GRADES = (("S+", 2000), ("S", 1000), ("A", 500), ("B", 200), ("C", 50), ("D", 0))
_ROUNDING_CONTEXT = Context(prec=60, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class Score:
    generation: float
    first_token: float
    tools: float
    context_ratio: float
    recovery_rate: float
    is_valid: bool = True

    @property
    def subtotal(self) -> float:
        return self.generation + self.first_token + self.tools

    @property
    def after_context(self) -> float:
        return self.subtotal * self.context_ratio

    @property
    def exact(self) -> float:
        return self.after_context * self.recovery_rate

    @property
    def value(self) -> float:
        # Round to 14 digits first, so that a half rounds up as it does on paper despite floating-point error.
        return float(Decimal(f"{self.exact:.14g}").quantize(Decimal("0.1"), context=_ROUNDING_CONTEXT))

    @property
    def grade(self) -> str | None:
        return next(name for name, floor in GRADES if self.value >= floor) if self.is_valid else None


def compute_score(figures: Figures) -> Score | None:
    """Compute the score, or return None if the run could not measure what the formula needs.

    An unknown latency only loses its bonus.
    """
    if figures.gen_tok_s is None or figures.context_ratio is None or figures.recovery_rate is None:
        return None
    return Score(
        generation=10 * figures.gen_tok_s,
        first_token=10_000 / figures.ttft_ms if figures.ttft_ms else 0.0,
        tools=10_000 / figures.tool_avg_ms if figures.tool_avg_ms else 0.0,
        context_ratio=figures.context_ratio,
        recovery_rate=figures.recovery_rate,
        is_valid=figures.is_valid,
    )


def split_score_change(before: Score, after: Score) -> dict[str, float]:
    """Split the change in score among the metrics, averaging over every order in which they could have changed."""
    fields = {
        "gen_tok_s": "generation",
        "ttft_ms": "first_token",
        "tool_avg_ms": "tools",
        "context_ratio": "context_ratio",
        "recovery_rate": "recovery_rate",
    }
    steps: dict[str, list[float]] = {key: [] for key in fields}
    for order in permutations(fields):
        current = before
        for key in order:
            previous, current = current, replace(current, **{fields[key]: getattr(after, fields[key])})
            steps[key].append(current.exact - previous.exact)
    return {key: fmean(points) for key, points in steps.items()}


def compute_round_scores(rounds: list[Figures]) -> list[float]:
    return [result.exact for figures in rounds if (result := compute_score(figures))]
