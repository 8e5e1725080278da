"""What a board keeps of a suite run. The rows are dropped, so that hundreds of runs fit in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from ..core.json_access import Json
from ..speed.results.schema import is_simulated
from ..suites import attempt_totals, registry
from ..suites.accuracy_statistics import Weights
from ..suites.run_folder import RunFolder
from ..suites.run_format import AttemptUsage, PlannedTask
from ..suites.summary import Summary


@dataclass(frozen=True)
class AttemptSpending:
    """The time and tokens of the attempts in which the agent had a fair try.

    The others are left out, or a provider that fails at once would look fast and cheap.
    """

    seconds_each: float | None
    usage: AttemptUsage
    counted: int  # The attempts that `usage` is the sum of.

    @classmethod
    def from_attempts(cls, seconds: Iterable[float], usages: Sequence[AttemptUsage]) -> "AttemptSpending":
        timed = [each for each in seconds if each > 0]
        return cls(
            fmean(timed) if timed else None, attempt_totals.total(usages), sum(usage.requests > 0 for usage in usages)
        )

    @property
    def has_tokens(self) -> bool:
        return self.usage.input_tokens is not None and self.usage.output_tokens is not None


@dataclass(frozen=True)
class BoardEntry:
    path: Path
    name: str
    suite: str
    model: str
    started: str | None
    setup: Json  # A value is None if it is unknown or does not apply.
    tasks: Sequence[PlannedTask]
    means: dict[str, float]
    graded: int
    planned: int
    spending: AttemptSpending
    flags: list[str]
    page: Path | None = None
    parts: dict[str, float | None] = field(default_factory=dict)
    own_interval: tuple[float, float] | None = None

    @property
    def weights(self) -> Weights:
        return registry.load(self.suite).weights


def read_run(folder: RunFolder, task_cache: dict[object, PlannedTask]) -> BoardEntry:
    """Read a suite run. Runs share equal tasks through `task_cache`, to save memory."""
    summary = Summary(folder)
    run, imported = summary.run, summary.run.origin.imported
    fair = [row for row in summary.rows if row.gradable and row.status != "skipped"]
    graded = sum(map(len, summary.scores.values()))
    flags = {
        "simulated": is_simulated(run.setup.model),
        "partial": graded < summary.planned,
        "unconfined": not run.setup.sandbox,
        "imported": imported,
    }
    version = run.origin.version if summary.suite.compares_task_versions else None
    return BoardEntry(
        path=folder.path,
        name=folder.path.name,
        suite=run.suite,
        model=run.setup.model,
        started=run.started or None,
        setup=run.setup.model_dump(exclude={"model"}) | {"judge": summary.judge, "task_version": version},
        tasks=[task_cache.setdefault((t.id, t.digest, t.category, t.kind, t.difficulty), t) for t in run.tasks],
        means=summary.means,
        graded=graded,
        planned=summary.planned,
        spending=AttemptSpending.from_attempts(
            () if imported else (row.duration_s for row in fair), [row.usage for row in fair]
        ),
        flags=[name for name, holds in flags.items() if holds],
        page=folder.page_file if folder.page_file.is_file() else None,
        parts=summary.suite.score_parts(summary),
        own_interval=summary.suite.compute_own_interval(summary),
    )
