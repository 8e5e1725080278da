"""`clawprof trend`."""

import click

from ..speed.report.trend_view import TrendView
from ..speed.results import store
from ..speed.results.trend import load_trend
from . import options
from .output import Output, with_output
from .pages import PageFile


@click.command()
@click.option("--model", metavar="REF", help="Only the runs that this provider/model answered.")
@options.days(default=None)
@options.number("--last", "Rows of the table", 15)
@options.out
@with_output
def trend(output: Output, model: str | None, days: int | None, last: int, out: str | None) -> None:
    """Show the score and metrics over time, and where the set-up changed."""
    say, file = output.say, PageFile(out, "trend.html")
    view = TrendView(load_trend(model, days), say)
    report = view.build_report(last)
    empty = "trend.no_match" if model or days else "trend.none"
    output.show(file.publish(report, say, say(empty, path=store.get_results_dir())))
