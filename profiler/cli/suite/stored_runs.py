"""`clawprof suite grade` and `report`."""

import os
from pathlib import Path
from typing import Any

import click

from ...core.errors import BadInput
from ...suites import option_sources
from ...suites.report.publishing import publish
from ...suites.run_folder import RunFolder
from ...suites.run_options import spell_flag
from ..output import Output, with_card, with_output
from . import run_flags
from .console import create_console, print_run, read_compared_run


@click.command()
@click.argument("suite", metavar="NAME")
@click.argument("run_dir", required=False)
@click.option("--replies", metavar="FILE", help="cua: grade these rows of id and raw_response, in place of a run.")
@click.option("--model", metavar="NAME", help="cua: the model that gave --replies. Its preset is used.")
@run_flags.add_suite_flags("grade")
@run_flags.selection
@run_flags.destination
@run_flags.grader_parallel
@run_flags.limits
@run_flags.compare
@run_flags.no_sandbox
@run_flags.agreed
@with_output
def grade(output: Output, /, run_dir: str | None, replies: str | None, agreed: bool, **flags: Any) -> int:
    """Grade a stored run again, or a file of replies. The model is not asked."""
    suite, options = option_sources.parse(option_sources.merge(flags))
    misplaced = ["replies"] if replies else [name for name in options.FOR_NEW_RUNS if name in options.given]
    if run_dir and misplaced:
        raise BadInput("option_misplaced", option=spell_flag(misplaced[0]), suite="RUN_DIR")
    other = read_compared_run(options.compare, suite.name)
    if replies:
        folder = suite.import_replies(Path(os.path.expanduser(replies)).absolute(), options)
        return print_run(publish(folder, other, output.say), None, output)
    if not run_dir:
        raise BadInput("grade_what")
    folder = RunFolder.find(run_dir, suite.name)
    with folder.lock():
        problem = suite.regrade(folder, options, create_console(output, agreed=agreed))
        return print_run(publish(folder, other, output.say), problem, output)


@click.command()
@click.argument("run_dir")
@run_flags.compare
@with_card
@with_output
def report(output: Output, /, run_dir: str, compare: str | None) -> int:
    """Show a stored run, and write its reports again."""
    folder = RunFolder.find(run_dir)
    return print_run(publish(folder, read_compared_run(compare, folder.run().suite), output.say), None, output)
