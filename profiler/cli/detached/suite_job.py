"""The detached job of `suite start`."""

from contextlib import nullcontext
from functools import partial

from ...openclaw.config import config_file
from ...suites import execution, option_sources
from ...suites.report.card import build_card
from ...suites.report.publishing import publish
from ...suites.report.suite_progress import Tracker, describe_plans
from .. import board, cards, skill_protocol
from ..suite.console import read_compared_run, try_run
from .runner import Answer, JobContext


def run_job(job: JobContext) -> Answer:
    say = job.say
    suite, options = option_sources.parse(job.values)
    other = read_compared_run(options.compare, suite.name)
    with execution.open_plans(suite, options, config_file.load(), lambda _: None) as plans:
        if job.is_proposal:
            return job.ask_for_consent(describe_plans(plans, say), "suite", "start")
        runs = execution.run_all(
            plans,
            say,
            lambda plan, pending: nullcontext(Tracker(plans, plan, len(pending), job, say)),
            lambda work: try_run(job.worker.run_until_stopped(work)),
            partial(publish, other=other, say=say),
        )
    code, view = runs.problem.exit_code if runs.problem else 0, runs.views[0]
    ending = [*job.notes, say("chat.report")]
    if len(plans) > 1:
        ranked, report = board.publish([view.summary.folder.path for view in runs.views], say)
        verdicts = [line for each in runs.views for line in each.verdict_lines]
        summary, card = (
            [*runs.notes, *verdicts, *ranked.chat_lines(), *ending],
            report.card and cards.stage(report.card, say),
        )
        return skill_protocol.page_done(summary, card, str(ranked.page_file)), code
    files = {"run_dir": str(view.summary.folder.path), "report_file": str(view.summary.folder.page_file)}
    if runs.problem:
        return skill_protocol.error(say.problem(runs.problem), **files), code
    card = cards.stage(partial(build_card, view.summary), say)
    return skill_protocol.suite_done(view.content, [*view.chat_lines(), *ending], card, **files), 0
