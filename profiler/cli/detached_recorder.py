"""The detached recorder that `start` leaves on the gateway."""

import asyncio
from dataclasses import replace

import click

from ..core.errors import ClawprofError, Interrupted, Unavailable
from ..core.json_access import Json
from ..jobs.detached_worker import DetachedWorker
from ..jobs.job import Job
from ..openclaw.config import config_file
from ..openclaw.rpc import endpoint
from ..render.text import Translator
from ..speed import benchmark
from ..speed.agent_driver import AgentDriver
from ..speed.plan import BenchmarkPlan
from ..speed.preflight import Preflight
from ..speed.report import chat_summary, result_json, run_progress
from ..speed.results.schema import Sample
from . import signals, skill_protocol
from .options import ScoringOptions
from .output import Output, with_output
from .publishing import Published, Publisher


class _JobProgress:
    def __init__(self, worker: DetachedWorker, plan: BenchmarkPlan, say: Translator) -> None:
        self._worker, self._plan, self._say = worker, plan, say

    def planned(self, checked: Preflight, plan: BenchmarkPlan) -> None:
        self._worker.status["cost"] = run_progress.cost_line(checked, plan, self._say, by_agent=True)
        if not checked.facts.release.tested:
            self._worker.status["warning"] = self._say("untested", version=checked.facts.release.version)

    def began(self, test: str, round_number: int) -> None:
        self._worker.status["progress"] = run_progress.step_name(test, round_number, self._plan.rounds, self._say)

    def finished(self, sample: Sample) -> None:
        """The agent hears of results only at the end."""

    def left_sessions(self) -> None:
        """The recorder makes none."""


async def _measure(worker: DetachedWorker, plan: BenchmarkPlan, say: Translator) -> benchmark.BenchmarkOutcome:
    driver, shown = AgentDriver(worker, plan), _JobProgress(worker, plan, say)
    try:
        outcome = await worker.until_stopped(benchmark.measure(endpoint.find(config_file.load()), driver, plan, shown))
    except (Interrupted, asyncio.CancelledError):
        raise _stop_problem(worker, Interrupted("interrupted_early")) from None
    return replace(outcome, problem=outcome.problem and _stop_problem(worker, outcome.problem))


def _stop_problem(worker: DetachedWorker, otherwise: ClawprofError) -> ClawprofError:
    return Unavailable("not_spawned") if worker.stop_reason() == "not_spawned" else otherwise


def _answer(published: Published, say: Translator) -> Json:
    content = result_json.as_json(published.view)
    if published.problem:
        kept = {key: content[key] for key in ("metrics_file", "report_file")}
        return skill_protocol.error(say.problem(published.problem), **kept)
    return skill_protocol.done(content, chat_summary.lines(published.view))


@click.command(hidden=True)
@click.argument("job_id")
@with_output
def record(output: Output, job_id: str) -> None:
    job, say = Job(job_id), output.say
    worker, request = DetachedWorker(job), job.read("request")
    try:
        publisher = Publisher(ScoringOptions(**request["scoring"]), say)
        outcome = signals.run(_measure(worker, BenchmarkPlan(**request["plan"]), say))
    except ClawprofError as problem:
        worker.finish(skill_protocol.error(say.problem(problem)), problem.exit_code)
    else:
        published = publisher.publish(outcome.result, outcome.path, outcome.problem)
        worker.finish(_answer(published, say), published.exit_code)
