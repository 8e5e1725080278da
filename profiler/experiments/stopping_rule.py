"""When to stop adding rounds to two set-ups that take turns. docs/experiments.md gives the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..core import statistics
from ..core.statistics import RatioEstimate, Verdict


@dataclass(frozen=True)
class StoppingRule:
    max_rounds: int
    # A gateway stalls for seconds now and then. One such round would hide any change, however many others followed.
    trim: float = 0.2

    @property
    def confidence(self) -> float:
        """Each look at the rounds so far is a chance to be fooled, so the interval widens with their number."""
        looks = max(self.max_rounds - statistics.MIN_ROUNDS + 1, 1)
        return min(round(1 - (1 - statistics.CONFIDENCE) / looks, 3), 0.999)

    def test(self, before: Sequence[float], after: Sequence[float]) -> RatioEstimate | None:
        """Sides that take turns share their drift."""
        return statistics.change(before, after, drift=0, confidence=self.confidence, trim=self.trim)


def verdict(change: RatioEstimate | None, *, higher_is_better: bool = True) -> Verdict:
    if change and change.significant:
        return "better" if (change.ratio > 1) == higher_is_better else "worse"
    return "same" if change and change.within_band else "inconclusive"
