"""`clawprof run`."""

from typing import Any

import click

from ..openclaw.config import config_file
from ..openclaw.rpc import client, endpoint
from ..render.progress import show_progress
from ..speed import benchmark
from ..speed.plan import BenchmarkPlan
from ..speed.report import run_progress
from ..speed.terminal_driver import TerminalDriver
from . import options, signals
from .output import Output, with_card, with_format, with_output
from .publishing import Publisher, show


def measure(gateway: endpoint.Endpoint, plan: BenchmarkPlan, output: Output) -> benchmark.BenchmarkOutcome:
    with show_progress(output.say("progress.preflight")) as progress:
        progress_text = run_progress.BenchmarkProgressText(progress, output.say)
        return signals.run(benchmark.run_benchmark(gateway, TerminalDriver(), plan, progress_text))


@click.command()
@options.plan(default_rounds=BenchmarkPlan.rounds)
@options.scoring
@with_format
@with_card
@with_output
def run(output: Output, **flags: Any) -> int:
    """Run the benchmark on your gateway, from a terminal, cron or CI."""
    plan, scoring = options.split_flags(flags)
    gateway = endpoint.find_endpoint(config_file.load())
    client.refuse_to_drive_from_exec(gateway)
    publisher = Publisher(scoring, output.say)
    outcome = measure(gateway, plan, output)
    return show(publisher.publish(outcome.result, outcome.path, outcome.error), output)
