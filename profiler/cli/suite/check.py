"""`clawprof suite check`."""

from typing import Any

import click

from ...core.errors import BadInput
from ...render import progress
from ...suites import registry, run_options
from ...suites.agent.graders import Graders
from ...suites.agent.sandbox import bubblewrap
from ...suites.report import validation_view
from ...suites.seeded import validation
from .. import signals
from ..options import number
from ..output import Output, with_output
from . import run_flags, screens


@click.command()
@click.argument("suite", metavar="[NAME]", default="zh")
@click.option("--task", multiple=True, metavar="ID", help="Only these.")
@click.option("--category", multiple=True, metavar="NAME", help="Only these.")
@click.option("--seed", metavar="N", help="The first seed. Default: 1.")
@number("--seeds", "How many seeds", 3, 1000)
@run_flags.dataset
@run_flags.no_sandbox
@with_output
def check(output: Output, /, seeds: int, **flags: Any) -> int:
    """Prove the graders of zh or of your own tasks, or the labels of cua. Calls no model."""
    asked, say = run_options.checked(run_options.given(flags, (), {})), output.say
    if asked.suite == "pinchbench":
        raise BadInput("check_unsupported", suite=asked.suite)
    if asked.suite == "cua":
        return screens.check(asked, output)
    drawn = range(asked.chosen_seed, asked.chosen_seed + seeds)
    with registry.opened(asked, output.fetching) as (suite, snapshots):
        tasks = suite.select(asked)
        graders = Graders(bubblewrap.confinement(wanted=not asked.no_sandbox, hidden=[suite.root]), snapshots, 1)
        with progress.counting(say("proof.checking")) as advance:
            found = signals.run(validation.prove(tasks, graders, drawn, advance))
    if output.as_json:
        output.data(validation_view.as_json(found, drawn, say))
    else:
        validation_view.show(found, drawn, say)
    return int(any(proof.failures for proof in found))
