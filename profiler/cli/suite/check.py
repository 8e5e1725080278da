"""`clawprof suite check`."""

from typing import Any

import click

from ...suites import option_sources, registry
from ..options import number
from ..output import Output, with_output
from . import run_flags
from .console import create_console


@click.command()
@click.argument("suite", metavar="[NAME]", default=registry.DEFAULT_TO_CHECK)
@click.option("--variant", metavar="NAME", help="hard, for the hard tier of zh or cua.")
@click.option("--task", multiple=True, metavar="ID", help="Only these.")
@click.option("--category", multiple=True, metavar="NAME", help="Only these.")
@run_flags.add_suite_flags("check")
@number("--seeds", "How many seeds", 3, 1000)
@run_flags.no_sandbox
@with_output
def check(output: Output, /, seeds: int, **flags: Any) -> int:
    """Prove the graders of zh or of your own tasks, or the labels of cua. Calls no model."""
    suite, options = option_sources.parse(option_sources.merge(flags))
    view = suite.check(options, seeds, create_console(output))
    output.show(view.build_report(output.say))
    return 0 if view.passed else 1
