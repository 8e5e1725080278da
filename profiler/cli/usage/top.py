"""`clawprof top`."""

import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

import click

from ...core.errors import Interrupted
from ...openclaw.agent_shell import is_run_by_agent
from ...openclaw.config import config_file
from ...openclaw.rpc import endpoint
from ...render import terminal
from ...render.text import Translator
from ...usage import live
from ...usage.report.top_report import build_report
from .. import options, signals
from ..output import Output, with_output
from . import stalled

# The rows that the headline, the table's header and the marks may need.
_OTHER_ROWS = 10


async def _take_first(snapshots: AsyncGenerator[live.Snapshot, None]) -> live.Snapshot:
    async with aclosing(snapshots):
        return await anext(snapshots)


async def _keep_showing(snapshots: AsyncGenerator[live.Snapshot, None], say: Translator) -> None:
    async with aclosing(snapshots):
        snapshot = await anext(snapshots)
        with terminal.open_screen(say) as screen:
            while True:
                screen.show(build_report(snapshot, say, max(screen.height - _OTHER_ROWS, 1)), say("top.quit"))
                snapshot = await anext(snapshots)


@click.command()
@click.option("--once", is_flag=True, help="Print one view and exit. A pipe, an agent and --json always get that.")
@options.number("--interval", "Seconds between two views", 2, 3600)
@options.number("--stuck", "Seconds without progress after which a turn is marked as stuck", live.STUCK_S, 86_400)
@stalled.wait
@with_output
def top(output: Output, once: bool, interval: int, stuck: int, wait: int) -> int:
    """Watch what the gateway is doing now. Only reads, and calls no model."""
    snapshots = live.watch(endpoint.find_endpoint(config_file.load()), interval, wait, stuck)
    if once or output.as_json or not sys.stdout.isatty() or is_run_by_agent():
        snapshot = signals.run(_take_first(snapshots))
        return output.show(build_report(snapshot, output.say), snapshot.stall.to_error() if snapshot.stall else None)
    with suppress(Interrupted):
        signals.run(_keep_showing(snapshots, output.say))
    return 0
