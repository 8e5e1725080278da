"""Decide when two set-ups that take turns have run enough rounds. docs/experiments.md gives the reasons."""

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
        """Return the confidence level, which rises with `max_rounds`: each interim test risks a false positive."""
        looks = max(self.max_rounds - statistics.MIN_ROUNDS + 1, 1)
        return min(round(1 - (1 - statistics.CONFIDENCE) / looks, 3), 0.999)

    def estimate_ratio(self, before: Sequence[float], after: Sequence[float]) -> RatioEstimate | None:
        """Estimate the ratio from the pairs of rounds, since sides that take turns drift together."""
        return statistics.estimate_paired_ratio(before, after, self.confidence, self.trim)


def judge_change(change: RatioEstimate | None, *, higher_is_better: bool = True) -> Verdict:
    if change and change.significant:
        return "better" if (change.ratio > 1) == higher_is_better else "worse"
    return "same" if change and change.within_band else "inconclusive"
