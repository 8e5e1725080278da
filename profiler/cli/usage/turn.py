"""`clawprof turn`."""

import math
import re
import time
from dataclasses import dataclass, replace
from datetime import datetime

import click

from ...core.errors import BadInput
from ...openclaw.agent_shell import is_run_by_agent
from ...openclaw.live.monitor import fetch_running_rows
from ...openclaw.rpc.client import Connection
from ...usage import live, selection
from ...usage.index import queries
from ...usage.index.database import UsageIndex
from ...usage.index.queries import DAY_MS, Period
from ...usage.report import chrome_trace, turn_report
from ...usage.report.turn_view import TurnView
from ...usage.selection import TurnChoice
from ...usage.waterfall import build_waterfall
from .. import options
from ..output import Output, with_card, with_output
from ..pages import PageFile
from . import stalled
from .indexed import open_updated_index
from .trace_file import TraceFile

_OWN_COMMAND = re.compile(r"(bench\.py|clawprof)\W.*\bturn\b")


@dataclass
class _Activity:
    running: list[str] | None = None  # The keys of the sessions that are at work.
    asking: str | None = None  # The key of the chat whose agent runs this command.

    async def fetch(self, _: UsageIndex, connection: Connection) -> None:
        self.running = [row["key"] for row in (await fetch_running_rows(connection))[0]]
        if self.running and is_run_by_agent():
            self.asking = await live.find_asking_session(connection, lambda text: bool(_OWN_COMMAND.search(text)))


def _parse_choice(turn_id: str | None, last: bool, slowest: bool, session: str | None, at: str | None) -> TurnChoice:
    if sum(map(bool, (turn_id is not None, last, slowest, at is not None))) > 1 or (turn_id and session):
        raise click.UsageError("Give one of ID, --last, --slowest and --at. --session narrows the last three.")
    parsed_at = None if at is None else selection.parse_time(at, datetime.now())
    return TurnChoice(None if turn_id is None else selection.parse_id(turn_id), session, parsed_at, slowest)


@click.command()
@click.argument("turn_id", metavar="[ID]", required=False)
@click.option("--last", is_flag=True, help="The last chat turn that has ended. This is the default.")
@click.option("--slowest", is_flag=True, help="The slowest turn.")
@click.option("--at", metavar="TIME", help="The turn at this time, such as 14:05 or '2026-12-24 14:05'.")
@click.option("--session", metavar="KEY", help="Only this session, by its key or by an id that clawprof shows.")
@click.option("--agent", metavar="ID", help="Only this agent's sessions. Default: those of every agent.")
@options.days(default=7)
@options.brief
@stalled.wait
@options.out
@click.option("--trace", metavar="FILE", help="Write the Chrome trace here.")
@with_card
@with_output
def turn(
    output: Output,
    turn_id: str | None,
    last: bool,
    slowest: bool,
    at: str | None,
    session: str | None,
    agent: str | None,
    days: int,
    brief: bool,
    wait: int,
    out: str | None,
    trace: str | None,
) -> int:
    """Explain why one real turn took as long as it did. ID is one that `history` shows. Calls no model."""
    say, choice, activity = output.say, _parse_choice(turn_id, last, slowest, session, at), _Activity()
    page, trace_file = PageFile(out, "turn.html"), TraceFile(trace, out)
    period = Period(min(time.time() * 1000 - days * DAY_MS, (choice.at or math.inf) - DAY_MS), math.inf, agent)
    with open_updated_index(output, agent, max(period.since, 0), wait, activity.fetch) as updated:
        index = updated.index
        if choice == TurnChoice() and activity.asking:
            chosen = selection.choose_turn_before(index, activity.asking, period)
        else:
            chosen = selection.choose_turn(index, choice, period, activity.running)
        if not chosen:
            key = (
                "turn_none_in_chat"
                if choice == TurnChoice() and activity.asking
                else "turn_none_at"
                if at
                else "turn_none"
            )
            raise updated.error or BadInput(key, days=days, typed=at)
        view = TurnView(build_waterfall(index, chosen, index.load_state()), queries.read_job_names(index), say)
        report = page.publish(updated.add_age(turn_report.build_report(view, brief=brief), output), say, "")
    path = trace_file.write(chrome_trace.build_trace(view))
    files = [*report.files, *([] if brief else [say("file.trace", path=path)])]
    return output.show(replace(report, data=report.data | {"trace_file": str(path)}, files=files), updated.problem)
