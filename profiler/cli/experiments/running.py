"""Run an experiment in a terminal, or hand it to a detached job."""

from dataclasses import asdict, replace

import click

from ...core.errors import BadInput, ClawprofError
from ...core.json_access import Json
from ...experiments.ab import RealExperiment
from ...experiments.change import SetupChange
from ...experiments.report.experiment_progress import ExperimentProgressText
from ...experiments.report.experiment_view import ExperimentView, Work
from ...experiments.tune import Tuning
from ...jobs import consent
from ...openclaw.agent_shell import is_run_by_agent
from ...openclaw.errors import CopyUnconfined
from ...render.progress import show_progress
from ...render.report import Prose, Report, Section
from .. import signals
from ..follow import report_next
from ..output import Output
from . import lifecycle
from .lifecycle import ExperimentRequest

_KEYS_OF_REAL_RUN = (
    *("score", "round_ms", "comparison", "simulated", "partial", "metrics_files"),
    *("tokens", "tokens_source", "expected_tokens"),
)


def _set_up(request: ExperimentRequest, output: Output) -> Work:
    """Set up the experiment. If its copies cannot be confined, ask whether to go on without the sandbox."""
    try:
        return request.set_up(output.fetching)
    except CopyUnconfined as problem:
        if not output.ask(output.say("copy.ask_unconfined", **problem.values)):
            raise
    return replace(request, options=replace(request.options, no_sandbox=True)).set_up(output.fetching)


def _describe_plan(view: ExperimentView) -> Json:
    return view.as_json() | {"verdict": None, "headline": None}


def _show_plan(work: Work, output: Output) -> int:
    view = lifecycle.build_view(work, output.say)
    if not work.can_run:
        return output.show(view.build_report())
    return output.show(Report(None, [Section("", [Prose(view.proposal_lines())])], _describe_plan(view)))


def _prepare(request: ExperimentRequest, output: Output) -> Work:
    work = _set_up(request, output)
    with show_progress() as progress:
        signals.run(work.prepare(ExperimentProgressText(progress, work.options, output.say)))
    return work


def _run(work: Work, output: Output, *, is_agreed: bool) -> tuple[Report, ClawprofError | None]:
    say, store = output.say, lifecycle.ExperimentStore(output.say)
    if work.can_run:
        view, is_costly = lifecycle.build_view(work, say), isinstance(work, RealExperiment)
        for line in view.proposal_lines() if is_costly else view.plan:
            output.tell(line)
        if is_costly and not (is_agreed or output.ask(say("suite.cost.ask"))):
            return Report(None, [], _describe_plan(view)), BadInput("not_agreed")
        with show_progress() as progress:
            signals.run(work.run(ExperimentProgressText(progress, work.options, say), store.store))
    stored = store.store(work)
    return stored.view.build_report(), stored.problem


def _add_confirmation(tuning: Report, on_model: Report) -> Report:
    """Add the run of `tune`'s patch on the user's own model to its report."""
    if not (header := on_model.header):
        return tuning
    section = Section(header.headline, [*header.blocks, *header.verdict])
    measured = {key: on_model.data[key] for key in _KEYS_OF_REAL_RUN}
    return replace(
        tuning,
        sections=[*tuning.sections, section],
        data=tuning.data | measured | {"confirmation": on_model.data["verdict"]},
        notes=[*dict.fromkeys([*tuning.notes, *on_model.notes])],
        files=[*tuning.files, *on_model.files],
    )


def run_experiment(request: ExperimentRequest, output: Output, *, detach: bool, agreed: str | None = None) -> int:
    """`agreed` is the id of a cost that the user has agreed to through the agent, or "" for their own bare `--yes`."""
    say, dry_run = output.say, request.options.dry_run
    if agreed and (dry_run or not detach):
        raise click.UsageError("--yes ID goes with --detach alone.", click.get_current_context())
    if agreed == "" and (detach or is_run_by_agent()):
        raise BadInput("yes_by_agent")
    if agreed:
        return report_next(consent.start_agreed_job("experiment", agreed), output)
    if detach and not dry_run:
        return report_next(consent.start_proposal("experiment", asdict(request), say.language), output)
    work = _prepare(request, output)
    if dry_run:
        return _show_plan(work, output)
    report, problem = _run(work, output, is_agreed=agreed is not None)
    if isinstance(work, Tuning) and work.patch and request.options.real and request.options.real.is_asked_for:
        on_model = ExperimentRequest("ab", work.options, SetupChange(patch=work.patch))
        try:
            confirmation, problem = _run(_prepare(on_model, output), output, is_agreed=agreed is not None)
            report = _add_confirmation(report, confirmation)
        except ClawprofError as failure:  # The patch is shown all the same.
            problem = failure
    return output.show(report, problem)
