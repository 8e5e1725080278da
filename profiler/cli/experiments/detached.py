"""The detached process that `ab --detach` and `tune --detach` leave."""

import click

from ...core.errors import ClawprofError, Interrupted
from ...core.json_access import Json
from ...experiments.report.experiment_progress import ExperimentProgressText
from ...jobs import consent
from ...jobs.detached_worker import DetachedWorker
from ...jobs.job import Job
from ...render.text import Translator
from .. import signals, skill_protocol
from ..output import Output, with_output
from . import lifecycle


def _answer(job: Job, worker: DetachedWorker, say: Translator) -> tuple[Json, int]:
    request = job.read("request")
    asking, shelf = consent.is_proposal(request), lifecycle.ExperimentStore(say)

    def show(line: str) -> None:
        # Each `next` is a call to the model that is being measured, so the agent is told not to wait.
        worker.status = {"progress": line, "long": not asking}
        worker.report_working()

    show(say("progress.preflight"))
    work = lifecycle.begin(request["values"], lambda what: show(say("progress.fetching", what=what)))

    async def conduct() -> None:
        narrator = ExperimentProgressText(say, work.terms.max_rounds, str, show)
        await work.prepare(narrator)
        if work.cost and not asking:
            await work.run(narrator, shelf.store)

    signals.run(worker.until_stopped(conduct()))
    if work.cost and asking:
        view = lifecycle.view_of(work, say)
        return skill_protocol.confirm(
            [*view.proposal(), say("suite.cost.ask")], view.kind, "--detach", "--yes", job.id
        ), 0
    stored = shelf.store(work)
    view, report = stored.view, stored.view.path("report.html")
    if stored.problem or not report:
        problem = stored.problem or Interrupted("interrupted_early")
        unstored = [] if report else [*view.lead, view.headline]
        return skill_protocol.error(
            say.sentences([say.problem(problem), *unstored]), report_file=report
        ), problem.exit_code
    return skill_protocol.experiment_done(view.chat_lines(), view.verdict, report), 0


@click.command(hidden=True)
@click.argument("job_id")
@with_output
def work(output: Output, job_id: str) -> None:
    job = Job(job_id)
    worker = DetachedWorker(job)
    try:
        worker.finish(*_answer(job, worker, output.say))
    except ClawprofError as problem:
        worker.finish(skill_protocol.error(output.say.problem(problem)), problem.exit_code)
