"""What a suite run says before and while it works."""

import time
from collections.abc import Sequence
from urllib.parse import urlsplit

from ...core.addresses import is_loopback
from ...core.errors import ClawprofError
from ...render import units
from ...render.cost import describe_cost, describe_token_limit
from ...render.progress import Progress
from ...render.text import Translator, plain
from ...render.units import points
from .. import attempt_totals, execution, registry, summary
from ..estimate import Estimate
from ..run_format import Row
from ..run_plan import RunPlan
from .suite_view import describe_problem


def describe_plans(plans: Sequence[RunPlan], say: Translator) -> list[str]:
    """Say what each run may cost, what will be missing from its result, and what holds for all the runs."""
    lines = []
    for plan in plans:
        if not (pending := plan.find_pending()):
            lines.append(say("suite.nothing_left", path=plan.folder.path))
            continue
        lines += [
            plan.describe(say),
            *_describe_estimate(plan.estimate_pending(pending), say),
            *plan.list_warnings(say),
        ]
        if skipped := list(dict.fromkeys(task.id for task, _ in pending if task.skip_reason)):
            lines.append(say("suite.cost.skipped", tasks=", ".join(skipped)))
        if plan.consent_key:
            lines.append(say(plan.consent_key, model=plan.run.setup.model))
    return lines + _describe_limits(plans, say)


def _describe_estimate(estimate: Estimate, say: Translator) -> list[str]:
    if not estimate.count:
        return []
    sentences = [
        say(estimate.text_key, count=estimate.count, calls=estimate.calls_a_turn),
        describe_cost(estimate.cost, say),
        "" if estimate.longest_s is None else say("suite.cost.time", time=units.roughly(estimate.longest_s)),
    ]
    lines = [say.sentences(sentences)]
    if (judge := estimate.judge) and judge.usable:
        lines.append(say("suite.cost.judge", model=judge.model, count=judge.verdicts, tokens=units.whole(judge.tokens)))
    elif judge:
        lines.append(say("suite.cost.no_judge", count=judge.verdicts))
    return lines


def _describe_limits(plans: Sequence[RunPlan], say: Translator) -> list[str]:
    options = plans[0].options
    tokens = options.max_tokens or (None if options.max_cost else execution.estimate_default_limit(plans))
    lines = [say("suite.limit.max_cost", usd=units.dollars(options.max_cost))] if options.max_cost else []
    lines += [say("suite.limit.unpriced")] if options.max_cost and not all(plan.prices for plan in plans) else []
    lines += [describe_token_limit(tokens, say)] if tokens else []
    if options.scheduler:
        place = urlsplit(options.scheduler)
        exposed = place.scheme != "tls" and not is_loopback(place.hostname or "")
        warning = say("cluster.no_tls") if exposed else ""
        lines.append(say.sentences([say("cluster.on", address=options.scheduler), warning]))
    return lines


class Tracker:
    """Reports each finished attempt of one run, and the score so far, the cost and the time left."""

    def __init__(self, plans: Sequence[RunPlan], plan: RunPlan, left: int, progress: Progress, say: Translator) -> None:
        self._tasks, self._rows, self._progress, self._say = plan.run.tasks, plan.folder.rows(), progress, say
        self._total, self._left, self._ran = left, left, 0
        self._weights = registry.load(plan.run.suite).weights
        self._started_at: float | None = None
        self._each_s = 0.0
        number = plans.index(plan) + 1
        self._later_runs = len(plans) - number
        self._prefix = f"{plain(plan.run.setup.model, 80)} ({number}/{len(plans)}) · " if len(plans) > 1 else ""
        progress.update(self._prefix + say("suite.starting"))

    def on_start(self) -> None:
        self._started_at = self._started_at or time.monotonic()

    def warn(self, problem: ClawprofError) -> None:
        self._progress.note(f"! {self._say.problem(problem)}", "fair")

    def on_finish(self, row: Row) -> None:
        say, self._rows[row.slot] = self._say, row
        self._left -= 1
        if self._started_at and row.status != "skipped":
            self._ran += 1
            self._each_s = (time.monotonic() - self._started_at) / self._ran
        parts = [row.task_id + (f" #{row.sample}" if row.sample > 1 else "")]
        parts += [points(row.score * 100)] if row.score is not None else []
        parts += [say("suite.no_score_yet")] if row.score is None and row.status == "ok" else []
        parts += [say(f"suite.status.{row.status}")] if row.status != "ok" else []
        parts += [units.duration(row.duration_s * 1000)] if row.duration_s else []
        left_s = self._each_s * (self._left + self._total * self._later_runs)
        self._progress.update(self._prefix + self._describe_progress(), left_s=left_s)
        self._progress.advance(self._total, " · ".join(filter(None, [*parts, describe_problem(row, say)])))

    def _describe_progress(self) -> str:
        say, rows = self._say, self._rows.values()
        score = self._weights.compute_value(self._tasks, summary.compute_task_means(rows))
        usage = attempt_totals.total(row.usage for row in rows)
        parts = [f"{self._total - self._left}/{self._total}"]
        parts += [say("suite.so_far", score=points(score * 100))] if score is not None else []
        tokens = [say("suite.attempt.tokens", tokens=units.whole(usage.tokens))] if usage.tokens else []
        parts += [units.dollars(usage.cost_usd)] if usage.cost_usd else tokens
        if left_s := self._each_s * self._left:
            parts.append(say("suite.time_left", time=units.roughly(left_s)))
        return " · ".join(parts)
