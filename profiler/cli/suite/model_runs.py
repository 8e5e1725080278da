"""Plan the runs of one command, one for each model, and make them in turn."""

from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from ...core.errors import ClawprofError, Interrupted
from ...core.json_access import Json
from ...openclaw.config import config_file
from ...openclaw.gateway.provision import Announce
from ...render.text import Translator, plain
from ...suites import estimate, execution, run_options, series
from ...suites.agent import agent_plan
from ...suites.agent.agent_plan import AnyPlan
from ...suites.budget import SuiteBudget
from ...suites.cluster import worker_pool
from ...suites.report import suite_progress
from ...suites.report.suite_view import SuiteView
from ...suites.run_format import Limit
from ...suites.summary import Summary
from ...suites.task import Task
from . import reports

# What would end the next model's run too.
_OF_ALL = {"suite_interrupted", "scheduler_unreachable", "scheduler_lacks", "scheduler_gone", "cluster_empty"}
Wanted = list[tuple[Task, int]]
Work = Coroutine[Any, Any, None]
Tracking = Callable[[AnyPlan, Wanted], AbstractContextManager[suite_progress.Tracker]]


@contextmanager
def planned(values: Json, announce: Announce) -> Iterator[list[AnyPlan]]:
    """All of them, so that a wrong name for the last model is refused before the first costs anything."""
    user, plans, budget = config_file.load(), [], SuiteBudget()
    if run_options.checked(values).scheduler:
        worker_pool.require_dask()
    with ExitStack() as stack:
        for own, group in series.split(values):
            plans.append(plan := stack.enter_context(agent_plan.planned(own, user, announce, budget)))
            plan.run.series = group or plan.run.series
        yield plans


def outlook(plans: Sequence[AnyPlan], say: Translator) -> list[str]:
    lines = [line for plan in plans for line in suite_progress.outlook(plan, plan.wanted(plan.folder.rows()), say)]
    return lines + suite_progress.bounds(plans, say)


@dataclass
class FinishedRuns:
    views: list[SuiteView] = field(default_factory=list)
    problem: ClawprofError | None = None  # The first.
    stopped: Limit | None = None
    notes: list[str] = field(default_factory=list)  # About models that failed or were not reached.

    @property
    def remarks(self) -> list[str]:
        """With what each run's own report has to say."""
        return self.notes + [f"{plain(view.content['model'])}: {note}" for view in self.views for note in view.notes]


def make(
    plans: Sequence[AnyPlan],
    other: Summary | None,
    say: Translator,
    tracking: Tracking,
    guarded: Callable[[Work], Work] = lambda work: work,
) -> FinishedRuns:
    """A model that fails does not keep the next from its run. A stop does, as do a limit and a lost cluster."""
    made, budget = FinishedRuns(), plans[0].budget
    with ExitStack() as locks:
        for plan in plans:
            locks.enter_context(plan.folder.locked())
            budget.count(plan.folder.history())
        budget.set_limits(plans[0].options.max_tokens, plans[0].options.max_cost, estimate.default_limit(plans))
        stopped = False
        for plan in plans:
            problem, model = None, plan.run.setup.model
            if not stopped:
                wanted = plan.wanted(plan.folder.rows())
                with tracking(plan, wanted) as tracker:
                    problem = reports.outcome(guarded(execution.run(plan, wanted, tracker, say.problem)))
                made.stopped = budget.reached
                stopped = bool(made.stopped or (problem and problem.key in _OF_ALL))
            made.problem = problem if isinstance(problem, Interrupted) else made.problem or problem
            if problem:
                made.notes.append(say("series.failed", model=model, reason=say.problem(problem)))
            if plan.folder.exists:
                made.views.append(reports.publish(plan.folder, other, say))
            elif made.stopped:
                made.notes.append(say("series.over_limit", model=model, option="--" + made.stopped.replace("_", "-")))
            elif not problem:
                made.notes.append(say("series.not_reached", model=model))
    if made.problem and not made.views:  # It ended before it had anything to report.
        raise made.problem
    return made
