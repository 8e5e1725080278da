"""From a run's rows to `bench-report.json`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean, median, stdev

from .. import VERSION
from ..core.json_access import Json
from ..core.turn import PHASES
from ..speed.results.schema import is_simulated
from . import accuracy_statistics, attempt_totals, weights
from .cua import breakdown
from .pinchbench import known_faults
from .run_folder import RunFolder
from .run_format import SCHEMA_VERSION, PlannedTask, Row

# Checks are passed in full or not at all. A judge is told to give acceptable work 0.6 to 0.7, and seldom gives 1.
PASS_MARKS = {"automated": 1.0, "hybrid": 0.7, "llm_judge": 0.7}
_MOST_K = 10


def _task_scores(rows: Iterable[Row]) -> dict[str, list[float]]:
    scores = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.sample):
        if row.score is not None:
            scores[row.task_id].append(row.score)
    return dict(scores)


def task_means(rows: Iterable[Row]) -> dict[str, float]:
    return {task: fmean(scores) for task, scores in _task_scores(rows).items()}


def as_points(share: float | None) -> float | None:
    return None if share is None else round(share * 100, 2) + 0.0


def span(mean: accuracy_statistics.Mean | None, lowest: float = 0) -> list[float] | None:
    interval = mean.interval(lowest) if mean else None
    return [as_points(end) or 0.0 for end in interval] if interval else None


def changes(
    tasks: Iterable[PlannedTask],
    means: Mapping[str, float],
    earlier: Iterable[PlannedTask],
    earlier_means: Mapping[str, float],
) -> dict[str, float]:
    """Of the tasks that both graded, and that are the same in both. One without a digest pairs by its id."""
    digests = {task.id: task.digest for task in earlier if task.id in earlier_means}
    return {
        task.id: means[task.id] - earlier_means[task.id]
        for task in tasks
        if task.id in means and task.id in digests and (task.digest is None or digests[task.id] in (None, task.digest))
    }


class Summary:
    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.run = folder, folder.run()
        planned = {task.id for task in self.run.tasks}
        self.rows = sorted((row for row in folder.rows().values() if row.task_id in planned), key=lambda r: r.sample)
        self.scores = _task_scores(self.rows)
        self.means = task_means(self.rows)
        self.verdicts = [
            row.judge for row in self.rows if row.judge and row.judge.model and row.judge.score is not None
        ]
        self.judge = ", ".join(sorted({verdict.model or "" for verdict in self.verdicts})) or None
        self.planned = len(planned) * self.run.samples

    def _scored(self, values: Mapping[str, float]) -> Json:
        mean = weights.mean(self.run.tasks, values)
        return {"score": as_points(mean.value) if mean else None, "interval": span(mean)}

    def _departures(self) -> list[str]:
        """Why the score cannot be set beside official ones."""
        run = self.run
        if run.suite == "cua" and not run.origin.official:
            return ["own_scorer"]
        if run.suite != "pinchbench":
            return ["own_tasks"]
        reasons = {
            "tasks_changed": not run.origin.official,
            "subset": len(run.tasks) < run.origin.tasks,
            "incomplete": sum(row.score is not None for row in self.rows) < self.planned,
            "judge": not all(verdict.official for verdict in self.verdicts),
            "timeouts": run.setup.timeout_multiplier != 1,
            "skills": bool(run.setup.skills),
        }
        return [reason for reason, holds in reasons.items() if holds]

    def _strict(self) -> float | None:
        """The total, where checks alone give all or nothing."""
        if self.run.suite in ("pinchbench", "cua"):
            return None
        rows = (
            r.model_copy(update={"score": r.automated.strict}) if r.automated and not r.judge else r for r in self.rows
        )
        means = task_means(rows).values()
        return as_points(fmean(means)) if means else None

    def _groups(self, by: Callable[[PlannedTask], Iterable[str | None]]) -> Json:
        groups = defaultdict(set)
        for task in self.run.tasks:
            for name in filter(None, by(task)):
                groups[name].add(task.id)
        found = {}
        for name, tasks in groups.items():
            means = {task: mean for task, mean in self.means.items() if task in tasks}
            rows = [row for row in self.rows if row.task_id in tasks]
            found[name] = self._scored(means) | {
                "tasks": len(tasks),
                "graded_tasks": len(means),
                "duration_s": round(sum(row.duration_s for row in rows), 3),
                "cost_usd": attempt_totals.total(row.usage for row in rows).cost_usd,
            }
        return found

    def _computer_use(self) -> Json:
        return {
            "kinds": self._groups(lambda task: [task.kind]),
            "tags": self._groups(lambda task: task.tags),
            "parts": {name: as_points(share) for name, share in breakdown.parts(self.run, self.rows).items()},
            **breakdown.replies(self.run, self.rows),
        }

    def _tasks(self) -> Json:
        retries: Counter[str] = Counter()
        for row in self.rows:
            retries[row.task_id] += row.retries
        return {
            task.id: {
                "category": task.category,
                "score": as_points(self.means.get(task.id)),
                "deviation": as_points(stdev(scores)) if len(scores := self.scores.get(task.id, [])) > 1 else None,
                "graded": len(scores),
                "retries": retries[task.id],
            }
            for task in self.run.tasks
        }

    def _time_ms(self) -> Json | None:
        known = [row.time_ms for row in self.rows if row.time_ms is not None]
        whole = len(known) == len(self.rows)
        return {phase: round(sum(split.get(phase, 0) for split in known)) for phase in PHASES} if whole else None

    def _pass_k(self) -> Json | None:
        tries = [[s >= PASS_MARKS[t.grading] - 1e-9 for s in self.scores.get(t.id, [])] for t in self.run.tasks]
        ks = dict.fromkeys([*range(1, min(self.run.samples, _MOST_K) + 1), self.run.samples])
        return {str(k): as_points(accuracy_statistics.pass_k(tries, k)) for k in ks} if self.run.samples > 1 else None

    def content(self, other: "Summary | None" = None) -> Json:
        run, rows = self.run, self.rows
        ran, graded = [row for row in rows if row.status != "skipped"], sum(row.score is not None for row in rows)
        usage, departures = attempt_totals.total(row.usage for row in rows), self._departures()
        counted = sum(row.usage.requests > 0 for row in rows)
        return {
            "schema_version": SCHEMA_VERSION,
            "clawprof": VERSION,
            "suite": run.suite,
            "run_name": self.folder.path.name,
            "started": run.started,
            "model": run.setup.model,
            **self._scored(self.means),
            "simulated": is_simulated(run.setup.model),
            "strict_score": self._strict(),
            "stopped": run.stopped,
            "planned": self.planned,
            "graded": graded,
            "ungraded": len(rows) - graded,
            "statuses": dict(sorted(Counter(row.status for row in rows).items())),
            "samples": run.samples,
            "pass_k": self._pass_k(),
            "categories": self._groups(lambda task: [task.category]),
            "difficulties": self._groups(lambda task: [task.difficulty]),
            **(self._computer_use() if run.suite == "cua" else {}),
            "usage": usage.model_dump(),
            "tokens_per_attempt": round(usage.tokens / counted) if usage.output_tokens is not None else None,
            "judge_usage": attempt_totals.total(row.judge.usage for row in rows if row.judge).model_dump(),
            "duration_s": round(sum(row.duration_s for row in ran), 3),
            "median_duration_s": round(median(row.duration_s for row in ran), 3) if ran else None,
            "time_ms": self._time_ms(),
            **run.setup.model_dump(exclude={"model"}),
            "judge": self.judge,
            "task_commit": run.origin.commit,
            "task_version": run.origin.version,
            "comparable": not departures,
            "departures": departures,
            "known_faults": known_faults.among(task.id for task in run.tasks if run.suite == "pinchbench"),
            "comparison": other and self._against(other),
            "tasks": self._tasks(),
        }

    def _against(self, before: "Summary") -> Json:
        paired = changes(self.run.tasks, self.means, before.run.tasks, before.means)
        shift = weights.mean(self.run.tasks, paired)
        was, now = (side.run.setup.model_dump() | {"judge": side.judge} for side in (before, self))
        return {
            "run_name": before.folder.path.name,
            "paired": len(paired),
            "unpaired": len({*self.means, *before.means}) - len(paired),
            "before": self._scored({task: before.means[task] for task in paired})["score"],
            "after": self._scored({task: self.means[task] for task in paired})["score"],
            "score_delta": as_points(shift.value) if shift else None,
            "interval": span(shift, lowest=-1),
            "significant": accuracy_statistics.differs(list(paired.values()), shift),
            "differences": {
                key: {"before": was.get(key), "after": now[key]} for key in now if was.get(key) != now[key]
            },
            "tasks": {task: as_points(change) for task, change in sorted(paired.items(), key=lambda pair: pair[1])},
        }
