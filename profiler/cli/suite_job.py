"""`clawprof suite start`, and the detached process that it leaves."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from ..base.problems import BadInput, Problem
from ..base.shapes import Json, table
from ..jobs.job import Job, find
from ..jobs.worker import Worker
from ..openclaw import config
from ..report import protocol, suite_progress
from ..report.text import Text, plain
from ..suites.planning import AnyPlan
from . import board, suite_options, suite_results, suite_series
from .follow import report_next
from .output import Output, with_output

# With more than this left, the agent is told to stop asking.
_LONG_S = 300


@click.command()
@suite_options.run
@click.option("--yes", "agreed", metavar="ID", help="The user has agreed to the cost that was printed with this id.")
@with_output
def start(output: Output, /, agreed: str | None, **flags: Any) -> int:
    """For the agent: print a run's cost; with --yes, start it detached."""
    if not agreed:  # Even the cost is worked out detached: it may take a download.
        values = suite_options.values(flags, config.load())
        if values.get("no_sandbox"):
            raise BadInput("no_sandbox_by_agent")
        job = Job(secrets.token_hex(4))
        request: Json = {"values": values, "language": output.say.language, "then": secrets.token_hex(4)}
        job.launch(request, "_suite", job.id, "--lang", output.say.language)
        return report_next(job, output)
    asked = find(agreed)
    if not asked or "confirm" not in table(asked.read("state"), "answer"):
        raise BadInput("no_proposal")
    request = asked.read("request")
    job = Job(request["then"])
    if not job.read("request"):  # One yes is good for one run.
        job.launch({"values": request["values"]}, "_suite", job.id, "--lang", request["language"])
    return report_next(job, output)


def _cost(values: Json, job_id: str, say: Text) -> Json:
    suite_results.baseline(values)
    with suite_series.planned(values, lambda _: None) as plans:
        return protocol.confirm([*suite_series.outlook(plans, say), say("suite.cost.ask")], job_id)


def _answer(values: Json, worker: Worker, say: Text) -> tuple[Json, int]:
    other = suite_results.baseline(values)
    warnings: list[str] = []

    @contextmanager
    def tracking(plan: AnyPlan, wanted: suite_series.Wanted) -> Iterator[suite_progress.Tracker]:
        later = len(plans) - 1 - plans.index(plan)
        name = f"{plain(plan.run.setup.model, 80)} ({len(plans) - later}/{len(plans)}) · " * (len(plans) > 1)

        def show(_: str, standing: str) -> None:
            long = (tracker.left_s or 0) + (tracker.whole_s or 0) * later > _LONG_S
            worker.status = {"progress": name + standing, "long": long}
            worker.report_working()

        tracker = suite_progress.Tracker(plan, len(wanted), say, show, warnings.append)
        show("", say("suite.starting"))
        yield tracker

    with suite_series.planned(values, lambda _: None) as plans:
        made = suite_series.make(plans, other, say, tracking, worker.until_stopped)
    code, view = made.problem.exit_code if made.problem else 0, made.views[0]
    if len(plans) > 1:
        ranked = board.publish([view.summary.folder.path for view in made.views], say)
        return protocol.board_done([*made.notes, *ranked.chat_lines(), *warnings], str(ranked.page_file)), code
    files = {"run_dir": str(view.summary.folder.path), "report_file": str(view.summary.folder.page_file)}
    if made.problem:
        return protocol.error(say.problem(made.problem), **files), code
    return protocol.suite_done(view.content, [*view.chat_lines(), *warnings], **files), 0


@click.command(hidden=True)
@click.argument("job_id")
@with_output
def work(output: Output, job_id: str) -> None:
    job = Job(job_id)
    worker, request = Worker(job), job.read("request")
    try:
        if "then" in request:
            worker.finish(_cost(request["values"], job_id, output.say), 0)
        else:
            worker.finish(*_answer(request["values"], worker, output.say))
    except Problem as problem:
        worker.finish(protocol.error(output.say.problem(problem)), problem.exit_code)
