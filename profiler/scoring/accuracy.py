"""Statistics of accuracy. Repeats of a task are correlated, so the task is the unit, and never the attempt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from .statistics import MIN_ROUNDS, t_95


@dataclass(frozen=True)
class Mean:
    value: float
    # Half the 95% interval. None with too few tasks, and where all agree, which would claim a certainty.
    margin: float | None

    def interval(self, lowest: float = 0) -> tuple[float, float] | None:
        return (
            None if self.margin is None else (max(self.value - self.margin, lowest), min(self.value + self.margin, 1))
        )


def mean(values: Sequence[float]) -> Mean | None:
    if not values:
        return None
    spread = stdev(values) if len(values) >= MIN_ROUNDS else 0
    return Mean(fmean(values), t_95(len(values) - 1) * spread / math.sqrt(len(values)) if spread > 1e-12 else None)


def differs(differences: Sequence[float]) -> bool | None:
    """A paired t-test; the sign test where every task moved by the same amount. None with too few tasks."""
    shift = mean(differences)
    if shift is None or len(differences) < MIN_ROUNDS:
        return None
    if shift.margin is None:
        return abs(shift.value) > 1e-12 and 2 * 0.5 ** len(differences) < 0.05
    return abs(shift.value) > shift.margin


def pass_k(tasks: Sequence[Sequence[bool]], k: int) -> float | None:
    """The chance that `k` tries of a task all pass, over the tasks that have as many."""
    chances = [math.comb(sum(tries), k) / math.comb(len(tries), k) for tries in tasks if len(tries) >= k]
    return fmean(chances) if chances else None
