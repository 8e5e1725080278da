"""Bring the index up to date from a gateway."""

import logging
import time
from collections.abc import Callable

from ...core.errors import BadInput
from ...openclaw.config.config_file import Config
from ...openclaw.config.pricing import PriceBook
from ...openclaw.events.codex_log import CodexLogs
from ...openclaw.past import file_reader
from ...openclaw.past.gateway_reader import GatewayReader
from ...openclaw.past.inventory import fetch_inventory
from ...openclaw.past.past_sessions import DAY_MS, PastSession, PastSessionBuilder, PastSessionReader, round_down_to_day
from ...openclaw.releases import Release
from ...openclaw.rpc.client import Connection
from ...openclaw.rpc.logged_retries import parse_retried_calls
from ...openclaw.rpc.queue_waits import parse_queue_waits
from ...openclaw.rpc.scheduler import fetch_schedule
from ...openclaw.rpc.transcripts import fetch_log_lines
from ...speed import prompts
from . import links, writer
from .database import UsageIndex
from .schema import IndexState, RecordedPrices, TotalsCheck, digest

_log = logging.getLogger(__name__)

# Sessions are stored this many turns at a time, so that a kill loses little and another command does not wait long.
_BATCH_TURNS = 1000
# Look back this far before the last update, for a turn that was running then, and for a gateway whose clock differs.
_OVERLAP_MS = 3_600_000
_FIRST_TOTALS_WAIT_S, _TOTALS_WAIT_S = 10, 1
# With 20,000 sessions, each request for its totals keeps the gateway busy for over ten seconds.
_MAX_SESSIONS_FOR_TOTALS = 5000


async def update_index(
    index: UsageIndex,
    connection: Connection,
    agent: str | None,
    since_ms: float,
    advance: Callable[[int | None], None] = lambda _: None,
) -> None:
    """Read what is new in every agent's sessions since `since_ms`. `agent` chooses whose inventory is renewed."""
    began, known = time.time() * 1000, index.load_state()
    inventory, price_book = await fetch_inventory(connection, agent)
    since_ms = round_down_to_day(since_ms)
    is_covered = known.covered_from is not None and known.covered_from <= since_ms
    covered_from = min(since_ms, since_ms if known.covered_from is None else known.covered_from)
    changed_since = min(known.updated_at, began) - _OVERLAP_MS if is_covered else since_ms
    reader = PastSessionReader(
        connection, covered_from, changed_since, writer.load_bookmarks(index), prompts.is_benchmark_prompt
    )
    await _store_sessions(index, reader, advance)
    schedule, log = await fetch_schedule(connection, changed_since), await fetch_log_lines(connection)
    with index.transaction():
        links.add_schedule(index, schedule, next(iter(reader.agents), ""))
        links.link_subagents(index, began)
        links.link_queue_waits(index, parse_queue_waits(log))
        links.add_retries(index, parse_retried_calls(log))
        _forget_vanished_sources(index, reader.sources)
        state = index.load_state()  # Another command may have changed it.
        state.updated_at, state.agents = began, tuple(reader.agents)
        state.covered_from = min(covered_from, covered_from if state.covered_from is None else state.covered_from)
        state.from_files, state.incomplete = reader.from_files, reader.incomplete or (is_covered and known.incomplete)
        state.inventories[agent or ""] = inventory
        _renew_prices(index, state, price_book)
        index.save("state", state)


async def add_sessions_from_files(index: UsageIndex, config: Config, release: Release, since_ms: float) -> bool:
    """Add what the agents' files hold, whether or not their gateway runs. Return False if some could not be read."""
    builder, is_whole = PastSessionBuilder(config, release, since_ms, prompts.is_benchmark_prompt), True
    for folder in filter(file_reader.has_transcripts, sorted(config.locations.state.glob("agents/*"))):
        if not file_reader.has_sessions(folder, set(), in_sqlite=release.stores_in_sqlite, is_live=False):
            is_whole = False
            continue
        files, codex_logs = (
            file_reader.SessionFiles(folder, in_sqlite=release.stores_in_sqlite, is_live=False),
            CodexLogs(folder),
        )
        for stored in files.read_changed(since_ms, writer.load_bookmarks(index)):
            writer.add_sessions(index, [await builder.build(folder.name, stored, codex_logs)])
    return is_whole


async def _store_sessions(index: UsageIndex, reader: PastSessionReader, advance: Callable[[int | None], None]) -> None:
    batch: list[PastSession] = []
    size = count = 0
    async for session in reader.read_sessions():
        batch.append(session)
        size, count = size + 1 + len(session.turns), count + 1
        advance(reader.total)
        if size >= _BATCH_TURNS:
            writer.add_sessions(index, batch)
            batch, size = [], 0
    if batch:
        writer.add_sessions(index, batch)
    _log.debug("Read %d sessions that were new or had changed", count)


def _forget_vanished_sources(index: UsageIndex, present: dict[str, set[str]]) -> None:
    """Stop expecting a deleted transcript in the gateway's totals. Its turns stay."""
    for agent, sources in present.items():
        stored = {source for (source,) in index.query("SELECT id FROM sources WHERE agent = ?", agent)}
        for source in stored - set(map(digest, sources)):
            index.query("DELETE FROM sources WHERE id = ?", source)
            index.query("DELETE FROM stored_tokens WHERE source = ?", source)


def _renew_prices(index: UsageIndex, state: IndexState, price_book: PriceBook) -> None:
    recorded = index.load(RecordedPrices, "recorded_prices").by_model
    for (model,) in index.query("SELECT DISTINCT model FROM calls WHERE model IS NOT NULL"):
        if prices := (price_book.look_up(model) or {}) | recorded.get(model, {}):
            state.prices[model] = prices


async def check_totals(index: UsageIndex, connection: Connection, agent: str | None, since_ms: float) -> None:
    """Hold the transcripts against the gateway's own totals, unless that was done and nothing has been added since."""
    state, first_day = index.load_state(), int(since_ms // DAY_MS)
    gateway, checks = GatewayReader(connection, first_day * DAY_MS), {}
    for name in [agent] if agent else state.agents:
        if index.query("SELECT count(*) FROM sources WHERE agent = ?", name)[0][0] > _MAX_SESSIONS_FOR_TOTALS:
            continue
        ((stored,),) = index.query(
            """SELECT total(tokens) + (SELECT total(input + cache_read + cache_write + output)
                FROM calls JOIN sessions ON id = session WHERE purpose = 'job_run' AND agent = :agent AND at >= :at)
            FROM stored_tokens JOIN sources ON id = source WHERE agent = :agent AND day >= :day""",
            agent=name,
            day=first_day,
            at=first_day * DAY_MS,
        )
        last = state.totals.get(name)
        has_answer = last is not None and last.first_day == first_day
        if last and has_answer and last.stored_tokens == stored and not last.remainder_tokens:
            continue
        total = await gateway.fetch_total_tokens(name, _TOTALS_WAIT_S if has_answer else _FIRST_TOTALS_WAIT_S)
        if total is not None:
            remainder = max(total - int(stored), 0)
            checks[name] = TotalsCheck(first_day=first_day, stored_tokens=int(stored), remainder_tokens=remainder)
    with index.transaction():
        state = index.load_state()
        state.totals |= checks
        index.save("state", state)


def refuse_unknown_agent(state: IndexState, agent: str | None) -> None:
    if agent and agent not in state.agents:
        raise BadInput("unknown_agent", agent=agent, known=", ".join(state.agents))
