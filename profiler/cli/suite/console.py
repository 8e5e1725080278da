"""What several suite commands need: a console for the suite, the run to compare with, and the printing of a run."""

from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from ...core.errors import ClawprofError, Interrupted
from ...render.progress import show_progress
from ...suites.report.suite_report import build_report
from ...suites.report.suite_view import SuiteView
from ...suites.run_folder import RunFolder
from ...suites.suite import Console
from ...suites.summary import Summary
from .. import signals
from ..output import Output


def try_run(work: Coroutine[Any, Any, None]) -> ClawprofError | None:
    """Return what ended the work early, so that the finished part can still be reported."""
    try:
        signals.run(work)
    except Interrupted:
        return Interrupted("suite_interrupted")
    except ClawprofError as problem:
        return problem
    return None


def create_console(output: Output) -> Console:
    return Console(output.say, output.tell, output.fetching, show_progress, try_run, signals.run)


def read_compared_run(path: Path | str | None, suite: str) -> Summary | None:
    """Call this before the work, so that a wrong name costs nothing."""
    return Summary(RunFolder.find(str(path), suite)) if path else None


def print_run(view: SuiteView, problem: ClawprofError | None, output: Output) -> int:
    if output.as_json:
        output.tell(output.say("file.run", path=view.summary.folder.path))
    elif problem and not view.summary.rows:
        return output.fail(problem)
    return output.show(build_report(view), problem)
