"""The detached process that `ab --detach` and `tune --detach` leave."""

import click

from ..base.problems import Interrupted, Problem
from ..base.shapes import Json
from ..jobs import consent
from ..jobs.job import Job
from ..jobs.worker import Worker
from ..report import protocol
from ..report.experiment_progress import Narrator
from ..report.text import Text
from . import experimenting, signals
from .output import Output, with_output


def _answer(job: Job, worker: Worker, say: Text) -> tuple[Json, int]:
    request = job.read("request")
    asking, shelf = consent.is_proposal(request), experimenting.Shelf(say)

    def show(line: str) -> None:
        # Each `next` is a call to the model that is being measured, so the agent is told not to wait.
        worker.status = {"progress": line, "long": not asking}
        worker.report_working()

    show(say("progress.preflight"))
    work = experimenting.begin(request["values"], lambda what: show(say("progress.fetching", what=what)))

    async def conduct() -> None:
        narrator = Narrator(say, work.terms.max_rounds, str, show)
        await work.prepare(narrator)
        if work.cost and not asking:
            await work.run(narrator, shelf.store)

    signals.run(worker.until_stopped(conduct()))
    if work.cost and asking:
        view = experimenting.view_of(work, say)
        return protocol.confirm([*view.proposal(), say("suite.cost.ask")], view.kind, "--detach", "--yes", job.id), 0
    stored = shelf.store(work)
    view, report = stored.view, stored.view.path("report.html")
    if stored.problem or not report:
        problem = stored.problem or Interrupted("interrupted_early")
        unstored = [] if report else [*view.lead, view.headline]
        return protocol.error(say.sentences([say.problem(problem), *unstored]), report_file=report), problem.exit_code
    return protocol.experiment_done(view.chat_lines(), view.verdict, report), 0


@click.command(hidden=True)
@click.argument("job_id")
@with_output
def work(output: Output, job_id: str) -> None:
    job = Job(job_id)
    worker = Worker(job)
    try:
        worker.finish(*_answer(job, worker, output.say))
    except Problem as problem:
        worker.finish(protocol.error(output.say.problem(problem)), problem.exit_code)
