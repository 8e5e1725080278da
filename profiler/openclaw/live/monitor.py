"""Follow a gateway's running turns. It asks only after an event, and the longer an answer took, the less often."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass

from ...core.json_access import Json, get_count, get_dicts, get_number, get_string
from ..events import claude_log
from ..events.codex_log import CodexLogs
from ..events.messages import CLAUDE_CODE, CODEX, Message, decode_messages
from ..events.runtime import RuntimeLog
from ..events.stream import decode_event
from ..rpc.client import Connection, RpcError
from .running_turn import RunningTurn, find_open_turn

_MAX_LISTED, _SPARE_MESSAGES, _MAX_MESSAGES = 200, 20, 5000
# Events can be lost, so everything is also read again this often.
_REREAD_S, _STATUS_S = 30, 10
# After a piece of work, wait this many times as long as it took before doing it again.
_REST_FACTOR = 20
_OWN_CPU_REST_FACTOR = 200


@dataclass(frozen=True)
class GatewayStatus:
    """What the gateway says of itself. Older releases say less."""

    event_loop_delay_ms: float | None = None
    cpu_pct: float | None = None
    rss_mb: int | None = None


class _Pace:
    """Decides when a piece of work is due."""

    def __init__(self, every_s: float) -> None:
        self._every_s, self._began, self._cpu_s = every_s, -math.inf, 0.0
        self._rested_at = -math.inf

    def begin_if_due(self, *, has_news: bool) -> bool:
        now = time.monotonic()
        if now < self._rested_at or not (has_news or now - self._began >= self._every_s):
            return False
        self._began, self._cpu_s = now, time.process_time()
        return True

    def end(self) -> None:
        now, cpu_s = time.monotonic(), time.process_time() - self._cpu_s
        self._rested_at = now + min(max((now - self._began) * _REST_FACTOR, cpu_s * _OWN_CPU_REST_FACTOR), _REREAD_S)


def _strip_run(key: str) -> str:
    """A job's events carry the key of its run, and the list has the key of the job."""
    return key.partition(":run:")[0] if ":cron:" in key else key


def _get_boot_time(connection: Connection) -> float:
    return connection.connected_at - get_count(connection.hello, "snapshot", "uptimeMs")


async def fetch_running_rows(connection: Connection) -> tuple[list[Json], float]:
    """Return the list's entries for the sessions that are at work, and the gateway's time."""
    is_exact = connection.release.lists_active_sessions
    params = {"limit": _MAX_LISTED, "includeGlobal": True} | ({"activeOnly": True} if is_exact else {})
    listed = await connection.call("sessions.list", params)
    booted_at = _get_boot_time(connection)
    running = [
        row
        for row in get_dicts(listed, "sessions")
        # The stored status outlives a gateway that crashed.
        if row.get("hasActiveRun") or (row.get("status") == "running" and get_count(row, "startedAt") > booted_at)
    ]
    return running, get_number(listed, "ts") or time.time() * 1000


class TurnMonitor:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.turns: dict[str, RunningTurn] = {}
        self.status = GatewayStatus()
        self._workspaces: dict[str, str] = {}
        self._paces: dict[str, _Pace] = {}
        self._list_pace, self._status_pace = _Pace(_REREAD_S), _Pace(_STATUS_S)
        self._list_has_news, self._clock_offset_ms = True, 0.0

    @property
    def now(self) -> float:
        """The time by the gateway's clock."""
        return time.time() * 1000 + self._clock_offset_ms

    async def subscribe(self) -> None:
        self._connection.listeners.append(self._on_event)
        await self._connection.call("sessions.subscribe")
        agents = get_dicts(await self._connection.call("agents.list"), "agents")
        self._workspaces = {get_string(row, "id"): get_string(row, "workspace") for row in agents}

    def _on_event(self, name: str, payload: Json) -> None:
        if name not in ("agent", "session.tool", "session.message", "sessions.changed"):
            return
        decoded = decode_event(name, payload)
        turn = self.turns.get(_strip_run(decoded.session))
        self._list_has_news |= name == "sessions.changed" or (turn is None and decoded.is_work)
        if turn and decoded.event and decoded.is_work:
            turn.add_event(decoded.event)
        elif turn:
            turn.has_news = True

    async def refresh(self) -> None:
        """Bring the turns up to date. It makes at least one call, so that a gateway that has stalled is noticed."""
        if self._status_pace.begin_if_due(has_news=False):
            self.status = _decode_status(await self._connection.call_or_empty("status"))
            self._status_pace.end()
        else:
            await self._connection.call_or_empty("last-heartbeat")  # It only reads a variable.
        if self._list_pace.begin_if_due(has_news=self._list_has_news):
            self._list_has_news = False
            rows, listed_at = await fetch_running_rows(self._connection)
            self._list_pace.end()
            self._clock_offset_ms = 0 if self._connection.endpoint.has_own_config else listed_at - time.time() * 1000
            await self._take_rows(rows)
        for key, turn in tuple(self.turns.items()):
            if self._paces[key].begin_if_due(has_news=turn.has_news):
                turn.has_news = False
                with suppress(RpcError):
                    await self._read_records(turn)
                self._paces[key].end()

    async def _take_rows(self, rows: list[Json]) -> None:
        """Follow the listed sessions. A turn that came through a messaging channel sends its events only on request."""
        listed = {_strip_run(get_string(row, "key")): row for row in rows}
        for key in self.turns.keys() - listed.keys():
            del self._paces[key]
            await self._connection.call_or_empty("sessions.messages.unsubscribe", {"key": self.turns.pop(key).key})
        for key, row in listed.items():
            if key not in self.turns:
                self.turns[key], self._paces[key] = RunningTurn(row, self.now), _Pace(_REREAD_S)
                await self._connection.call_or_empty("sessions.messages.subscribe", {"key": self.turns[key].key})
            self.turns[key].row = row

    async def _read_records(self, turn: RunningTurn) -> None:
        for limit in (len(turn.messages) + _SPARE_MESSAGES, _MAX_MESSAGES):
            answer = await self._connection.call("sessions.get", {"key": turn.key, "limit": limit})
            messages = decode_messages(get_dicts(answer, "messages"))
            if len(messages) < limit or any(m.kind == "user" and not m.is_steering for m in messages):
                break
        messages = find_open_turn(messages, max(get_number(turn.row, "endedAt") or 0, _get_boot_time(self._connection)))
        turn.set_records(messages, *self._read_runtime_log(turn, messages))

    def _read_runtime_log(self, turn: RunningTurn, messages: list[Message]) -> tuple[RuntimeLog | None, float | None]:
        endpoint, agent = self._connection.endpoint, get_agent(turn.row)
        if not (messages and endpoint.has_own_config):
            return None, None
        if turn.runtime == CODEX:
            log = CodexLogs(endpoint.config.locations.state / "agents" / agent).read(messages)
            return log.between(messages[0].at or 0, math.inf), None
        if turn.runtime == CLAUDE_CODE:
            return claude_log.read_running_turn(endpoint.config.env, self._workspaces.get(agent, ""), messages[0])
        return None, None


def get_agent(row: Json) -> str:
    return get_string(row, "agentId") or "".join(get_string(row, "key").split(":")[1:2])


def _decode_status(status: Json) -> GatewayStatus:
    cores = get_number(status, "eventLoop", "cpuCoreRatio")
    return GatewayStatus(
        get_number(status, "eventLoop", "delayP99Ms"),
        None if cores is None else cores * 100,
        get_count(status, "processMemory", "rssBytes") >> 20 or None,
    )
