"""The detached job of `ab`, `tune` and `doctor --deep`."""

from ...core.errors import Interrupted
from ...experiments.ab import RealExperiment
from ...experiments.report.experiment_progress import ExperimentProgressText
from .. import signals, skill_protocol
from ..experiments import lifecycle
from .runner import Answer, JobContext


def run_job(job: JobContext) -> Answer:
    say, store = job.say, lifecycle.ExperimentStore(job.say)
    job.update(say("progress.preflight"))
    request = lifecycle.ExperimentRequest.from_json(job.values)
    work = request.set_up(lambda what: job.update(say("progress.fetching", what=what)))
    needs_consent = job.is_proposal and isinstance(work, RealExperiment)
    job.is_long = not needs_consent  # Each `next` would be a call to the model, and would disturb the timings.

    async def prepare_and_run() -> None:
        progress = ExperimentProgressText(job, work.options, say)
        await work.prepare(progress)
        if work.can_run and not needs_consent:
            await work.run(progress, store.store)

    signals.run(job.worker.run_until_stopped(prepare_and_run()))
    if work.can_run and needs_consent:
        view = lifecycle.build_view(work, say)
        return job.ask_for_consent(view.proposal_lines(), view.kind, "--detach")
    stored = store.store(work)
    view, page = stored.view, stored.view.path("report.html")
    if page and not stored.problem:
        return skill_protocol.experiment_done([*view.chat_lines(), say("chat.report")], view.verdict, page), 0
    problem = stored.problem or Interrupted("interrupted_early")
    unstored = [] if page else [*view.result_lines, view.headline]
    return skill_protocol.error(say.sentences([say.problem(problem), *unstored]), report_file=page), problem.exit_code
