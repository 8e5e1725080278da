"""Read past sessions and totals through the gateway, one call at a time and with a pause after each."""

import asyncio
import math
import time
from bisect import bisect_right
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from ...core.json_access import Json, get_count, get_dict, get_dicts, get_number, get_string
from ..events.adapters import normalize_runtime_name
from ..events.messages import decode_message, decode_usage, get_timestamp
from ..events.past_turns import CallSpending, detect_origin
from ..events.tools import extract_text
from ..rpc.client import Connection, RpcError
from .stored_session import StoredSession

_PAGE_SIZE = 100
# The second limit is used only if the first does not reach back far enough.
_MESSAGE_LIMITS = (200, 1500)
_MAX_USAGE_ROWS = 500
_KEPT_FIELDS = (
    *("key", "sessionId", "label", "totalTokens", "agentRuntime"),
    *("createdAt", "updatedAt", "spawnedBy", "hasActiveRun"),
)
_PAUSE_SHARE = 0.25


class GatewayReader:
    def __init__(self, connection: Connection, since_ms: float) -> None:
        self._connection, self._since_ms = connection, since_ms
        self.incomplete = False  # More transcripts had been replaced than were listed.

    async def _call(self, method: str, params: Json) -> Json:
        began = time.monotonic()
        try:
            return await self._connection.call(method, params)
        finally:
            await asyncio.sleep((time.monotonic() - began) * _PAUSE_SHARE)

    @property
    def _dates(self) -> Json:
        start = datetime.fromtimestamp(self._since_ms / 1000, timezone.utc)
        return {"startDate": f"{start:%Y-%m-%d}", "endDate": f"{datetime.now(timezone.utc) + timedelta(1):%Y-%m-%d}"}

    async def list_sessions(self, agent: str, most: float = math.inf) -> list[Json]:
        """Fetch the agent's latest sessions, ordered so that a fork comes after the session that it copied."""
        minutes = int((time.time() * 1000 - self._since_ms) / 60_000) + 1
        filters = {"agentId": agent, "activeMinutes": minutes, "includeGlobal": True, "includeUnknown": True}
        archive_filter = {"archived": "all"} if self._connection.release.stores_in_sqlite else {}
        found: dict[str, Json] = {}
        offset = 0
        while True:
            page = await self._call("sessions.list", filters | archive_filter | {"limit": _PAGE_SIZE, "offset": offset})
            for row in get_dicts(page, "sessions"):
                found[get_string(row, "key")] = {name: row.get(name) for name in _KEPT_FIELDS}
            if len(found) >= most or not page.get("hasMore") or get_count(page, "nextOffset") <= offset:
                return sorted(found.values(), key=lambda row: (bool(row["spawnedBy"]), get_count(row, "createdAt")))
            offset = get_count(page, "nextOffset")

    async def list_removed_sessions(self, agent: str, listed: list[Json]) -> list[Json]:
        """Fetch the sessions that were reset or deleted, which only the usage call still lists."""
        try:
            usage = await self._call("sessions.usage", {"agentId": agent, "limit": _MAX_USAGE_ROWS} | self._dates)
        except RpcError:
            usage, self.incomplete = {}, True
        self.incomplete |= len(get_dicts(usage, "sessions")) >= _MAX_USAGE_ROWS
        keys = {row["key"] for row in listed}
        found = get_dicts(usage, "sessions")
        kept = ("key", "sessionId", "updatedAt")
        return [{name: row.get(name) for name in kept} for row in found if row.get("key") not in keys]

    async def fetch_session(self, row: Json) -> StoredSession:
        key, runtime = get_string(row, "key"), normalize_runtime_name(get_string(row, "agentRuntime", "id"))
        session = StoredSession(key, get_string(row, "sessionId"), label=get_string(row, "label"), runtime=runtime)
        try:
            await self._fetch_rows(session, has_spent=get_count(row, "totalTokens") > 0)
        except RpcError:
            session.damaged = True
        return session

    async def fetch_removed_session(self, row: Json) -> StoredSession:
        """Fetch a session's usage. If that fails, the scheduler's log may still account for it."""
        session = StoredSession(get_string(row, "key"), get_string(row, "sessionId"))
        with suppress(RpcError):
            await self._fetch_earlier_calls(session, math.inf)
        return session

    async def _fetch_rows(self, session: StoredSession, *, has_spent: bool) -> None:
        for limit in _MESSAGE_LIMITS:
            stored = get_dicts(await self._call("sessions.get", {"key": session.key, "limit": limit}), "messages")
            session.rows = [row for row in stored if get_timestamp(row)]
            if len(stored) < limit or not session.rows or session.rows[0]["timestamp"] < self._since_ms:
                break
        if not session.rows:
            session.damaged = has_spent or bool(stored)
            return
        messages = [decode_message(row) for row in session.rows]
        if any(message.kind == "model" and not message.written_at for message in messages):
            with suppress(RpcError):  # Its turns then count as untimed.
                _add_end_times(session.rows, await self._fetch_usage_series(session.key))
        first = messages[0]
        if (first.kind == "reset" or first.position > 1) and (first.at or 0) > self._since_ms:
            await self._fetch_earlier_calls(session, first.at or 0)

    async def _fetch_usage_series(self, key: str) -> list[Json]:
        return get_dicts(await self._call("sessions.usage.timeseries", {"key": key}), "points")

    async def _fetch_earlier_calls(self, session: StoredSession, before_ms: float) -> None:
        """Add the calls from before `before_ms`, each attributed to whatever started its turn."""
        key = session.key
        points = [
            point
            for point in await self._fetch_usage_series(key)
            if self._since_ms <= (get_timestamp(point) or 0) < before_ms
        ]
        if not points:
            return
        log = get_dicts(await self._call("sessions.usage.logs", {"key": key, "limit": 1000}), "logs")
        user_rows = [row for row in log if row.get("role") == "user" and get_timestamp(row)]
        times = [row["timestamp"] for row in user_rows]
        origins = [detect_origin(key), *(detect_origin(key, extract_text(row)) for row in user_rows)]
        session.earlier_first_prompt = extract_text(user_rows[0]) if 0 < len(user_rows) <= 2 else ""
        session.earlier_calls = [
            CallSpending(
                point["timestamp"],
                origins[bisect_right(times, point["timestamp"])],
                decode_usage(point, get_number(point, "cost")),
            )
            for point in points
        ]

    async def fetch_total_tokens(self, agent: str, wait_s: float) -> int | None:
        """Fetch the gateway's own token total for the agent, by whole UTC days. Return None if it cannot say in time.

        The gateway adds its totals up in the background, and answers with the old ones meanwhile.
        """
        deadline, params = time.monotonic() + wait_s, {"agentId": agent, "limit": 1} | self._dates
        with suppress(RpcError, asyncio.TimeoutError):
            while (left_s := deadline - time.monotonic()) > 0:
                usage = await asyncio.wait_for(self._connection.call("sessions.usage", params), left_s)
                if get_string(usage, "cacheStatus", "status") in ("", "fresh"):
                    return get_count(usage, "totals", "totalTokens")
                await asyncio.sleep(0.3)
        return None


def _add_end_times(stored: list[Json], points: list[Json]) -> None:
    """Add the calls' end times, which 2026.5.22 gives only in its usage series, for sessions of up to 200 calls."""
    ends = sorted((point["timestamp"], get_count(point, "totalTokens")) for point in points if get_timestamp(point))
    for row in (row for row in stored if row.get("role") == "assistant"):
        index = bisect_right(ends, (row["timestamp"], -1))
        if index < len(ends) and ends[index][1] == get_count(row, "usage", "totalTokens"):
            row["__openclaw"] = get_dict(row, "__openclaw") | {"recordTimestampMs": ends[index][0]}
