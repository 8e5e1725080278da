"""`clawprof suite start`, and the detached process that it leaves."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from ...core.errors import BadInput, ClawprofError
from ...core.json_access import Json
from ...jobs import consent
from ...jobs.detached_worker import DetachedWorker
from ...jobs.job import Job
from ...openclaw.config import config_file
from ...render.text import Translator, plain
from ...suites.agent.agent_plan import AnyPlan
from ...suites.report import suite_progress
from .. import board, options, skill_protocol
from ..follow import report_next
from ..output import Output, with_output
from . import model_runs, reports, run_flags

# With more than this left, the agent is told to stop asking.
_LONG_S = 300


@click.command()
@run_flags.run
@options.agreed
@with_output
def start(output: Output, /, agreed: str | None, **flags: Any) -> int:
    """For the agent: print a run's cost; with --yes, start it detached."""
    if not agreed:  # Even the cost is worked out detached: it may take a download.
        values = run_flags.values(flags, config_file.load())
        if values.get("no_sandbox") or values.get("network") == "host":
            raise BadInput("no_sandbox_by_agent")
        return report_next(consent.propose("_suite", values, output.say.language), output)
    return report_next(consent.agreed("_suite", agreed), output)


def _cost(values: Json, job_id: str, say: Translator) -> Json:
    reports.baseline(values)
    with model_runs.planned(values, lambda _: None) as plans:
        return skill_protocol.confirm(
            [*model_runs.outlook(plans, say), say("suite.cost.ask")], "suite", "start", "--yes", job_id
        )


def _answer(values: Json, worker: DetachedWorker, say: Translator) -> tuple[Json, int]:
    other = reports.baseline(values)
    warnings: list[str] = []

    @contextmanager
    def tracking(plan: AnyPlan, wanted: model_runs.Wanted) -> Iterator[suite_progress.Tracker]:
        later = len(plans) - 1 - plans.index(plan)
        name = f"{plain(plan.run.setup.model, 80)} ({len(plans) - later}/{len(plans)}) · " * (len(plans) > 1)

        def show(_: str, standing: str) -> None:
            long = (tracker.left_s or 0) + (tracker.whole_s or 0) * later > _LONG_S
            worker.status = {"progress": name + standing, "long": long}
            worker.report_working()

        tracker = suite_progress.Tracker(plan, len(wanted), say, show, warnings.append)
        show("", say("suite.starting"))
        yield tracker

    with model_runs.planned(values, lambda _: None) as plans:
        made = model_runs.make(plans, other, say, tracking, worker.until_stopped)
    code, view = made.problem.exit_code if made.problem else 0, made.views[0]
    if len(plans) > 1:
        ranked = board.publish([view.summary.folder.path for view in made.views], say)
        return skill_protocol.page_done([*made.notes, *ranked.chat_lines(), *warnings], str(ranked.page_file)), code
    files = {"run_dir": str(view.summary.folder.path), "report_file": str(view.summary.folder.page_file)}
    if made.problem:
        return skill_protocol.error(say.problem(made.problem), **files), code
    return skill_protocol.suite_done(view.content, [*view.chat_lines(), *warnings], **files), 0


@click.command(hidden=True)
@click.argument("job_id")
@with_output
def work(output: Output, job_id: str) -> None:
    job = Job(job_id)
    worker, request = DetachedWorker(job), job.read("request")
    try:
        if consent.is_proposal(request):
            worker.finish(_cost(request["values"], job_id, output.say), 0)
        else:
            worker.finish(*_answer(request["values"], worker, output.say))
    except ClawprofError as problem:
        worker.finish(skill_protocol.error(output.say.problem(problem)), problem.exit_code)
