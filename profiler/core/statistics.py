"""Test whether a figure changed, with Welch's t-test on logarithms. docs/baselines.md gives the reasons."""

import functools
import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, median, variance
from typing import Literal

MIN_ROUNDS = 3
BAND = 0.10
MAX_ROUNDS = 100
# Rounds of one run agree better than runs on different days do. A significant change outweighs this much on each side.
DRIFT = 0.05
CONFIDENCE = 0.95

Verdict = Literal["better", "worse", "same", "inconclusive"]


@dataclass(frozen=True)
class RatioEstimate:
    """The ratio of the geometric mean after a change to that before it, with its confidence interval."""

    ratio: float
    low: float
    high: float
    deviation: float = 0  # The standard deviation of one round's logarithm.
    beyond_drift: bool = True

    @property
    def within_band(self) -> bool:
        return self.low >= 1 - BAND and self.high <= 1 + BAND

    @property
    def beyond_band(self) -> bool:
        """Whether the two runs differ by more than the band, in a direction that the interval confirms."""
        return abs(self.ratio - 1) > BAND and not self.low <= 1 <= self.high

    @property
    def significant(self) -> bool:
        return self.beyond_band and self.beyond_drift

    def estimate_rounds_needed(self) -> int | None:
        """Return the rounds that each side needs at this difference and scatter, or None if over MAX_ROUNDS."""
        shift = math.log(self.ratio) if self.ratio > 0 else -math.inf
        to_edge = min(math.log(1 + BAND) - shift, shift - math.log(1 - BAND))
        margin = to_edge if to_edge >= 0 else abs(shift)
        counts = range(MIN_ROUNDS + 1, MAX_ROUNDS + 1)
        at = bisect_left(
            counts, True, key=lambda n: compute_t_critical(2 * n - 2) * self.deviation * math.sqrt(2 / n) <= margin
        )
        return counts[at] if at < len(counts) else None


RatioTest = Callable[[Sequence[float], Sequence[float]], RatioEstimate | None]


def median_of_known(values: Iterable[float | None]) -> float | None:
    """Return the median of the values that are not None."""
    known = [value for value in values if value is not None]
    return median(known) if known else None


@functools.cache
def compute_t_critical(freedom: float, confidence: float = CONFIDENCE) -> float:
    """Return the two-sided critical value of Student's t distribution."""
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    if freedom > 100:  # The expansion around the normal is good to 1e-4 here, where the search below is slow.
        return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    from mpmath import fp

    low, high = z, 1 / (1 - confidence)
    while high - low > 1e-6:
        t = (low + high) / 2
        inside = fp.betainc(0.5, freedom / 2, 0, t * t / (freedom + t * t), regularized=True)
        low, high = (t, high) if inside < confidence else (low, t)
    return (low + high) / 2


def _take_logs(values: Sequence[float], largest: float) -> list[float]:
    # Zero has no logarithm, so a thousandth of the largest value replaces it.
    return [math.log(value if value > 0 else (largest / 1000 or 1)) for value in values]


def _trim(values: list[float], share: float) -> tuple[list[float], float]:
    """Drop `share` of the values at each end. Return the rest, and the squared standard error of their mean."""
    count, cut = len(values), int(len(values) * share)
    kept = sorted(values)[cut : count - cut]
    winsorised = [kept[0]] * cut + kept + [kept[-1]] * cut
    return kept, variance(winsorised) * (count - 1) / (len(kept) * (len(kept) - 1))


def _capped_exp(log: float) -> float:
    return math.exp(min(log, 100))


def estimate_ratio(
    before: Sequence[float],
    after: Sequence[float],
    drift: float = DRIFT,
    confidence: float = CONFIDENCE,
    trim: float = 0,
) -> RatioEstimate | None:
    """Estimate the ratio of `after` to `before`, or return None if either has too few rounds.

    With `trim` this is Yuen's test, which is Welch's test on trimmed means.
    """
    if min(len(before), len(after)) < MIN_ROUNDS:
        return None
    largest = max(*before, *after)
    sides, spreads = zip(*(_trim(_take_logs(side, largest), trim) for side in (before, after)), strict=True)
    # This is the Welch-Satterthwaite denominator. The drift is assumed, not estimated, so it adds nothing to it.
    uncertainty = sum(spread**2 / (len(side) - 1) for spread, side in zip(spreads, sides, strict=True))
    margin, with_drift = (
        compute_t_critical(total**2 / uncertainty if uncertainty else math.inf, confidence) * math.sqrt(total)
        for total in (sum(spreads), sum(spreads) + 2 * drift**2)
    )
    shift = fmean(sides[1]) - fmean(sides[0])
    deviation = math.sqrt(fmean(spread * len(side) for spread, side in zip(spreads, sides, strict=True)))
    return RatioEstimate(
        _capped_exp(shift), _capped_exp(shift - margin), _capped_exp(shift + margin), deviation, abs(shift) > with_drift
    )


@dataclass(frozen=True)
class DifferenceEstimate:
    """The typical difference within a pair, with its confidence interval."""

    value: float
    low: float
    high: float


def estimate_difference(differences: Sequence[float], confidence: float, trim: float) -> DifferenceEstimate | None:
    """Estimate the trimmed mean of the pairs' differences (Tukey and McLaughlin), or return None with too few."""
    if len(differences) < MIN_ROUNDS:
        return None
    kept, spread = _trim(list(differences), trim)
    value, margin = fmean(kept), compute_t_critical(len(kept) - 1, confidence) * math.sqrt(spread)
    return DifferenceEstimate(value, value - margin, value + margin)


def estimate_paired_ratio(
    before: Sequence[float], after: Sequence[float], confidence: float, trim: float
) -> RatioEstimate | None:
    """Estimate the ratio from rounds that were run in pairs. With unequal numbers of rounds, the pairs are lost."""
    if len(before) != len(after):
        return estimate_ratio(before, after, 0, confidence, trim)
    logs = [_take_logs(side, max((*before, *after), default=0)) for side in (before, after)]
    shifts = [new - old for old, new in zip(*logs, strict=True)]
    if (shift := estimate_difference(shifts, confidence, trim)) is None:
        return None
    ratio, low, high = map(_capped_exp, (shift.value, shift.low, shift.high))
    return RatioEstimate(ratio, low, high, math.sqrt(variance(shifts) / 2))


def compute_confidence_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Return the 95% confidence interval of the geometric mean."""
    if len(values) < MIN_ROUNDS or min(values) <= 0:
        return None
    logs = _take_logs(values, max(values))
    margin = compute_t_critical(len(logs) - 1) * math.sqrt(variance(logs) / len(logs))
    return _capped_exp(fmean(logs) - margin), _capped_exp(fmean(logs) + margin)
