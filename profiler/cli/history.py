"""`clawprof history`."""

import time

import click

from ..openclaw.config import config_file
from ..openclaw.past import past_sessions
from ..openclaw.rpc import client, endpoint
from ..openclaw.rpc.identity import READER
from ..render.progress import show_progress
from ..render.text import Translator
from ..speed import prompts
from ..usage.profile import UsageProfile
from ..usage.report.history_report import build_report
from ..usage.report.history_view import HistoryView
from . import options, signals
from .output import Output, with_output
from .pages import PageFile


async def _profile_sessions(gateway: endpoint.Endpoint, agent: str | None, days: int, say: Translator) -> HistoryView:
    with show_progress(say("history.reading")) as progress:
        async with client.connect(gateway, READER) as connection:
            inventory = await past_sessions.fetch_inventory(connection, agent)
            profile = UsageProfile(days, inventory.prices)
            reader = past_sessions.PastSessionReader(
                connection, agent, (time.time() - days * 86_400) * 1000, prompts.is_benchmark_prompt
            )
            async for session in reader.read_sessions():
                profile.add(session)
                progress.advance(reader.total)
            profile.remainder_tokens = await reader.fetch_unaccounted_tokens()
    return HistoryView(profile, inventory, say, incomplete=reader.incomplete, from_files=reader.from_files)


@click.command()
@options.days(default=7)
@click.option("--agent", metavar="ID", help="Only this agent's sessions. Default: those of every agent.")
@options.out
@with_output
def history(output: Output, days: int, agent: str | None, out: str | None) -> None:
    """Profile your real past sessions. Only reads, and calls no model."""
    say, file = output.say, PageFile(out, "history.html")
    view = signals.run(_profile_sessions(endpoint.find_endpoint(config_file.load()), agent, days, say))
    output.show(file.publish(build_report(view), say, say("history.none", days=days)))
