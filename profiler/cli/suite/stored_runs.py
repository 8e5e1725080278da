"""`clawprof suite grade` and `report`."""

from typing import Any

import click

from ...core.errors import BadInput
from ...core.json_access import Json
from ...openclaw.config import config_file
from ...render import progress, units
from ...suites import run_options
from ...suites.summary import Summary
from ..output import Output, with_output
from . import reports, run_flags, screens

# Of the default limit, for each verdict. The average one takes under a third of it.
_JUDGE_PROMPT_TOKENS = 50_000


@click.command()
@click.argument("suite", metavar="NAME")
@click.argument("run_dir", required=False)
@click.option("--replies", metavar="FILE", help="cua: grade these rows of id and raw_response, in place of a run.")
@click.option("--model", metavar="NAME", help="cua: the model that gave --replies. Its preset is used.")
@run_flags.coordinates
@run_flags.selection
@run_flags.destination
@run_flags.grader_parallel
@run_flags.limits
@run_flags.compare
@run_flags.no_sandbox
@with_output
def grade(output: Output, /, run_dir: str | None, replies: str | None, **flags: Any) -> int:
    """Grade a stored run again, or a file of replies. The model is not asked."""
    values = run_options.given(flags, (), {})
    only_for_replies = ("model", "instructions", "variant", "task", "category", "output", "run_name")
    if run_dir and (name := "replies" if replies else next((n for n in only_for_replies if n in values), None)):
        raise BadInput("option_misplaced", option="--" + name.replace("_", "-"), suite="RUN_DIR")
    if values.get("suite") == "cua":
        return screens.grade(values, run_dir, replies, output)
    if not run_dir:
        raise BadInput("grade_what")
    return _grade_agent(values, run_dir, output)


def _grade_agent(values: Json, run_dir: str, output: Output) -> int:
    from ...suites import execution, registry
    from ...suites.agent.graders import Graders
    from ...suites.agent.sandbox import bubblewrap  # A third of a second, which cua does without.
    from ...suites.budget import SuiteBudget

    folder = reports.stored(run_dir, run_options.name_of(values["suite"]))
    other, stored = reports.baseline(values), folder.run()
    asked = run_options.resumed(stored.options, values)
    with folder.locked(), registry.opened(asked, output.fetching) as (found, snapshots):
        confinement = bubblewrap.confinement(wanted=not asked.no_sandbox, hidden=(found.root, folder.path.parent))
        judge = found.judge.configured(config_file.load().env, budget := SuiteBudget())
        judged = stored.samples * sum(task.grading != "automated" for task in stored.tasks)
        given = run_options.checked(values)  # The run's own limits were for making it.
        tokens = given.max_tokens or (judged + 2) * (_JUDGE_PROMPT_TOKENS + judge.max_tokens)
        budget.set_limits(tokens, given.max_cost, tokens)
        if judged and judge.usable:
            output.tell(output.say("suite.grade.limit", count=judged, tokens=units.whole(tokens)))
        graders = Graders(confinement, snapshots, asked.timeout_multiplier)
        tasks = execution.unchanged_tasks(folder, found, graders)
        grading = found.grading(graders, judge, stored.setup.seed or 0)
        with progress.counting(output.say("suite.grading")) as advance:
            work = execution.grade_again(folder, found, tasks, grading, asked.grader_parallel, advance)
            problem = reports.outcome(work)
        return reports.conclude(folder, other, problem, output)


@click.command()
@click.argument("run_dir")
@run_flags.compare
@with_output
def report(output: Output, /, run_dir: str, compare: str | None) -> int:
    """Show a stored run, and write its reports again."""
    folder = reports.stored(run_dir, None)
    other = Summary(reports.stored(compare, folder.run().suite)) if compare else None
    return reports.conclude(folder, other, None, output)
