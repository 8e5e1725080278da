"""List stored results in order of time, with what changed in the set-up before each."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ...core.errors import BadInput
from ..scoring.formula import Score, compute_score
from ..scoring.setup_differences import Difference, find_setup_differences
from . import store
from .schema import Result


@dataclass(frozen=True)
class TrendPoint:
    path: Path
    at: datetime
    result: Result
    score: Score | None
    differences: list[Difference]


@dataclass(frozen=True)
class Trend:
    points: list[TrendPoint]
    skipped: list[tuple[Path, BadInput]]
    simulated_runs_omitted: int


def _find_start_time(path: Path, result: Result) -> datetime:
    """Return when a run started, in local time. A hand-written file gives this only in its name."""
    try:
        return (result.started_at or datetime.strptime(path.stem[:21], "bench_%Y%m%d_%H%M%S")).astimezone()
    except (ValueError, OverflowError):
        return datetime.fromtimestamp(path.stat().st_mtime).astimezone()


def load_trend(model: str | None, days: int | None) -> Trend:
    """Load the trend. Runs on the simulated model are included only if there are no others."""
    runs, skipped, now = [], [], datetime.now().astimezone()
    for path, result in store.load_newest_first(outline=True):
        if isinstance(result, BadInput):
            skipped.append((path, result))
        elif model in (None, result.model.name):
            runs.append((_find_start_time(path, result), path, result))
    runs = [run for run in runs if days is None or (now - run[0]).days < days]
    shown = [run for run in runs if not run[2].model.simulated] or runs
    points: list[TrendPoint] = []
    for at, path, result in sorted(shown, key=lambda run: run[:2]):
        points.append(
            TrendPoint(
                path,
                at,
                result,
                compute_score(result),
                find_setup_differences(points[-1].result, result) if points else [],
            )
        )
    return Trend(points, skipped[::-1], len(runs) - len(shown))
