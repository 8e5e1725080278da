"""`clawprof suite list` and `prepare`."""

from typing import Any

import click

from ...suites import option_sources, registry
from ...suites.report import task_list
from ..output import Output, with_output
from . import run_flags
from .console import create_console


@click.command("list")
@click.argument("suite", metavar="[NAME]", required=False)
@run_flags.add_suite_flags("list")
@run_flags.selection
@with_output
def list_tasks(output: Output, /, **flags: Any) -> None:
    """List the suites, or one suite's tasks."""
    if not flags["suite"]:
        lines = (f"{name:11} {output.say.of('suite.about', name)}" for name in registry.NAMES)
        output.result({"suites": list(registry.NAMES)}, "\n".join(lines))
        return
    suite, options = option_sources.parse(option_sources.merge(flags))
    known = suite.load_tasks(options, output.fetching)
    output.show(task_list.build_report(suite.name, known, known.select(options), output.say))


@click.command()
@click.argument("suite", metavar="[NAME]", default=registry.DEFAULT_TO_PREPARE)
@run_flags.add_suite_flags("prepare")
@with_output
def prepare(output: Output, /, **flags: Any) -> None:
    """Fetch a suite's tasks, or verify a folder that has them."""
    suite, options = option_sources.parse(option_sources.merge(flags))
    done = suite.prepare(options, create_console(output))
    output.result(done.content, "\n".join(done.lines))
