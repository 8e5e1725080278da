"""What `history` and `turn` share: update the usage index, or else say why the answer comes from an older one."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ...core.errors import ClawprofError
from ...openclaw.config import config_file
from ...openclaw.errors import GatewayDown, GatewayLost
from ...openclaw.rpc import endpoint
from ...openclaw.rpc.client import Connection
from ...render.progress import show_progress
from ...render.report import Prose, Report, Section
from ...usage.index import update
from ...usage.index.database import UsageIndex, find_index_path, open_index
from ...usage.report import stall_report
from ...usage.stall import Stall, run_unless_stalled
from .. import signals
from ..output import Output
from .stalled import announce_start


@dataclass(frozen=True)
class UpdatedIndex:
    index: UsageIndex
    stall: Stall | None = None
    problem: ClawprofError | None = None  # The gateway is down.

    @property
    def is_current(self) -> bool:
        return not (self.stall or self.problem)

    @property
    def error(self) -> ClawprofError | None:
        return self.stall.to_error() if self.stall else self.problem

    def add_age(self, report: Report, output: Output) -> Report:
        """Add when the index was last updated. If that was not just now, the report leads with it."""
        say, updated_at = output.say, self.index.load_state().updated_at
        data = report.data | {"index": stall_report.index_as_json(updated_at, is_current=self.is_current)}
        if self.is_current:
            return replace(report, data=data)
        age = stall_report.describe_index_age(updated_at, say)
        alert = Section(say("index.gateway_down"), [], "invalid")
        if self.stall:
            alert = stall_report.build_stall_section(self.stall, say)
            data["gateway"] = stall_report.stall_as_json(self.stall)
        data["notes"] = [say.sentences([alert.title, age]), *data.get("notes", [])]
        alert = replace(alert, blocks=[*alert.blocks[:1], Prose([age], "strong")])
        return replace(report, data=data, alert=alert, card=None)  # A card would pass old figures off as today's.


@contextmanager
def open_updated_index(
    output: Output,
    agent: str | None,
    since_ms: float,
    wait_s: float,
    then: Callable[[UsageIndex, Connection], Awaitable[None]],
) -> Iterator[UpdatedIndex]:
    """Update the index back to `since_ms`, and call `then` on the same connection."""
    gateway = endpoint.find_endpoint(config_file.load())
    with open_index(find_index_path(gateway)) as index:

        async def work(connection: Connection) -> None:
            with show_progress(output.say("history.reading")) as progress:
                await update.update_index(index, connection, agent, since_ms, progress.advance)
                await then(index, connection)

        try:
            updated = UpdatedIndex(
                index, signals.run(run_unless_stalled(gateway, wait_s, work, announce_start(output)))
            )
        except (GatewayDown, GatewayLost) as problem:
            updated = UpdatedIndex(index, problem=problem)
        state = index.load_state()
        if state.updated_at:
            update.refuse_unknown_agent(state, agent)
        elif updated.error:
            if updated.stall and not output.as_json:
                output.show(Report(None, [], alert=stall_report.build_stall_section(updated.stall, output.say)))
            raise updated.error
        yield updated
