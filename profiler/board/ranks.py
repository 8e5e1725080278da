"""Who is ahead of whom: by a paired test, and on the Pareto front."""

import math
from collections.abc import Sequence

from ..suites import accuracy_statistics, summary
from .standing import PairedTest, Standing

AXES = ("time", "price")


def _versus(lower: Standing, upper: Standing) -> PairedTest:
    ours, theirs = lower.entry, upper.entry
    changes = summary.compute_changes(ours.tasks, ours.means, theirs.tasks, theirs.means)
    shift = ours.weights.compute_mean(ours.tasks, changes)
    return PairedTest(
        upper.label, len(changes), shift, accuracy_statistics.is_significant(list(changes.values()), shift)
    )


def assign(scored: Sequence[Standing]) -> None:
    """They come best first. Each is tested once, against the current rank's first run with the most graded tasks."""
    first = None
    for place, standing in enumerate(scored, 1):
        if first:
            standing.versus = versus = _versus(standing, first)
            # With other tasks, the lower total can be the better one on those that both have.
            ahead = bool(versus.significant and versus.shift and versus.shift.value > 0)
            if ahead or not versus.significant:
                standing.marks += ["ahead"] if ahead else ["untested"] if versus.significant is None else []
                standing.rank = first.rank
                first = max(first, standing, key=lambda each: len(each.entry.means))
                continue
        first, standing.rank = standing, place


def mark_fronts(scored: Sequence[Standing]) -> None:
    """A run is on a front unless another is as good in both respects, and better in one."""
    for axis in AXES:
        known = [(outlay, each.score or 0, each) for each in scored if (outlay := each.outlay(axis)) is not None]
        best = (-math.inf, -math.inf)
        for outlay, score, standing in sorted(known, key=lambda point: (point[0], -point[1])):
            if score > best[1] or (outlay, score) == best:
                best = outlay, score
                standing.fronts.append(axis)
