"""What a gateway is doing now: its running turns, which of them are looping or stuck, and its own load."""

import asyncio
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field

from ..core.json_access import Json, get_count, get_string
from ..llm.prices import compute_cost_usd
from ..openclaw.config.pricing import PriceBook
from ..openclaw.errors import GatewayDown, GatewayLost, GatewayStalled
from ..openclaw.events.past_turns import Origin, detect_origin
from ..openclaw.live.monitor import GatewayStatus, TurnMonitor, get_agent
from ..openclaw.live.running_turn import RunningTurn, SeenToolCall
from ..openclaw.rpc import client, facts
from ..openclaw.rpc.endpoint import Endpoint
from ..openclaw.rpc.identity import READER
from .bill import TokenSpending
from .index.schema import SHOWN_ID_CHARS, digest
from .stall import GatewayProcess, ProcessReading, Stall, describe_stall
from .waterfall import SUBAGENT_WAITS

STUCK_S = 60
# A loop repeats up to four calls. It takes more repeats to be one if the calls' numbers change, as in paging.
_MAX_CYCLE, _MIN_REPEATS, _MIN_COUNTING_REPEATS, _MIN_FAILURES = 4, 5, 20, 8
_POLLING_TOOLS = ("process", *SUBAGENT_WAITS)
# The first view waits this long for events, to see which turns are streaming.
_LISTEN_S = 0.7


@dataclass(frozen=True)
class Loop:
    tool: str
    repeats: int
    is_failing: bool = False


@dataclass(frozen=True)
class LiveTurn:
    session: str
    agent: str
    origin: Origin
    age_ms: float
    phase: str
    job: str | None = None
    model: str | None = None
    runtime: str | None = None
    detail: str = ""
    phase_ms: float | None = None
    silent_ms: float | None = None
    tool_calls: int | None = None
    spent: TokenSpending | None = None
    loop: Loop | None = None
    is_stuck: bool = False


@dataclass(frozen=True)
class Snapshot:
    address: str
    turns: list[LiveTurn] | None  # None where they cannot be known.
    version: str | None = None
    process: ProcessReading | None = None
    status: GatewayStatus = field(default_factory=GatewayStatus)
    stall: Stall | None = None
    is_down: bool = False


def detect_loop(calls: Sequence[SeenToolCall]) -> Loop | None:
    calls = [call for call in calls if call.name not in _POLLING_TOOLS]
    exact = [call.name + call.arguments for call in calls]
    for signatures, needed in ((exact, _MIN_REPEATS), ([re.sub(r"\d+", "", s) for s in exact], _MIN_COUNTING_REPEATS)):
        if (repeats := max(_count_repeats(signatures, size) for size in range(1, _MAX_CYCLE + 1))) >= needed:
            return Loop(calls[-1].name, repeats)
    ended = [call for call in calls if call.ok is not None]
    failures = next((count for count, call in enumerate(reversed(ended)) if call.ok), len(ended))
    return Loop(ended[-1].name, failures, is_failing=True) if failures >= _MIN_FAILURES else None


def _count_repeats(signatures: list[str], size: int) -> int:
    """Count how often the last `size` calls have come in a row."""
    pairs = zip(reversed(signatures), reversed(signatures[:-size]), strict=False)
    matching = next((count for count, (later, earlier) in enumerate(pairs) if later != earlier), len(signatures) - size)
    return (matching + size) // size


def _name_session(row: Json) -> str:
    return digest(get_string(row, "sessionId"))[:SHOWN_ID_CHARS]


def describe_turn(turn: RunningTurn, now: float, prices: PriceBook | None, stuck_s: float) -> LiveTurn:
    step, calls, usage, spent = turn.step, turn.tool_calls, turn.usage, TokenSpending()
    for model, used in usage or []:
        listed = prices.look_up(model) if prices and model and used.usd is None else None
        spent.add(used.total, compute_cost_usd(used, listed) if listed else used.usd)
    phase, silent_ms = "subagent" if step.detail in SUBAGENT_WAITS else step.phase, max(now - turn.last_sign_at, 0)
    return LiveTurn(
        session=_name_session(turn.row),
        agent=get_agent(turn.row),
        origin=turn.origin,
        age_ms=max(now - turn.began, 0),
        phase=phase,
        job=turn.job_name,
        model=turn.model,
        runtime=turn.runtime,
        detail="" if phase == "subagent" else step.detail,
        phase_ms=max(now - step.at, 0),
        silent_ms=silent_ms,
        tool_calls=len(calls),
        spent=None if usage is None else spent,
        loop=detect_loop(calls),
        is_stuck=silent_ms >= stuck_s * 1000 and phase not in ("queue", "subagent"),
    )


def snapshot_stall(stall: Stall) -> Snapshot:
    """Show what can be seen of a stalled gateway. Its files say which turns had begun, and no more."""
    turns = [
        LiveTurn(
            _name_session(entry),
            get_agent({"key": key}),
            detect_origin(key),
            max(time.time() * 1000 - get_count(entry, "startedAt"), 0),
            "unknown",
        )
        for key, entry in (stall.running or {}).items()
    ]
    return Snapshot(stall.address, None if stall.running is None else turns, process=stall.process, stall=stall)


async def watch(gateway: Endpoint, interval_s: float, wait_s: float, stuck_s: float) -> AsyncGenerator[Snapshot, None]:
    """Yield a snapshot at each interval, through stalls and restarts. A gateway that is down at first is an error."""
    process, has_yielded, silent_since = GatewayProcess(gateway), False, None
    while True:
        process.find()
        try:
            async with client.connect(gateway, READER, client.Patience(wait_s, wait_s)) as connection:
                async for snapshot in _watch_connection(connection, process, interval_s, stuck_s):
                    has_yielded, silent_since = True, None
                    yield snapshot
        except GatewayStalled:
            silent_since = silent_since or time.monotonic() - wait_s
            has_yielded = True
            yield snapshot_stall(describe_stall(gateway, process, time.monotonic() - silent_since))
        except (GatewayDown, GatewayLost):
            if not has_yielded:
                raise
            silent_since = None
            yield Snapshot(gateway.address, None, is_down=True)
            await asyncio.sleep(interval_s)


async def _watch_connection(
    connection: client.Connection, process: GatewayProcess, interval_s: float, stuck_s: float
) -> AsyncIterator[Snapshot]:
    monitor, prices = TurnMonitor(connection), None
    await monitor.subscribe()
    await monitor.refresh()
    pause_s = _LISTEN_S
    while True:
        await asyncio.sleep(pause_s)
        await monitor.refresh()
        if not prices and any(used.usd is None for turn in monitor.turns.values() for _, used in turn.usage or []):
            skills = await connection.call_or_empty("skills.status")
            prices = facts.build_price_book(connection, await facts.fetch_config(connection), skills)
        turns = [describe_turn(turn, monitor.now, prices, stuck_s) for turn in monitor.turns.values()]
        turns.sort(key=lambda turn: -turn.age_ms)
        yield Snapshot(connection.endpoint.address, turns, connection.release.version, process.read(), monitor.status)
        pause_s = interval_s


async def find_asking_session(connection: client.Connection, is_own_command: Callable[[str], bool]) -> str | None:
    """Return the key of the chat whose agent is running this command. OpenClaw does not tell the command."""
    monitor = TurnMonitor(connection)
    await monitor.subscribe()
    await monitor.refresh()
    chats = [turn for turn in monitor.turns.values() if turn.origin == "chat"]
    asking = [t for t in chats if any(call.ok is None and is_own_command(call.arguments) for call in t.tool_calls)]
    # Some runtimes keep no record of a running tool where it can be read. A lone chat is then the one.
    candidates = asking or (chats if len(chats) == 1 else [])
    return max(candidates, key=lambda turn: turn.step.at).key if candidates else None
