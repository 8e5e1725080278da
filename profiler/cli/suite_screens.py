"""What `clawprof suite grade` and `check` do for cua, which needs no sandbox and no judge."""

import os
from pathlib import Path

from ..base.problems import BadInput
from ..base.shapes import Json
from ..report import bars, terminal
from ..suites import options, plan
from ..suites.cua import dataset, proving, regrading
from ..suites.options import Options
from . import suite_results
from .output import Output

_MOST_FAILURES = 30


def grade(values: Json, run_dir: str | None, replies: str | None, output: Output) -> int:
    given, other = options.checked(values), suite_results.baseline(values)
    if run_dir:
        folder = suite_results.stored(run_dir, "cua")
        with folder.locked():
            regrading.grade_again(folder, options.resumed(folder.run().options, values), given)
    elif replies:
        folder = plan.folder_for(given)
        regrading.import_replies(Path(os.path.expanduser(replies)).absolute(), given, folder)
    else:
        raise BadInput("grade_what")
    return suite_results.conclude(folder, other, None, output)


def check(asked: Options, output: Output) -> int:
    say, found = output.say, dataset.load(asked)
    tasks, failures = found.select(asked), {}
    sound: set[str] = set()
    with bars.counting(say("cua.checking")) as advance:
        for task in tasks:
            failures[task.id] = list(map(say.problem, proving.failures(found.items[task.id], found, sound)))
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
