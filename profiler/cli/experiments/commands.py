"""`clawprof ab` and `clawprof tune`."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

import click

from ...experiments.change import SetupChange
from ...experiments.options import ExperimentOptions
from ...experiments.report.experiment_progress import ExperimentProgressText
from ...jobs import consent
from ...openclaw.errors import CopyUnconfined
from ...render.progress import show_progress
from ...render.report import Prose, Report, Section
from .. import options, signals
from ..follow import report_next
from ..output import Function, Output, combine_decorators, with_output
from . import lifecycle
from .lifecycle import ExperimentRequest


def _experiment_options(default_tokens: int) -> Callable[[Function], Function]:
    return combine_decorators(
        options.number("--max-rounds", "Rounds a side before a comparison is inconclusive", 10, 100),
        options.number("--max-tokens", "Stop before the experiment takes more tokens than this", default_tokens),
        options.agent,
        options.prompts,
        options.timeout,
        options.error_url,
        click.option(
            "--dry-run", is_flag=True, help="Show what would be tried, and its cost. Starts none of your programs."
        ),
        click.option("--no-sandbox", is_flag=True, help="Let the copies' plugins and MCP servers write where you can."),
        click.option("--detach", is_flag=True, help="For the agent: print the cost; with --yes, start it detached."),
        options.agreed,
    )


@click.command()
@click.option("--openclaw", metavar="VERSION", help="Another release, or 'latest'.")
@options.model
@options.thinking
@click.option("--set", "typed", multiple=True, metavar="KEY=VALUE", help="Another config value. May be repeated.")
@click.option(
    "--without-skill", "without_skills", multiple=True, metavar="NAME", help="A skill to turn off. May be repeated."
)
@_experiment_options(5_000_000)
@with_output
def ab(output: Output, **flags: Any) -> int:
    """Measure a change before you make it, on two private copies of your set-up."""
    change = SetupChange(**{field.name: flags.pop(field.name) for field in fields(SetupChange)})
    return _run_experiment(change, output, **flags)


@click.command()
@_experiment_options(15_000_000)
@with_output
def tune(output: Output, **flags: Any) -> int:
    """Find the settings that make your set-up faster, and prove it on private copies. Changes nothing."""
    return _run_experiment(None, output, **flags)


def _set_up(request: ExperimentRequest, output: Output) -> lifecycle.Work:
    """Set up the experiment. If its copies cannot be confined, ask whether to go on without the sandbox."""
    try:
        return request.set_up(output.fetching)
    except CopyUnconfined as problem:
        if not output.ask(output.say("copy.ask_unconfined", **problem.values)):
            raise
    return replace(request, options=replace(request.options, no_sandbox=True)).set_up(output.fetching)


def _run_experiment(
    change: SetupChange | None, output: Output, *, detach: bool, agreed: str | None, **flags: Any
) -> int:
    request = ExperimentRequest(ExperimentOptions(**flags), change)
    say, dry_run = output.say, request.options.dry_run
    if agreed and (dry_run or not detach):
        raise click.UsageError("--yes goes with --detach alone.", click.get_current_context())
    if detach and not dry_run:
        return report_next(
            consent.start_agreed_job("experiment", agreed)
            if agreed
            else consent.start_proposal("experiment", request.to_json(), say.language),
            output,
        )
    work, store = _set_up(request, output), lifecycle.ExperimentStore(say)

    async def prepare_and_run() -> None:
        with show_progress() as progress:
            progress_text = ExperimentProgressText(progress, work.options.max_rounds, say)
            await work.prepare(progress_text)
            if work.cost and not dry_run:
                for line in lifecycle.build_view(work, say).proposal_lines():
                    progress.note(line)
                await work.run(progress_text, store.store)

    signals.run(prepare_and_run())
    if dry_run:
        view = lifecycle.build_view(work, say)
        if not work.cost:
            return output.show(view.build_report())
        data = view.as_json() | {"verdict": None, "headline": None}
        return output.show(Report(None, [Section("", [Prose(view.proposal_lines())])], data))
    stored = store.store(work)
    return output.show(stored.view.build_report(), stored.problem)
