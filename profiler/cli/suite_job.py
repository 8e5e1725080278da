"""`clawprof suite start`, and the detached process that it leaves."""

import secrets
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
from ..suites.cua.planning import ScreenPlan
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
    with planning.planned(values, config.load(), lambda _: None) as plan:
        lines = suite_progress.outlook(plan, plan.wanted(plan.folder.rows()), say)
    return protocol.confirm([*lines, say("suite.cost.ask")], job_id)


async def _until_stopped(plan: planning.AgentPlan | ScreenPlan, worker: Worker, say: Text) -> None:
    rows = plan.folder.rows()
    wanted = plan.wanted(rows)

    def show(_: str, standing: str) -> None:
        worker.status = {"progress": standing, "long": (tracker.left_s or 0) > _LONG_S}
        worker.report_working()

    tracker = suite_progress.Tracker(plan.run, rows.values(), len(wanted), say, show)
    show("", say("suite.starting"))
    await worker.until_stopped(running.run(plan, wanted, tracker, say.problem))


def _answer(values: Json, worker: Worker, say: Text) -> tuple[Json, int]:
    other = suite_results.baseline(values)
    with planning.planned(values, config.load(), lambda _: None) as plan, plan.folder.locked():
        problem = suite_results.outcome(_until_stopped(plan, worker, say))
        view = suite_results.publish(plan.folder, other, problem, say)
    files = {"run_dir": str(plan.folder.path), "report_file": str(plan.folder.page_file)}
    if problem:
        return protocol.error(say.problem(problem), **files), problem.exit_code
    return protocol.suite_done(view.content, view.chat_lines(), **files), 0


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
