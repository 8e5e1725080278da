"""What `clawprof suite grade` and `check` do for cua, which needs no sandbox and no judge."""

import os
from pathlib import Path

from ...core.errors import BadInput
from ...core.json_access import Json
from ...render import progress, terminal
from ...suites import run_options, run_plan
from ...suites.cua import dataset, dataset_validation, regrading
from ...suites.run_options import SuiteOptions
from ..output import Output
from . import reports

_MOST_FAILURES = 30


def grade(values: Json, run_dir: str | None, replies: str | None, output: Output) -> int:
    given, other = run_options.checked(values), reports.baseline(values)
    if run_dir:
        folder = reports.stored(run_dir, "cua")
        with folder.locked():
            regrading.grade_again(folder, run_options.resumed(folder.run().options, values), given)
    elif replies:
        folder = run_plan.folder_for(given)
        regrading.import_replies(Path(os.path.expanduser(replies)).absolute(), given, folder)
    else:
        raise BadInput("grade_what")
    return reports.conclude(folder, other, None, output)


def check(asked: SuiteOptions, output: Output) -> int:
    say, found = output.say, dataset.load(asked)
    tasks, failures = found.select(asked), {}
    sound: set[str] = set()
    with progress.counting(say("cua.checking")) as advance:
        for task in tasks:
            failures[task.id] = list(map(say.problem, dataset_validation.failures(found.items[task.id], found, sound)))
            advance(len(tasks))
    failed = [f"{task}: {line}" for task, lines in failures.items() for line in lines]
    if output.as_json:
        rows = [{"id": task, "passed": not lines, "failures": lines} for task, lines in failures.items()]
        output.data({"passed": not failed, "tasks": rows})
    else:
        more = [say("proof.more", count=len(failed) - _MOST_FAILURES)] * (len(failed) > _MOST_FAILURES)
        total = say("cua.checked", passed=sum(not lines for lines in failures.values()), tasks=len(tasks))
        terminal.ending(terminal.console(), failed[:_MOST_FAILURES] + more, [total])
    return int(bool(failed))
