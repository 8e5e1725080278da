"""`clawprof demo`."""

from dataclasses import replace
from typing import Any

import click

from ..openclaw.gateway import provision
from ..openclaw.gateway.private_gateway import PrivateGateway, build_loopback_settings, create_temporary_home
from ..openclaw.releases import PINNED_VERSION, Release
from ..simulator.server import Simulator
from ..speed.plan import BenchmarkPlan
from ..speed.results import store
from ..speed.results.schema import SIMULATED_MODEL
from . import options
from .output import Output, with_format, with_output
from .publishing import Publisher, show
from .run import measure


@click.command()
@options.rounds(BenchmarkPlan.rounds)
@options.prompts
@click.option(
    "--openclaw",
    "version",
    default=PINNED_VERSION,
    metavar="VERSION",
    help=f"The release to run. Default: {PINNED_VERSION}.",
)
@options.scoring
@with_format
@with_output
def demo(output: Output, version: str, **flags: Any) -> int:
    """Run the benchmark on a private OpenClaw with a simulated model. Needs no key."""
    plan, scoring = options.split_flags(flags)
    publisher, say = Publisher(scoring, output.say), output.say
    store.check_writable()
    installation = provision.install_openclaw(version, output.fetching)
    release = Release(installation.version)
    output.tell(say("progress.private_gateway"))
    with (
        Simulator() as model,
        create_temporary_home() as home,
        PrivateGateway(installation, {}, home, build_loopback_settings(release, model.url, SIMULATED_MODEL)) as gateway,
    ):
        gateway.start()
        outcome = measure(gateway.endpoint, replace(plan, error_url=model.error_url), output)
    code = show(publisher.publish(outcome.result, outcome.path, outcome.error), output)
    if not outcome.error:
        output.tell(say("demo.next"))
    return code
