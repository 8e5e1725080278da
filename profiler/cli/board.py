"""`clawprof board`."""

import os
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import click

from ..board import attempt_costs, sources, tags
from ..board.attempt_costs import Pricing
from ..board.board import Board
from ..board.report import board_csv
from ..board.report.board_report import build_report
from ..board.report.board_view import BoardView
from ..core import paths
from ..core.errors import BadInput
from ..render.html import render_page
from ..render.report import Report
from ..render.text import Translator
from ..suites.run_folder import RunFolder
from . import pages
from .output import Output, with_card, with_output


def _choose_page_file(name: str | None, inputs: Iterable[Path]) -> Path:
    """Choose where the page goes. It may not overwrite an input or an input's report, under any name."""
    if name is None:
        return paths.get_home_dir() / "boards" / f"board_{datetime.now():%Y%m%d_%H%M%S_%f}.html"
    path = Path(os.path.abspath(os.path.expanduser(name)))
    real = Path(os.path.realpath(path))
    protected = {Path(os.path.realpath(each)) for file in inputs for each in (file, file.with_suffix(".html"))}
    if real in protected or ((run := RunFolder(real.parent)).exists and real == run.page_file):
        raise BadInput("board_overwrite", path=path)
    if os.path.isdir(real) or real.suffix.lower() not in (".html", ".htm"):
        raise BadInput("board_not_html", path=path)
    return path


def _publish(ranked: Board, page_file: Path, say: Translator) -> tuple[BoardView, Report]:
    view = BoardView(ranked, page_file, say)
    report = build_report(view)
    pages.write(page_file, render_page(report, say))
    return view, report


def publish(paths: Sequence[Path], say: Translator) -> tuple[BoardView, Report]:
    """Rank these runs with the default options, and write the page."""
    return _publish(Board(sources.read(paths), Pricing(None, None, None), {}), _choose_page_file(None, ()), say)


def _check_rate(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 1 <= value <= 100:  # A value below 1 is the inverse rate.
        raise click.BadParameter("must be the CNY for one dollar, from 1 to 100.")
    return value


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--out", "page", metavar="FILE", help="Write the HTML report here. Default: in CLAWPROF_HOME/boards.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "markdown", "csv"]),
    default="text",
    help="What to print. Default: text.",
)
@click.option(
    "--tag", "tag_specs", multiple=True, metavar="NAME=MODEL[,MODEL...]", help="Average these models. * is any text."
)
@click.option("--prices", "price_file", metavar="FILE", help="JSON or YAML, with prices for a million tokens.")
@click.option(
    "--currency",
    type=click.Choice(attempt_costs.CURRENCIES, case_sensitive=False),
    metavar="[USD|CNY]",
    help="Show prices in this. Default: that of the prices file, else USD.",
)
@click.option("--rate", type=float, callback=_check_rate, metavar="CNY", help="CNY for a dollar. None is ever assumed.")
@with_card
@with_output
def board(
    output: Output,
    paths: tuple[str, ...],
    page: str | None,
    output_format: str,
    tag_specs: tuple[str, ...],
    price_file: str | None,
    currency: str | None,
    rate: float | None,
) -> None:
    """Rank models by their stored runs, with time and price.

    A PATH is a suite run, a speed result, a PinchBench result file, or a folder of those.
    Default: all in CLAWPROF_HOME.
    """
    if output.as_json and output_format != "text":
        raise click.BadParameter(f"{output_format} cannot be used with --json.", param_hint="'--format'")
    say, tag_patterns = output.say, tags.parse(tag_specs)
    price_files = [] if price_file is None else [Path(os.path.expanduser(price_file))]
    pricing = Pricing(attempt_costs.read_price_list(price_files[0]) if price_files else None, currency, rate)
    found = sources.read([Path(path) for path in paths])
    results = [speed.path for speed in found.speeds] + [each.path for each in found.entries if each.path.is_file()]
    view, report = _publish(Board(found, pricing, tag_patterns), _choose_page_file(page, results + price_files), say)
    if output_format != "csv":
        output.as_markdown = output_format == "markdown"
        output.show(report)
        return
    for line in view.content["notes"]:
        output.tell(f"! {line}")
    sys.stdout.buffer.write(board_csv.as_csv(view))
    sys.stdout.flush()
    output.tell(say("file.report", path=view.page_file))
