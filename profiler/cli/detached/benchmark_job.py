"""The detached recorder that `start` leaves on the gateway."""

import asyncio
from dataclasses import replace
from functools import partial

from ...core.errors import ClawprofError, Interrupted, Unavailable
from ...core.json_access import Json
from ...jobs.detached_worker import DetachedWorker
from ...openclaw.config import config_file
from ...openclaw.rpc import endpoint
from ...render.text import Translator
from ...speed import benchmark
from ...speed.agent_driver import AgentDriver
from ...speed.plan import BenchmarkPlan
from ...speed.preflight import Preflight
from ...speed.report import chat_summary, result_json, run_progress
from ...speed.results.schema import Sample
from .. import signals, skill_protocol
from ..options import ScoringOptions
from ..publishing import Published, Publisher
from .runner import Answer, JobContext


class _JobProgress:
    """Sets what the agent is told with its next spawn. Telling it sooner would cost a model call in a timed test."""

    def __init__(self, worker: DetachedWorker, plan: BenchmarkPlan, say: Translator) -> None:
        self._worker, self._plan, self._say = worker, plan, say

    def on_planned(self, checked: Preflight, plan: BenchmarkPlan) -> None:
        cost = run_progress.cost_line(checked, plan, self._say, by_agent=True)
        caveats = [self._say("progress.cost_outdated")] if checked.is_prompt_outdated else []
        self._worker.status["cost"] = self._say.sentences([cost, *caveats])
        if not checked.facts.release.is_tested:
            self._worker.status["warning"] = self._say("untested", version=checked.facts.release.version)

    def on_test_start(self, test: str, round_number: int) -> None:
        self._worker.status["progress"] = run_progress.step_name(test, round_number, self._plan.rounds, self._say)

    def on_test_end(self, sample: Sample) -> None:
        """The agent hears of results only at the end."""

    def on_sessions_left(self) -> None:
        """The recorder makes none."""


async def _measure(
    worker: DetachedWorker, driver: AgentDriver, plan: BenchmarkPlan, say: Translator
) -> benchmark.BenchmarkOutcome:
    shown = _JobProgress(worker, plan, say)
    try:
        outcome = await worker.run_until_stopped(
            benchmark.run_benchmark(endpoint.find_endpoint(config_file.load()), driver, plan, shown)
        )
    except (Interrupted, asyncio.CancelledError):
        raise _stop_problem(worker, Interrupted("interrupted_early")) from None
    return replace(outcome, error=outcome.error and _stop_problem(worker, outcome.error))


def _stop_problem(worker: DetachedWorker, otherwise: ClawprofError) -> ClawprofError:
    return Unavailable("not_spawned") if worker.read_stop_reason() == "not_spawned" else otherwise


def _list_kept_files(published: Published) -> dict[str, str]:
    content = result_json.as_json(published.view)
    return {key: content[key] for key in ("metrics_file", "report_file")}


def _answer(published: Published, say: Translator) -> Json:
    if published.problem:
        return skill_protocol.error(say.problem(published.problem), **_list_kept_files(published))
    from .. import cards  # Pillow is loaded only after the tests have been timed.

    card = cards.stage(partial(chat_summary.build_card, published.view.card), say)
    return skill_protocol.done(result_json.as_json(published.view), chat_summary.lines(published.view), card)


def _report_unstopped(driver: AgentDriver, say: Translator, **files: str) -> Answer:
    problem, sessions = Unavailable("cannot_abort"), sorted(driver.unstopped_sessions)
    return skill_protocol.ask_to_stop_subagents(say.problem(problem), sessions, **files), problem.exit_code


def run_job(job: JobContext) -> Answer:
    publisher = Publisher(ScoringOptions(**job.values["scoring"]), job.say)
    plan = BenchmarkPlan(**job.values["plan"])
    driver = AgentDriver(job.worker, plan)
    try:
        outcome = signals.run(_measure(job.worker, driver, plan, job.say))
    except ClawprofError:
        if driver.unstopped_sessions:
            return _report_unstopped(driver, job.say)
        raise
    published = publisher.publish(outcome.result, outcome.path, outcome.error)
    if driver.unstopped_sessions:
        return _report_unstopped(driver, job.say, **_list_kept_files(published))
    return _answer(published, job.say), published.exit_code
