"""`clawprof suite list` and `prepare`."""

from pathlib import Path
from typing import Any

import click

from ...core.errors import Unavailable
from ...render import terminal
from ...render.text import plain
from ...suites import registry, run_options
from ...suites.cua import dataset
from ...suites.pinchbench import checkout, mocks
from ...suites.report import suite_view
from ...suites.selection import TaskSet
from ..output import Output, with_output
from . import run_flags


@click.command("list")
@click.argument("suite", metavar="[NAME]", required=False)
@run_flags.selection
@with_output
def list_tasks(output: Output, /, **flags: Any) -> None:
    """List the suites, or one suite's tasks."""
    say, out = output.say, terminal.console()
    if not flags["suite"]:
        lines = (f"{name:12}{say(f'suite.about.{name}')}" for name in run_options.NAMES)
        output.result({"suites": list(run_options.NAMES)}, "\n".join(lines))
        return
    asked = run_options.checked(run_options.given(flags, (), {}))
    found: TaskSet
    if asked.suite == "cua":
        found = dataset.load(asked)
    else:
        with registry.opened(asked, output.fetching) as (found, _):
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


@click.command()
@click.argument("suite", metavar="[NAME]", default="pinchbench")
@run_flags.bench_root
@with_output
def prepare(output: Output, /, **flags: Any) -> None:
    """Fetch a suite's tasks, or verify a folder that has them."""
    asked, say = run_options.checked(run_options.given(flags, (), {})), output.say
    if (name := run_options.name_of(asked.suite)) != "pinchbench":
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
