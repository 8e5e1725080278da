"""How much each task counts. In cua that depends on its kind and difficulty; elsewhere all count the same."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from . import accuracy_statistics
from .run_format import PlannedTask

KINDS: dict[str | None, float] = {"grounding": 0.2, "information": 0.2, "agent": 0.6}


def _strata(tasks: Iterable[PlannedTask], values: Mapping[str, float]) -> list[tuple[float, list[float]]]:
    """A kind or a difficulty that has no value is left out, and the others share its weight."""
    strata = defaultdict(list)
    for task in tasks:
        if task.id in values:
            strata[task.kind, task.difficulty if task.kind == "agent" else None].append(values[task.id])
    levels = Counter(kind for kind, _ in strata)
    return [(KINDS.get(kind, 1) / levels[kind], part) for (kind, _), part in strata.items()]


def mean(tasks: Iterable[PlannedTask], values: Mapping[str, float]) -> accuracy_statistics.Mean | None:
    return accuracy_statistics.weighted(_strata(tasks, values))


def value(tasks: Iterable[PlannedTask], values: Mapping[str, float]) -> float | None:
    """Without its interval, which takes far longer."""
    return accuracy_statistics.weighted_value(strata) if (strata := _strata(tasks, values)) else None
