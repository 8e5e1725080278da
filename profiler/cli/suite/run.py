"""`clawprof suite run`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import click

from ...openclaw.config import config_file
from ...render.progress import show_progress
from ...render.report import Bullets, Section
from ...render.text import plain
from ...suites import execution, option_sources, registry
from ...suites.report import suite_progress
from ...suites.report.publishing import publish
from ...suites.report.suite_view import SuiteView
from ...suites.run_plan import PendingAttempts, RunPlan
from .. import board
from ..output import Output, with_card, with_output
from . import run_flags
from .console import print_run, read_compared_run, require_consent, try_run

_HELP = "Run {}, or a folder of your own tasks. Finished attempts are kept, whatever happens."


@click.command(help=_HELP.format(", ".join(registry.NAMES)))
@run_flags.run
@run_flags.agreed
@with_card
@with_output
def run(output: Output, /, agreed: bool, **flags: Any) -> int:
    say, user = output.say, config_file.load()
    suite, options = option_sources.parse(run_flags.merge_with_files(flags, user))
    other = read_compared_run(options.compare, suite.name)

    @contextmanager
    def track(plan: RunPlan, pending: PendingAttempts) -> Iterator[suite_progress.Tracker]:
        with show_progress() as progress:
            if len(plans) > 1:
                output.tell(plain(plan.run.setup.model))
            yield suite_progress.Tracker(plans, plan, len(pending), progress, say)

    with ExitStack() as stack:
        plans = stack.enter_context(execution.open_plans(suite, options, user, output.fetching))
        fallback = plans[0].fallback
        if fallback and output.ask(say.sentences([say.problem(fallback.problem), say(fallback.question_key)])):
            options = options.override(fallback.changes)
            plans = stack.enter_context(execution.open_plans(suite, options, user, output.fetching))
        for line in suite_progress.describe_plans(plans, say):
            output.tell(line)
        if any(plan.consent_key and plan.find_pending() for plan in plans):
            require_consent(output, suite.name, agreed=agreed)
        runs = execution.run_all(plans, say, track, try_run, partial(publish, other=other, say=say))
    return print_run(runs.views[0], runs.problem, output) if len(plans) == 1 else _print_ranking(runs, output)


def _print_ranking(runs: execution.FinishedRuns[SuiteView], output: Output) -> int:
    say = output.say
    _, ranking = board.publish([view.summary.folder.path for view in runs.views], say)
    data = {"runs": [view.content for view in runs.views], "board": ranking.data}
    notes = [f"{plain(view.report.model)}: {note}" for view in runs.views for note in view.notes]
    verdicts = [Section(plain(view.report.model), [Bullets(view.verdict_lines)]) for view in runs.views]
    folders = [say("file.run", path=view.summary.folder.path) for view in runs.views]
    report = replace(
        ranking,
        sections=[*ranking.sections, *verdicts],
        data=data | {"stopped": runs.stopped, "notes": runs.notes},
        notes=[*ranking.notes, *runs.notes, *notes],
        files=[*ranking.files, *folders],
    )
    return output.show(report, runs.problem)
