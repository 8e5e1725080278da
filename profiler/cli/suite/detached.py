"""`clawprof suite start`, and the detached process that it leaves."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import click

from ...core.errors import BadInput, ClawprofError
from ...core.json_access import Json
from ...jobs import consent
from ...jobs.detached_worker import DetachedWorker
from ...jobs.job import Job
from ...openclaw.config import config_file
from ...render.text import Translator, plain
from ...suites import execution, option_sources
from ...suites.report import suite_progress
from ...suites.report.publishing import publish
from ...suites.run_options import RawOptions
from ...suites.run_plan import PendingAttempts, RunPlan
from .. import board, options, skill_protocol
from ..follow import report_next
from ..output import Output, with_output
from . import run_flags
from .console import read_compared_run, try_run

# When more than this time is left, the agent is told to stop asking.
_LONG_S = 300


@click.command()
@run_flags.run
@options.agreed
@with_output
def start(output: Output, /, agreed: str | None, **flags: Any) -> int:
    """For the agent: print a run's cost; with --yes, start it detached."""
    if not agreed:  # Even the cost is worked out detached: it may take a download.
        values = run_flags.merge_with_files(flags, config_file.load())
        if values.get("no_sandbox") or values.get("network") == "host":
            raise BadInput("no_sandbox_by_agent")
        return report_next(consent.propose("_suite", values, output.say.language), output)
    return report_next(consent.agreed("_suite", agreed), output)


def _ask_for_consent(values: RawOptions, job_id: str, say: Translator) -> Json:
    suite, options = option_sources.parse(values)
    read_compared_run(options.compare, suite.name)
    with execution.open_plans(suite, options, config_file.load(), lambda _: None) as plans:
        lines = [*suite_progress.describe_plans(plans, say), say("suite.cost.ask")]
    return skill_protocol.confirm(lines, "suite", "start", "--yes", job_id)


def _run(values: RawOptions, worker: DetachedWorker, say: Translator) -> tuple[Json, int]:
    suite, options = option_sources.parse(values)
    other = read_compared_run(options.compare, suite.name)
    warnings: list[str] = []

    @contextmanager
    def track(plan: RunPlan, pending: PendingAttempts) -> Iterator[suite_progress.Tracker]:
        later = len(plans) - 1 - plans.index(plan)
        name = f"{plain(plan.run.setup.model, 80)} ({len(plans) - later}/{len(plans)}) · " if len(plans) > 1 else ""

        def show(_: str, standing: str) -> None:
            long = (tracker.left_s or 0) + (tracker.whole_s or 0) * later > _LONG_S
            worker.status = {"progress": name + standing, "long": long}
            worker.report_working()

        tracker = suite_progress.Tracker(plan, len(pending), say, show, warnings.append)
        show("", say("suite.starting"))
        yield tracker

    with execution.open_plans(suite, options, config_file.load(), lambda _: None) as plans:
        runs = execution.run_all(
            plans, say, track, lambda work: try_run(worker.until_stopped(work)), partial(publish, other=other, say=say)
        )
    code, view = runs.problem.exit_code if runs.problem else 0, runs.views[0]
    if len(plans) > 1:
        ranked = board.publish([view.summary.folder.path for view in runs.views], say)
        return skill_protocol.page_done([*runs.notes, *ranked.chat_lines(), *warnings], str(ranked.page_file)), code
    files = {"run_dir": str(view.summary.folder.path), "report_file": str(view.summary.folder.page_file)}
    if runs.problem:
        return skill_protocol.error(say.problem(runs.problem), **files), code
    return skill_protocol.suite_done(view.content, [*view.chat_lines(), *warnings], **files), 0


@click.command(hidden=True)
@click.argument("job_id")
@with_output
def work(output: Output, job_id: str) -> None:
    job = Job(job_id)
    worker, request = DetachedWorker(job), job.read("request")
    try:
        if consent.is_proposal(request):
            worker.finish(_ask_for_consent(request["values"], job_id, output.say), 0)
        else:
            worker.finish(*_run(request["values"], worker, output.say))
    except ClawprofError as problem:
        worker.finish(skill_protocol.error(output.say.problem(problem)), problem.exit_code)
