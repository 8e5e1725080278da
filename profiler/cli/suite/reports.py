"""Turn a run's folder into its two reports."""

from collections.abc import Coroutine
from typing import Any

from ...core import writing
from ...core.errors import BadInput, ClawprofError, Interrupted
from ...core.json_access import Json
from ...render.text import Translator
from ...suites import run_options
from ...suites.cua.report import cua_page
from ...suites.cua.report.cua_view import CuaView
from ...suites.report import suite_page, suite_view
from ...suites.report.suite_view import SuiteView
from ...suites.run_folder import RunFolder
from ...suites.summary import Summary
from .. import signals
from ..output import Output


def stored(name: str, suite: str | None) -> RunFolder:
    folder = RunFolder.named(name)
    if suite and (found := folder.run().suite) != suite:
        raise BadInput("other_suite", path=folder.path, found=found, wanted=suite)
    return folder


def baseline(values: Json) -> Summary | None:
    """Read before the work, so that a wrong name costs nothing."""
    asked = run_options.checked(values)
    return Summary(stored(str(asked.compare), run_options.name_of(asked.suite))) if asked.compare else None


def outcome(work: Coroutine[Any, Any, None]) -> ClawprofError | None:
    """What was finished is still reported when the work ends early."""
    try:
        signals.run(work)
    except Interrupted:
        return Interrupted("suite_interrupted")
    except ClawprofError as problem:
        return problem
    return None


def publish(folder: RunFolder, other: Summary | None, say: Translator) -> SuiteView:
    summary = Summary(folder)
    view = (CuaView if summary.run.suite == "cua" else SuiteView)(summary, other, say)
    writing.replace(folder.report_file, writing.as_json(view.content))
    writing.replace(folder.page_file, cua_page.render(view) if isinstance(view, CuaView) else suite_page.render(view))
    return view


def conclude(folder: RunFolder, other: Summary | None, problem: ClawprofError | None, output: Output) -> int:
    return present(publish(folder, other, output.say), problem, output)


def present(view: SuiteView, problem: ClawprofError | None, output: Output) -> int:
    if output.as_json:
        output.tell(output.say("file.run", path=view.summary.folder.path))
    elif view.summary.rows or not problem:
        suite_view.show(view)
    if problem:
        return output.fail(problem, view.content)
    if output.as_json:
        output.data(view.content)
    return 0
