"""`clawprof suite start`, and the detached process that it leaves."""

import asyncio
import secrets
from contextlib import suppress
from typing import Any

import click

from ..base.problems import BadInput, Problem
from ..base.shapes import Json, table
from ..jobs.job import Job, find
from ..jobs.worker import Worker
from ..openclaw import config
from ..report import protocol, suite_progress
from ..report.text import Text
from ..suites import planning, running
from . import suite_options, suite_results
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
    if agreed:
        job = find(agreed)
        if not job or not (language := job.read("request").get("language")):
            raise BadInput("no_proposal")
        if not job.read("process"):
            job.launch("_suite", job.id, "--lang", language)
        return report_next(job, output)
    user = config.load()
    values = suite_options.values(flags, user)
    if values.get("no_sandbox"):
        raise BadInput("no_sandbox_by_agent")
    suite_results.baseline(values)
    with planning.planned(values, user, lambda _: None) as plan:
        cost = suite_progress.outlook(plan, plan.wanted(plan.folder.rows()), output.say)
    job = Job(secrets.token_hex(4))
    job.propose({"values": values, "language": output.say.language})
    output.data(protocol.confirm([*cost, output.say("suite.cost.ask")], job.id))
    return 0


async def _until_stopped(plan: planning.Plan, worker: Worker, say: Text) -> None:
    rows = plan.folder.rows()

    def show(_: str, standing: str) -> None:
        worker.status = {"progress": standing, "long": (tracker.left_s or 0) > _LONG_S}
        worker.report_working()

    tracker = suite_progress.Tracker(rows.values(), len(plan.wanted(rows)), say, show)
    show("", say("suite.starting"))
    run = asyncio.create_task(running.run(plan, tracker, say.problem))
    with suppress(asyncio.CancelledError):
        while not run.done() and not worker.stop_reason():
            await asyncio.wait([run], timeout=0.5)
    run.cancel()
    await run


def _answer(values: Json, worker: Worker, say: Text) -> tuple[Json, int]:
    other = suite_results.baseline(values)
    with planning.planned(values, config.load(), lambda _: None) as plan, plan.folder.locked():
        problem = suite_results.outcome(_until_stopped(plan, worker, say))
        if problem and not plan.folder.exists:
            raise problem
        view = suite_results.publish(plan.folder, other, say)
    files = {"run_dir": str(plan.folder.path), "report_file": str(plan.folder.page_file)}
    if problem:
        return protocol.error(say.problem(problem), **files), problem.exit_code
    return protocol.suite_done(view.content, view.chat_lines(), **files), 0


@click.command(hidden=True)
@click.argument("job_id")
@with_output
def work(output: Output, job_id: str) -> None:
    job = Job(job_id)
    worker = Worker(job)
    try:
        worker.finish(*_answer(table(job.read("request"), "values"), worker, output.say))
    except Problem as problem:
        worker.finish(protocol.error(output.say.problem(problem)), problem.exit_code)
