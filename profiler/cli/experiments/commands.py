"""`clawprof ab` and `clawprof tune`."""

from collections.abc import Callable
from typing import Any

import click

from ...core.json_access import Json
from ...experiments.report.experiment_progress import ExperimentProgressText
from ...jobs import consent
from ...openclaw.errors import CopyUnconfined
from ...render.progress import show_progress
from ...render.report import Prose, Report, Section
from .. import options, signals
from ..follow import report_next
from ..output import Function, Output, stack, with_output
from . import lifecycle


def _terms(default_tokens: int) -> Callable[[Function], Function]:
    return stack(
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
@_terms(5_000_000)
@with_output
def ab(output: Output, **flags: Any) -> int:
    """Measure a change before you make it, on two private copies of your set-up."""
    change = {name: flags.pop(name) for name in ("openclaw", "model", "thinking", "typed", "without_skills")}
    return _conduct({"change": change}, output, **flags)


@click.command()
@_terms(15_000_000)
@with_output
def tune(output: Output, **flags: Any) -> int:
    """Find the settings that make your set-up faster, and prove it on private copies. Changes nothing."""
    return _conduct({}, output, **flags)


def _begin(values: Json, output: Output) -> lifecycle.Work:
    try:
        return lifecycle.begin(values, output.fetching)
    except CopyUnconfined as problem:
        if not output.ask(output.say("copy.ask_unconfined", **problem.values)):
            raise
    return lifecycle.begin(values | {"terms": values["terms"] | {"no_sandbox": True}}, output.fetching)


def _conduct(values: Json, output: Output, *, dry_run: bool, detach: bool, agreed: str | None, **terms: Any) -> int:
    values, say = values | {"terms": terms | {"dry_run": dry_run}}, output.say
    if agreed and (dry_run or not detach):
        raise click.UsageError("--yes goes with --detach alone.", click.get_current_context())
    if detach and not dry_run:
        return report_next(
            consent.start_agreed_job("experiment", agreed)
            if agreed
            else consent.start_proposal("experiment", values, say.language),
            output,
        )
    work, shelf = _begin(values, output), lifecycle.ExperimentStore(say)

    async def conduct() -> None:
        with show_progress() as progress:
            narrator = ExperimentProgressText(progress, work.options.max_rounds, say)
            await work.prepare(narrator)
            if work.cost and not dry_run:
                for line in lifecycle.view_of(work, say).proposal():
                    progress.note(line)
                await work.run(narrator, shelf.store)

    signals.run(conduct())
    if dry_run:
        view = lifecycle.view_of(work, say)
        if not work.cost:
            return output.show(view.build_report())
        data = view.as_json() | {"verdict": None, "headline": None}
        return output.show(Report(None, [Section("", [Prose(view.proposal())])], data))
    stored = shelf.store(work)
    return output.show(stored.view.build_report(), stored.problem)
