"""`clawprof suite`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from ..base.problems import BadInput, Unavailable
from ..base.shapes import Json
from ..openclaw import config
from ..report import board_view, progress, suite_progress, suite_view, terminal
from ..report.text import plain
from ..suites import catalogue, options, running, sandbox
from ..suites.cua import dataset
from ..suites.graders import Graders
from ..suites.pinchbench import checkout, mocks
from ..suites.planning import AnyPlan
from ..suites.suite import TaskSet
from ..suites.summary import Summary
from . import board, suite_check, suite_job, suite_options, suite_results, suite_runs, suite_screens
from .output import Output, with_output


@click.group(commands=[suite_check.check, suite_job.start])
def suite() -> None:
    """Measure accuracy: an agent's on private and confined gateways, or a vision model's."""


@suite.command("list")
@click.argument("suite", metavar="[NAME]", required=False)
@suite_options.selection
@with_output
def list_tasks(output: Output, /, **flags: Any) -> None:
    """List the suites, or one suite's tasks."""
    say, out = output.say, terminal.console()
    if not flags["suite"]:
        lines = (f"{name}  {say(f'suite.about.{name}')}" for name in options.NAMES)
        output.result({"suites": list(options.NAMES)}, "\n".join(lines))
        return
    asked = options.checked(options.given(flags, (), {}))
    found: TaskSet
    if asked.suite == "cua":
        found = dataset.load(asked)
    else:
        with catalogue.opened(asked, output.fetching) as (found, _):
            pass
    tasks = found.select(asked)
    problems = {task.id: say.problem(task.obstacle) for task in tasks if task.obstacle}
    if output.as_json:
        fields = ("id", "category", "grading", "name", "difficulty", "kind", "timeout_s")
        rows = [{name: getattr(task, name) for name in fields} | {"problem": problems.get(task.id)} for task in tasks]
        output.data({"tasks": rows, "task_commit": found.origin.commit})
        return
    headers = [say(f"suite.column.{name}") for name in ("task", "title", "category", "difficulty", "grading", "limit")]
    cells = (
        [
            task.id,
            plain(task.name_en if task.name_en and say.language == "en" else task.name, 50),
            suite_view.category_name(asked.suite, task.category, say),
            say(f"suite.difficulty.{task.difficulty}") if task.difficulty else "",
            say(f"cua.kind.{task.kind}" if task.kind else f"suite.grading.{task.grading}"),
            "" if task.kind else f"{task.timeout_s:g} s",
        ]
        for task in tasks
    )
    out.print(terminal.table(headers, cells, right=(5,)))
    notes = [say("suite.skipped", task=task, reason=reason) for task, reason in list(problems.items())[:10]]
    notes += [say("suite.more_skipped", count=len(problems) - 10)] * (len(problems) > 10)
    terminal.ending(out, notes, [say("suite.listed", count=len(tasks), path=found.root)])


@suite.command()
@click.argument("suite", metavar="[NAME]", default="pinchbench")
@suite_options.bench_root
@with_output
def prepare(output: Output, /, **flags: Any) -> None:
    """Fetch a suite's tasks, or verify a folder that has them."""
    asked, say = options.checked(options.given(flags, (), {})), output.say
    if (name := catalogue.name_of(asked.suite)) != "pinchbench":
        output.result({"fetched": False}, say("suite.nothing_to_fetch", suite=name))
        return
    root: Path = asked.bench_root or checkout.default_root()
    if fetched := checkout.is_absent(root):
        output.tell(say("suite.cloning", path=root))
        checkout.clone(root)
    checkout.verify(root)
    changed, notes = checkout.changed(root), []
    if changed:
        notes.append(say("suite.checkout_changed", count=len(changed), files=", ".join(changed[:5])))
    try:
        mocks.install(set(mocks.PROGRAMS), output.fetching)
    except Unavailable as problem:
        notes.append(say("suite.no_mocks", reason=say.problem(problem)))
    content = {
        "commit": checkout.COMMIT,
        "bench_root": str(root),
        "fetched": fetched,
        "changed": changed,
        "notes": notes,
    }
    output.result(
        content, "\n".join([say("suite.prepared", commit=checkout.COMMIT, path=root), *(f"! {n}" for n in notes)])
    )


@suite.command()
@suite_options.run
@with_output
def run(output: Output, /, **flags: Any) -> int:
    """Run pinchbench, zh, cua, or a folder of your own tasks. Finished attempts are kept, whatever happens."""
    say, values = output.say, suite_options.values(flags, config.load())

    @contextmanager
    def tracking(plan: AnyPlan, wanted: suite_runs.Wanted) -> Iterator[suite_progress.Tracker]:
        if len(plans) > 1:
            output.tell(plain(plan.run.setup.model))
        with progress.reporting(say("suite.starting"), len(wanted)) as report:
            yield suite_progress.Tracker(plan, len(wanted), say, report, output.tell)

    with suite_runs.planned(values, output.fetching) as plans:
        for line in suite_runs.outlook(plans, say):
            output.tell(line)
        made = suite_runs.make(plans, say, tracking)
    if len(plans) == 1:
        return suite_results.present(made.views[0], made.problem, output)
    return _ranked(made, output)


def _ranked(made: suite_runs.Made, output: Output) -> int:
    say = output.say
    ranked = board.publish([view.summary.folder.path for view in made.views], say)
    content: Json = {"runs": [view.content for view in made.views], "board": ranked.content}
    content |= {"stopped": made.stopped, "notes": made.notes}
    if not output.as_json:
        board_view.show(ranked)
        folders = (say("file.run", path=view.summary.folder.path) for view in made.views)
        terminal.ending(terminal.console(), made.remarks, folders)
    if made.problem:
        return output.fail(made.problem, content)
    if output.as_json:
        output.data(content)
    return 0


@suite.command()
@click.argument("suite", metavar="NAME")
@click.argument("run_dir", required=False)
@click.option("--replies", metavar="FILE", help="cua: grade these rows of id and raw_response, in place of a run.")
@click.option("--model", metavar="NAME", help="cua: the model that gave --replies. Its preset is used.")
@suite_options.coordinates
@suite_options.selection
@suite_options.destination
@suite_options.grader_parallel
@suite_options.compare
@suite_options.no_sandbox
@with_output
def grade(output: Output, /, run_dir: str | None, replies: str | None, **flags: Any) -> int:
    """Grade a stored run again, or a file of replies. The model is not asked."""
    values = options.given(flags, (), {})
    only_for_replies = ("model", "instructions", "variant", "task", "category", "output", "run_name")
    if run_dir and (name := "replies" if replies else next((n for n in only_for_replies if n in values), None)):
        raise BadInput("option_misplaced", option="--" + name.replace("_", "-"), suite="RUN_DIR")
    if values.get("suite") == "cua":
        return suite_screens.grade(values, run_dir, replies, output)
    if not run_dir:
        raise BadInput("grade_what")
    folder = suite_results.stored(run_dir, catalogue.name_of(values["suite"]))
    other, stored = suite_results.baseline(values), folder.run()
    asked = options.resumed(stored.options, values)
    with folder.locked(), catalogue.opened(asked, output.fetching) as (found, snapshots):
        confinement = sandbox.confinement(wanted=not asked.no_sandbox, hidden=(found.root, folder.path.parent))
        judge = found.judge.configured(config.load().env)
        graders = Graders(confinement, snapshots, asked.timeout_multiplier)
        tasks = running.unchanged_tasks(folder, found, graders)
        grading = found.grading(graders, judge, stored.setup.seed or 0)
        with progress.counting(output.say("suite.grading")) as advance:
            work = running.grade_again(folder, found, tasks, grading, asked.grader_parallel, advance)
            problem = suite_results.outcome(work)
        return suite_results.conclude(folder, other, problem, output)


@suite.command()
@click.argument("run_dir")
@suite_options.compare
@with_output
def report(output: Output, /, run_dir: str, compare: str | None) -> int:
    """Show a stored run, and write its reports again."""
    folder = suite_results.stored(run_dir, None)
    other = Summary(suite_results.stored(compare, folder.run().suite)) if compare else None
    return suite_results.conclude(folder, other, None, output)
