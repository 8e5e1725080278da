"""Turn a run's folder into its two reports."""

from ...core import writing
from ...render.html import render_page
from ...render.text import Translator
from ..run_folder import RunFolder
from ..summary import Summary
from .suite_report import build_report
from .suite_view import SuiteView


def publish(folder: RunFolder, other: Summary | None, say: Translator) -> SuiteView:
    summary = Summary(folder)
    view = summary.suite.import_view()(summary, other, say)
    folder.write(folder.report_file, writing.format_json(view.content))
    folder.write(folder.page_file, render_page(view.add_attempts(build_report(view)), say))
    return view
