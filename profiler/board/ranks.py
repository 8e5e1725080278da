"""Rank runs by a paired test, and find those on the Pareto front."""

import math
from collections.abc import Sequence

from ..suites import accuracy_statistics, summary
from .standing import PairedTest, Standing

AXES = ("time", "price")
VALUE_SHARE = 0.9


def _run_paired_test(lower: Standing, upper: Standing) -> PairedTest:
    ours, theirs = lower.entry, upper.entry
    changes = summary.compute_changes(ours.tasks, ours.means, theirs.tasks, theirs.means)
    shift = ours.weights.compute_mean(ours.tasks, changes)
    return PairedTest(
        upper.label, len(changes), shift, accuracy_statistics.is_significant(list(changes.values()), shift)
    )


def assign(scored: Sequence[Standing]) -> None:
    """Rank runs that are sorted best first.

    Each is tested once, against the current rank's first run with the most graded tasks.
    """
    first = None
    for place, standing in enumerate(scored, 1):
        if first:
            standing.versus = versus = _run_paired_test(standing, first)
            # With other tasks, the lower total can be the better one on those that both have.
            ahead = bool(versus.significant and versus.shift and versus.shift.value > 0)
            if ahead or not versus.significant:
                if ahead:
                    standing.marks.append("ahead")
                elif versus.significant is None:
                    standing.marks.append("untested")
                standing.rank = first.rank
                first = max(first, standing, key=lambda each: len(each.entry.means))
                continue
        first, standing.rank = standing, place


def find_best_value(scored: Sequence[Standing]) -> Standing | None:
    """Return the cheapest run with most of the best score. Points for a dollar would favour a useless model."""
    priced = [(price, each) for each in scored if (price := each.get_axis_value("price")) is not None]
    least = VALUE_SHARE * max((each.score or 0 for each in scored), default=0)
    good = [(price, each) for price, each in priced if (each.score or 0) >= least > 0]
    return min(good, key=lambda pair: pair[0])[1] if good and len(priced) > 1 else None


def mark_fronts(scored: Sequence[Standing]) -> None:
    """Mark each run for which no other is as good in both score and the axis, and better in one."""
    for axis in AXES:
        known = [(value, each.score or 0, each) for each in scored if (value := each.get_axis_value(axis)) is not None]
        best = (-math.inf, -math.inf)
        for value, score, standing in sorted(known, key=lambda point: (point[0], -point[1])):
            if score > best[1] or (value, score) == best:
                best = value, score
                standing.fronts.append(axis)
