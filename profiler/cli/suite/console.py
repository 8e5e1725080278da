"""What several suite commands need: a console for the suite, the run to compare with, and the printing of a run."""

from collections.abc import Coroutine
from functools import partial
from pathlib import Path
from typing import Any

from ...core.errors import BadInput, ClawprofError, Interrupted
from ...openclaw.agent_shell import is_run_by_agent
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


def require_consent(output: Output, suite: str, *, agreed: bool) -> None:
    """`agreed` is the flag `--yes`, which only a person can give."""
    if is_run_by_agent():
        raise BadInput("consent_by_agent", suite=suite)
    if not (agreed or output.ask(output.say("suite.cost.ask"))):
        raise BadInput("consent_missing", suite=suite)


def create_console(output: Output, *, agreed: bool = False) -> Console:
    consent = partial(require_consent, output, agreed=agreed)
    return Console(output.say, output.tell, output.fetching, show_progress, try_run, signals.run, consent)


def read_compared_run(path: Path | str | None, suite: str) -> Summary | None:
    """Call this before the work, so that a wrong name costs nothing."""
    return Summary(RunFolder.find(str(path), suite)) if path else None


def print_run(view: SuiteView, problem: ClawprofError | None, output: Output) -> int:
    if output.as_json:
        output.tell(output.say("file.run", path=view.summary.folder.path))
    elif problem and not view.summary.rows:
        return output.fail(problem)
    return output.show(build_report(view), problem)
