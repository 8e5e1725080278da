"""Plan the runs of one command, one for each model, and make them in turn."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from ..core.errors import BadInput, ClawprofError, ClusterUnavailable, Interrupted
from ..openclaw.config.config_file import Config
from . import run_plan, series
from .budget import ATTEMPT_TOKENS, SuiteBudget
from .cluster import worker_pool
from .engine import Engine, Explain, SuiteProgress
from .estimate import round_roughly
from .run_folder import RunFolder
from .run_format import Limit
from .run_options import SuiteOptions, spell_flag
from .run_plan import PendingAttempts, RunPlan, RunRequest, Wording
from .suite import Suite

# A cluster's size is not known until its workers have joined, so the budget assumes no more than this.
_USUAL_WORKERS = 64
View = TypeVar("View")


@contextmanager
def open_plans(
    suite: Suite[Any], given: SuiteOptions, user: Config, announce: Callable[[str], None]
) -> Iterator[list[RunPlan]]:
    """Plan every run at once, so that a wrong name for the last model is refused before the first costs anything."""
    if given.scheduler:
        worker_pool.require_dask()
    plans, budget, user = [], SuiteBudget(), replace(user, uses_key_references=given.scheduler is not None)
    with ExitStack() as stack:
        for options, group in series.split(suite.name, given):
            folder = run_plan.choose_folder(suite.name, options)
            if earlier := folder.run() if folder.exists else None:
                folder.require_suite(suite.name)
                setup = earlier.setup.model_dump(include={"openclaw", "model"}, exclude_none=True)
                options = options.fill_from(setup | earlier.options)
            plan = stack.enter_context(suite.open_plan(RunRequest(options, folder, earlier, user, budget, announce)))
            plan.run.series = group or plan.run.series
            plans.append(plan)
        yield plans


def estimate_default_limit(plans: Sequence[RunPlan]) -> int:
    """Return a limit in tokens for the work that the plans have left."""
    return round_roughly(1.05 * sum(plan.estimate_pending(plan.find_pending()).limit_tokens for plan in plans))


async def _run(plan: RunPlan, pending: PendingAttempts, progress: SuiteProgress, explain: Explain) -> None:
    options, budget = plan.options, plan.budget
    workers = min(plan.most_at_once, len(pending), _USUAL_WORKERS) or 1
    budget.next_model(plan.prices, options.max_attempt_tokens or ATTEMPT_TOKENS, workers, plan.reply_tokens)
    engine = Engine(plan.folder, plan.grade, progress, options.grader_parallel, explain, budget, plan.most_at_once)
    plan.save()
    is_interrupted = False
    try:
        async with (
            worker_pool.connect(options.scheduler, plan.run.suite, plan.create_messages(), explain, progress.warn)
            if options.scheduler
            else plan.open_workers(explain)
        ) as pool:
            await engine.run(pending, pool, again=options.retry_errors)
        if budget.reached:
            plan.folder.save(plan.run.model_copy(update={"stopped": budget.reached}))
        elif budget.cost_unknown and len(plan.folder.rows()) < len(plan.run.tasks) * plan.run.samples:
            raise BadInput("max_cost_unknown", model=plan.run.setup.model)
    except asyncio.CancelledError:
        is_interrupted = True  # `--resume` needs the record, even where no attempt has begun.
        raise
    finally:
        if plan.folder.is_empty and not is_interrupted:
            plan.discard()


@dataclass
class FinishedRuns(Generic[View]):
    views: list[View] = field(default_factory=list)
    problem: ClawprofError | None = None  # This is the first, unless the user stopped the command.
    stopped: Limit | None = None
    notes: list[str] = field(default_factory=list)  # These tell of models that failed or were not reached.


def run_all(
    plans: Sequence[RunPlan],
    say: Wording,
    track: Callable[[RunPlan, PendingAttempts], AbstractContextManager[SuiteProgress]],
    try_run: Callable[[Coroutine[Any, Any, None]], ClawprofError | None],
    publish: Callable[[RunFolder], View],
) -> FinishedRuns[View]:
    """A model that fails does not keep the next from its run. A stop does, as do a limit and a lost cluster."""
    runs, budget, options = FinishedRuns[View](), plans[0].budget, plans[0].options
    with ExitStack() as locks:
        for plan in plans:
            locks.enter_context(plan.folder.lock())
            budget.count(plan.folder.history())
        budget.set_limits(options.max_tokens, options.max_cost, estimate_default_limit(plans))
        stopped = False
        for plan in plans:
            problem, model = None, plan.run.setup.model
            if not stopped:
                pending = plan.find_pending()
                with track(plan, pending) as progress:
                    problem = try_run(_run(plan, pending, progress, say.problem))
                runs.stopped = budget.reached
                stopped = bool(runs.stopped) or isinstance(problem, Interrupted | ClusterUnavailable)
            runs.problem = problem if isinstance(problem, Interrupted) else runs.problem or problem
            if problem:
                runs.notes.append(say("series.failed", model=model, reason=say.problem(problem)))
            if plan.folder.exists:
                runs.views.append(publish(plan.folder))
            elif runs.stopped:
                runs.notes.append(say("series.over_limit", model=model, option=spell_flag(runs.stopped)))
            elif not problem:
                runs.notes.append(say("series.not_reached", model=model))
    if runs.problem and not runs.views:  # The command ended before it had anything to report.
        raise runs.problem
    return runs
