"""Statistics of accuracy. Repeats of a task are correlated, so the task is the unit, and never the attempt."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, variance

from ..core.statistics import MIN_ROUNDS, compute_t_critical
from .run_format import PlannedTask

# Each stratum is a weight and a group of values.
Strata = Sequence[tuple[float, Sequence[float]]]


@dataclass(frozen=True)
class Mean:
    value: float
    # This is half the 95% interval. It is None with too few tasks, and where all agree, which would claim a certainty.
    margin: float | None

    def interval(self, lowest: float = 0) -> tuple[float, float] | None:
        return (
            None if self.margin is None else (max(self.value - self.margin, lowest), min(self.value + self.margin, 1))
        )


def compute_value(strata: Strata) -> float:
    return math.fsum(weight * fmean(values) for weight, values in strata) / math.fsum(weight for weight, _ in strata)


def compute_mean(strata: Strata) -> Mean | None:
    """Compute the weighted mean of the strata's means, with Welch and Satterthwaite's degrees of freedom."""
    if not strata:
        return None
    total, sizes = sum(weight for weight, _ in strata), [len(values) for _, values in strata]
    value = compute_value(strata)
    if sum(sizes) < MIN_ROUNDS or min(sizes) < 2:
        return Mean(value, None)
    shares = [(weight / total) ** 2 * variance(values) / len(values) for weight, values in strata]
    if sum(shares) < 1e-24:
        return Mean(value, None)
    freedom = sum(shares) ** 2 / sum(share**2 / (size - 1) for share, size in zip(shares, sizes, strict=True))
    return Mean(value, compute_t_critical(round(freedom, 2)) * math.sqrt(sum(shares)))


@dataclass(frozen=True)
class Weights:
    """This says how much each kind of task counts. By default all tasks count the same."""

    kinds: Mapping[str | None, float] = field(default_factory=dict)
    split_by_difficulty: Collection[str] = ()  # Each difficulty has an equal share of these kinds' weight.

    def _stratify(self, tasks: Iterable[PlannedTask], values: Mapping[str, float]) -> Strata:
        """A kind or a difficulty that has no value is left out, and the others share its weight."""
        strata = defaultdict(list)
        for task in (task for task in tasks if task.id in values):
            strata[task.kind, task.difficulty if task.kind in self.split_by_difficulty else None].append(
                values[task.id]
            )
        levels = Counter(kind for kind, _ in strata)
        return [(self.kinds.get(kind, 1) / levels[kind], part) for (kind, _), part in strata.items()]

    def compute_mean(self, tasks: Iterable[PlannedTask], values: Mapping[str, float]) -> Mean | None:
        return compute_mean(self._stratify(tasks, values))

    def compute_value(self, tasks: Iterable[PlannedTask], values: Mapping[str, float]) -> float | None:
        """Compute the mean without its interval, which takes far longer."""
        return compute_value(strata) if (strata := self._stratify(tasks, values)) else None


def is_significant(differences: Sequence[float], shift: Mean | None) -> bool | None:
    """Apply a paired t-test to their mean, `shift`, or the sign test where all moved alike. Too few tasks give None."""
    if shift is None or len(differences) < MIN_ROUNDS:
        return None
    if shift.margin is None:
        alike = max(differences) - min(differences) < 1e-9
        return abs(shift.value) > 1e-12 and 2 * 0.5 ** len(differences) < 0.05 if alike else None
    return abs(shift.value) > shift.margin


def compute_pass_k(tasks: Sequence[Sequence[bool]], k: int) -> float | None:
    """Compute the chance that `k` tries of a task all pass, over the tasks that have as many."""
    chances = [math.comb(sum(tries), k) / math.comb(len(tries), k) for tries in tasks if len(tries) >= k]
    return fmean(chances) if chances else None
