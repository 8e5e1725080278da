"""Compute `bench-report.json` from a run's rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from statistics import fmean, median, stdev

from .. import VERSION
from ..core.turn import PHASES
from ..speed.results.schema import is_simulated
from . import accuracy_statistics, attempt_totals, registry
from .report_format import Comparison, Difference, Group, SuiteReport, TaskScore
from .run_folder import RunFolder
from .run_format import SCHEMA_VERSION, PlannedTask, Row

# Checks are passed in full or not at all. A judge is told to give acceptable work 0.6 to 0.7, and seldom gives 1.
PASS_MARKS = {"automated": 1.0, "hybrid": 0.7, "llm_judge": 0.7}
_MOST_K = 10


def _group_scores(rows: Iterable[Row]) -> dict[str, list[float]]:
    scores = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.sample):
        if row.score is not None:
            scores[row.task_id].append(row.score)
    return dict(scores)


def compute_task_means(rows: Iterable[Row]) -> dict[str, float]:
    return {task: fmean(scores) for task, scores in _group_scores(rows).items()}


def as_points(share: float | None) -> float | None:
    return None if share is None else round(share * 100, 2) + 0.0


def interval_as_points(interval: tuple[float, float] | None) -> tuple[float, float] | None:
    return (as_points(interval[0]) or 0.0, as_points(interval[1]) or 0.0) if interval else None


def span(mean: accuracy_statistics.Mean | None, lowest: float = 0) -> tuple[float, float] | None:
    return interval_as_points(mean.interval(lowest) if mean else None)


def compute_changes(
    tasks: Iterable[PlannedTask],
    means: Mapping[str, float],
    earlier: Iterable[PlannedTask],
    earlier_means: Mapping[str, float],
) -> dict[str, float]:
    """Pair the tasks that both runs graded, and that are the same in both. One without a digest pairs by its id."""
    digests = {task.id: task.digest for task in earlier if task.id in earlier_means}
    return {
        task.id: means[task.id] - earlier_means[task.id]
        for task in tasks
        if task.id in means and task.id in digests and (task.digest is None or digests[task.id] in (None, task.digest))
    }


class Summary:
    """Its models are built without validation: a sum of stored figures may pass the bounds that each one keeps."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.run = folder, folder.run()
        self.suite = registry.load(self.run.suite)
        planned = {task.id for task in self.run.tasks}
        self.rows = sorted((row for row in folder.rows().values() if row.task_id in planned), key=lambda r: r.sample)
        self.scores = _group_scores(self.rows)
        self.means = compute_task_means(self.rows)
        self.verdicts = [
            row.judge for row in self.rows if row.judge and row.judge.model and row.judge.score is not None
        ]
        self.judge = ", ".join(sorted({verdict.model or "" for verdict in self.verdicts})) or None
        self.planned = len(planned) * self.run.samples

    def _compute_mean(self, values: Mapping[str, float]) -> accuracy_statistics.Mean | None:
        return self.suite.weights.compute_mean(self.run.tasks, values)

    def _compute_score(self, values: Mapping[str, float]) -> float | None:
        return as_points(self.suite.weights.compute_value(self.run.tasks, values))

    def _compute_strict_score(self) -> float | None:
        """Compute the total where checks alone give all or nothing."""
        rows = (
            r.model_copy(update={"score": r.automated.strict}) if r.automated and not r.judge else r for r in self.rows
        )
        means = compute_task_means(rows).values()
        return as_points(fmean(means)) if means else None

    def score_groups(self, by: Callable[[PlannedTask], Iterable[str | None]]) -> dict[str, Group]:
        groups = defaultdict(set)
        for task in self.run.tasks:
            for name in filter(None, by(task)):
                groups[name].add(task.id)
        found = {}
        for name, tasks in groups.items():
            means = {task: mean for task, mean in self.means.items() if task in tasks}
            rows = [row for row in self.rows if row.task_id in tasks]
            found[name] = Group.model_construct(
                score=self._compute_score(means),
                interval=span(self._compute_mean(means)),
                tasks=len(tasks),
                graded_tasks=len(means),
                duration_s=round(sum(row.duration_s for row in rows), 3),
                cost_usd=attempt_totals.total(row.usage for row in rows).cost_usd,
            )
        return found

    def _score_tasks(self) -> dict[str, TaskScore]:
        retries: Counter[str] = Counter()
        for row in self.rows:
            retries[row.task_id] += row.retries
        return {
            task.id: TaskScore.model_construct(
                category=task.category,
                score=as_points(self.means.get(task.id)),
                deviation=as_points(stdev(scores)) if len(scores := self.scores.get(task.id, [])) > 1 else None,
                graded=len(scores),
                retries=retries[task.id],
            )
            for task in self.run.tasks
        }

    def _add_up_phases(self) -> dict[str, float] | None:
        known = [row.time_ms for row in self.rows if row.time_ms is not None]
        whole = len(known) == len(self.rows)
        return {phase: round(sum(split.get(phase, 0) for split in known)) for phase in PHASES} if whole else None

    def _compute_pass_k(self) -> dict[str, float | None]:
        tries = [[s >= PASS_MARKS[t.grading] - 1e-9 for s in self.scores.get(t.id, [])] for t in self.run.tasks]
        ks = dict.fromkeys([*range(1, min(self.run.samples, _MOST_K) + 1), self.run.samples])
        return {str(k): as_points(accuracy_statistics.compute_pass_k(tries, k)) for k in ks}

    def build_report(self, other: "Summary | None" = None) -> SuiteReport:
        run, rows = self.run, self.rows
        ran, graded = [row for row in rows if row.status != "skipped"], sum(row.score is not None for row in rows)
        usage, departures = attempt_totals.total(row.usage for row in rows), self.suite.find_departures(self)
        counted = sum(row.usage.requests > 0 for row in rows)
        report = SuiteReport.model_construct(
            model=run.setup.model,
            schema_version=SCHEMA_VERSION,
            clawprof=VERSION,
            suite=run.suite,
            run_name=self.folder.path.name,
            started=run.started,
            score=self._compute_score(self.means),
            interval=span(self._compute_mean(self.means)),
            simulated=is_simulated(run.setup.model),
            strict_score=self._compute_strict_score() if self.suite.has_strict_score else None,
            stopped=run.stopped,
            planned=self.planned,
            graded=graded,
            ungraded=len(rows) - graded,
            statuses=dict(sorted(Counter(row.status for row in rows).items())),
            samples=run.samples,
            pass_k=self._compute_pass_k() if run.samples > 1 else None,
            categories=self.score_groups(lambda task: [task.category]),
            difficulties=self.score_groups(lambda task: [task.difficulty]),
            usage=usage,
            tokens_per_attempt=round(usage.tokens / counted) if usage.output_tokens is not None else None,
            judge_usage=attempt_totals.total(row.judge.usage for row in rows if row.judge),
            duration_s=round(sum(row.duration_s for row in ran), 3),
            median_duration_s=round(median(row.duration_s for row in ran), 3) if ran else None,
            time_ms=self._add_up_phases(),
            judge=self.judge,
            task_commit=run.origin.commit,
            task_version=run.origin.version,
            comparable=not departures,
            departures=departures,
            known_faults=self.suite.find_known_faults(task.id for task in run.tasks),
            comparison=self._compare(other) if other else None,
            tasks=self._score_tasks(),
        )
        # A setting that a later version stored is passed on, unless the report has a key of that name.
        own = report.model_fields_set
        return report.model_copy(update={key: value for key, value in run.setup if key not in own})

    def _compute_mean_tokens(self, tasks: Container[str]) -> int | None:
        usages = [row.usage for row in self.rows if row.task_id in tasks and row.score is not None]
        is_known = usages and all(usage.output_tokens is not None for usage in usages)
        return round(fmean(usage.tokens for usage in usages)) if is_known else None

    def _compare(self, before: "Summary") -> Comparison:
        paired = compute_changes(self.run.tasks, self.means, before.run.tasks, before.means)
        shift = self._compute_mean(paired)
        was, now = (side.run.setup.model_dump() | {"judge": side.judge} for side in (before, self))
        tokens = tuple(side._compute_mean_tokens(paired) for side in (before, self))
        return Comparison.model_construct(
            run_name=before.folder.path.name,
            paired=len(paired),
            unpaired=len({*self.means, *before.means}) - len(paired),
            before=self._compute_score({task: before.means[task] for task in paired}),
            after=self._compute_score({task: self.means[task] for task in paired}),
            score_delta=as_points(shift.value) if shift else None,
            interval=span(shift, lowest=-1),
            significant=accuracy_statistics.is_significant(list(paired.values()), shift),
            differences={
                key: Difference(before=was.get(key), after=now[key]) for key in now if was.get(key) != now[key]
            },
            agent_changes=tuple(self.run.list_changed_parts(before.run)),
            tokens_per_attempt=tokens if all(tokens) else None,
            tasks={task: as_points(change) or 0.0 for task, change in sorted(paired.items(), key=lambda pair: pair[1])},
        )
