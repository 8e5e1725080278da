"""What a suite run says before and while it works."""

import time
from collections.abc import Callable, Sequence
from urllib.parse import urlsplit

from ...core.addresses import is_loopback
from ...core.errors import ClawprofError
from ...openclaw.releases import Release
from ...render import units
from ...render.text import Translator
from ...render.units import points
from .. import attempt_totals, estimate, summary, weights
from ..agent.agent_plan import AgentPlan, AnyPlan
from ..cua.screen_plan import ScreenPlan
from ..run_format import Row
from ..task import Task
from .suite_view import why


def outlook(plan: AnyPlan, wanted: list[tuple[Task, int]], say: Translator) -> list[str]:
    """The cost, and whatever will be missing from the result."""
    lines = _agent_outlook(plan, wanted, say) if isinstance(plan, AgentPlan) else _screen_outlook(plan, wanted, say)
    if skipped := list(dict.fromkeys(task.id for task, _ in wanted if task.obstacle)):
        lines.append(say("suite.cost.skipped", tasks=", ".join(skipped)))
    return lines


def bounds(plans: Sequence[AnyPlan], say: Translator) -> list[str]:
    """What holds for all the runs of a command."""
    asked = plans[0].options
    tokens = asked.max_tokens or (None if asked.max_cost else estimate.default_limit(plans))
    lines = [say("suite.limit.max_cost", usd=units.dollars(asked.max_cost))] if asked.max_cost else []
    lines += [say("suite.limit.max_tokens", tokens=units.whole(tokens))] if tokens else []
    if asked.scheduler:
        place = urlsplit(asked.scheduler)
        exposed = place.scheme != "tls" and not is_loopback(place.hostname or "")
        lines.append(say.sentences([say("cluster.on", address=asked.scheduler), say("cluster.no_tls") * exposed]))
    return lines


def _price(usd: float | None, say: Translator) -> str:
    return say("suite.cost.price", usd=units.dollars(usd)) if usd else say("suite.cost.no_price")


def _screen_outlook(plan: ScreenPlan, wanted: list[tuple[Task, int]], say: Translator) -> list[str]:
    usage, setup = estimate.of_screens(plan, wanted), plan.run.setup
    space = f"{setup.space} ({setup.preset})" if setup.preset else setup.space
    cost = say("cua.cost", requests=usage.requests, tokens=units.whole(usage.tokens))
    subject = say("cua.subject", model=setup.model, dataset=setup.dataset, space=space)
    lines = [subject, say.sentences([cost, _price(usage.cost_usd, say)])] if usage.requests else [subject]
    return lines + [say("cua.ollama_window")] * (plan.target.api == "ollama")


def _agent_outlook(plan: AgentPlan, wanted: list[tuple[Task, int]], say: Translator) -> list[str]:
    cost, setup = estimate.of(plan, wanted), plan.run.setup
    lines = [say("progress.subject", version=setup.openclaw, model=setup.model)]
    if cost.attempts:
        figures = {"attempts": cost.attempts, "tokens": units.whole(cost.tokens), "calls": estimate.CALLS_A_TURN}
        longest = say("suite.cost.time", time=units.roughly(cost.longest_s))
        lines.append(say.sentences([say("suite.cost", **figures), _price(cost.usd, say), longest]))
    if cost.judged and plan.judge.usable:
        lines.append(
            say("suite.cost.judge", model=plan.judge.model, count=cost.judged, tokens=units.whole(cost.judge_tokens))
        )
    elif cost.judged:
        lines.append(say("suite.cost.no_judge", count=cost.judged))
    lines += [] if setup.sandbox else [say("suite.cost.unconfined")]
    lines += [say("suite.network.host")] * (setup.sandbox and setup.network == "host")
    lines += [say.problem(plan.network_obstacle)] if plan.network_obstacle else []
    lines += [say("suite.network.none")] * (setup.network == "none")
    lines += [] if Release(version := plan.loan.installation.version).tested else [say("untested", version=version)]
    return lines + [say.problem(problem) for problem in plan.warnings]


class Tracker:
    """Gives `show` a line about each finished attempt, and the standing: score so far, cost and time left."""

    def __init__(
        self, plan: AnyPlan, left: int, say: Translator, show: Callable[[str, str], None], tell: Callable[[str], None]
    ) -> None:
        self._tasks, self._rows, self._tell = plan.run.tasks, plan.folder.rows(), tell
        self._total, self._left, self._say, self._show = left, left, say, show
        self._ran = 0
        self._began: float | None = None
        self.left_s: float | None = None
        self.whole_s: float | None = None

    def began(self) -> None:
        self._began = self._began or time.monotonic()

    def warn(self, problem: ClawprofError) -> None:
        self._tell(f"! {self._say.problem(problem)}")

    def finished(self, row: Row) -> None:
        say, self._rows[row.slot] = self._say, row
        self._left -= 1
        if self._began and row.status != "skipped":
            self._ran += 1
            each_s = (time.monotonic() - self._began) / self._ran
            self.left_s, self.whole_s = each_s * self._left, each_s * self._total
        parts = [row.task_id + (f" #{row.sample}" if row.sample > 1 else "")]
        parts += [points(row.score * 100)] if row.score is not None else []
        parts += [say(f"suite.status.{row.status}")] if row.status != "ok" else []
        parts += [units.duration(row.duration_s * 1000)] if row.duration_s else []
        self._show(" · ".join(filter(None, [*parts, why(row, say)])), self.standing)

    @property
    def standing(self) -> str:
        say, rows = self._say, self._rows.values()
        score, usage = (
            weights.value(self._tasks, summary.task_means(rows)),
            attempt_totals.total(row.usage for row in rows),
        )
        parts = [f"{self._total - self._left}/{self._total}"]
        parts += [say("suite.so_far", score=points(score * 100))] if score is not None else []
        tokens = [say("suite.attempt.tokens", tokens=units.whole(usage.tokens))] if usage.tokens else []
        parts += [units.dollars(usage.cost_usd)] if usage.cost_usd else tokens
        parts += [say("suite.time_left", time=units.roughly(self.left_s))] if self.left_s else []
        return " · ".join(parts)
