"""`clawprof suite check`."""

from typing import Any

import click

from ..base.problems import BadInput
from ..report import bars, proofs
from ..suites import catalogue, options, sandbox
from ..suites.graders import Graders
from ..suites.seeded import proving
from . import signals, suite_options, suite_screens
from .options import number
from .output import Output, with_output


@click.command()
@click.argument("suite", metavar="[NAME]", default="zh")
@click.option("--task", multiple=True, metavar="ID", help="Only these.")
@click.option("--category", multiple=True, metavar="NAME", help="Only these.")
@click.option("--seed", metavar="N", help="The first seed. Default: 1.")
@number("--seeds", "How many seeds", 3, 1000)
@suite_options.dataset
@suite_options.no_sandbox
@with_output
def check(output: Output, /, seeds: int, **flags: Any) -> int:
    """Prove the graders of zh or of your own tasks, or the labels of cua. Calls no model."""
    asked, say = options.checked(options.given(flags, (), {})), output.say
    if asked.suite == "pinchbench":
        raise BadInput("check_unsupported", suite=asked.suite)
    if asked.suite == "cua":
        return suite_screens.check(asked, output)
    drawn = range(asked.chosen_seed, asked.chosen_seed + seeds)
    with catalogue.opened(asked, output.fetching) as (suite, snapshots):
        tasks = suite.select(asked)
        graders = Graders(sandbox.confinement(wanted=not asked.no_sandbox, hidden=[suite.root]), snapshots, 1)
        with bars.counting(say("proof.checking")) as advance:
            found = signals.run(proving.prove(tasks, graders, drawn, advance))
    if output.as_json:
        output.data(proofs.as_json(found, drawn, say))
    else:
        proofs.show(found, drawn, say)
    return int(any(proof.failures for proof in found))
