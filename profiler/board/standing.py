"""A run's row on the board."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from ..suites.accuracy_statistics import Mean
from ..suites.run_format import PlannedTask
from ..suites.summary import as_points, interval_as_points, span
from .attempt_costs import AttemptCost
from .entry import BoardEntry
from .speed_results import SpeedResult

# Scores by dimension, and in each by name. Named as in `bench-report.json`.
Dimensions = dict[str, dict[str, float | None]]
_GROUPS: dict[str, Callable[[PlannedTask], str | None]] = {
    "categories": lambda task: task.category,
    "kinds": lambda task: task.kind,
    "difficulties": lambda task: task.difficulty,
}


@dataclass(frozen=True)
class PairedTest:
    """A paired test against a run further up."""

    label: str
    paired: int
    shift: Mean | None
    significant: bool | None


@dataclass
class Standing:
    entry: BoardEntry
    label: str
    mean: Mean | None
    dimensions: Dimensions
    cost: AttemptCost | None
    speed: SpeedResult | None
    tags: list[str]
    marks: list[str]
    rank: int | None = None
    versus: PairedTest | None = None
    # Counts of its graded tasks, against those of most runs: missing, extra and changed.
    task_differences: dict[str, int] = field(default_factory=dict)
    fronts: list[str] = field(default_factory=list)

    @property
    def score(self) -> float | None:
        return as_points(self.mean.value) if self.mean else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return (interval_as_points(self.entry.own_interval) or span(self.mean)) if self.mean else None

    def get_axis_value(self, axis: str) -> float | None:
        """Return the time or the price of an attempt."""
        if axis == "time":
            return self.entry.spending.seconds_each
        return self.cost.per_attempt if self.cost else None


def score_dimensions(entry: BoardEntry) -> Dimensions:
    scores: Dimensions = {}
    for dimension, name_of in _GROUPS.items():
        groups = defaultdict(list)
        for task in entry.tasks:
            if name := name_of(task):
                groups[name].append(task)
        scores[dimension] = {
            name: as_points(entry.weights.compute_value(tasks, entry.means)) for name, tasks in groups.items()
        }
    return scores | {"parts": {name: as_points(share) for name, share in entry.parts.items()}}
