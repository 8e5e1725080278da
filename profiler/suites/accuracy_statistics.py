"""Statistics of accuracy. Repeats of a task are correlated, so the task is the unit, and never the attempt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, variance

from ..core.statistics import MIN_ROUNDS, t_point

# Groups of values, each with its weight.
Strata = Sequence[tuple[float, Sequence[float]]]


@dataclass(frozen=True)
class Mean:
    value: float
    # Half the 95% interval. None with too few tasks, and where all agree, which would claim a certainty.
    margin: float | None

    def interval(self, lowest: float = 0) -> tuple[float, float] | None:
        return (
            None if self.margin is None else (max(self.value - self.margin, lowest), min(self.value + self.margin, 1))
        )


def weighted_value(strata: Strata) -> float:
    return math.fsum(weight * fmean(values) for weight, values in strata) / math.fsum(weight for weight, _ in strata)


def weighted(strata: Strata) -> Mean | None:
    """The weighted mean of the strata's means, with Welch and Satterthwaite's degrees of freedom."""
    if not strata:
        return None
    total, sizes = sum(weight for weight, _ in strata), [len(values) for _, values in strata]
    value = weighted_value(strata)
    if sum(sizes) < MIN_ROUNDS or min(sizes) < 2:
        return Mean(value, None)
    shares = [(weight / total) ** 2 * variance(values) / len(values) for weight, values in strata]
    if sum(shares) < 1e-24:
        return Mean(value, None)
    freedom = sum(shares) ** 2 / sum(share**2 / (size - 1) for share, size in zip(shares, sizes, strict=True))
    return Mean(value, t_point(round(freedom, 2)) * math.sqrt(sum(shares)))


def differs(differences: Sequence[float], shift: Mean | None) -> bool | None:
    """A paired t-test of their mean, `shift`; the sign test where all moved alike. None with too few tasks."""
    if shift is None or len(differences) < MIN_ROUNDS:
        return None
    if shift.margin is None:
        alike = max(differences) - min(differences) < 1e-9
        return abs(shift.value) > 1e-12 and 2 * 0.5 ** len(differences) < 0.05 if alike else None
    return abs(shift.value) > shift.margin


def pass_k(tasks: Sequence[Sequence[bool]], k: int) -> float | None:
    """The chance that `k` tries of a task all pass, over the tasks that have as many."""
    chances = [math.comb(sum(tries), k) / math.comb(len(tries), k) for tries in tasks if len(tries) >= k]
    return fmean(chances) if chances else None
