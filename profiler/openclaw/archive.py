"""Read past sessions through the gateway, one call at a time and with a rest after each."""

import asyncio
import time
from bisect import bisect_right
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from pathlib import PurePosixPath

from pydantic import ValidationError

from ..base.shapes import Json, count, number, rows, string, table
from ..results.schema import Heartbeat
from . import facts, heartbeat, transcript
from .assignment import OWN_LABEL
from .client import Connection, Refused
from .messages import is_model_call
from .settings import Knobs
from .trace import text_of
from .transcript import Compaction, PastTurn, Spend, moment

_PAGE = 100
# The second is asked for only where the first does not reach back far enough.
_MESSAGE_LIMITS = (200, 1500)
_MAX_USAGE_ROWS = 500
_REST_SHARE = 0.25


@dataclass(frozen=True)
class Inventory:
    """What the gateway has now."""

    knobs: Knobs
    heartbeat: Heartbeat | None
    skill_folders: dict[str, str]


@dataclass(frozen=True)
class PastSession:
    turns: list[PastTurn] = field(default_factory=list)
    compactions: list[Compaction] = field(default_factory=list)
    # From before a reset, or too far back: OpenClaw gives only the tokens and the cost of these.
    earlier: list[Spend] = field(default_factory=list)
    damaged: bool = False


async def inventory(connection: Connection, agent: str | None) -> Inventory:
    agent, _ = await facts.find_agent(connection, agent)
    skills = facts.visible_skills(await connection.ask("skills.status", {"agentId": agent}))
    return Inventory(
        Knobs(connection.release, tuple(await facts.confirmed_settings(connection))),
        heartbeat.schedule(agent, await facts.configuration(connection), await connection.ask("status")),
        {string(s, "name"): PurePosixPath(string(s, "filePath").replace("\\", "/")).parent.name for s in skills},
    )


class Archive:
    def __init__(
        self, connection: Connection, agent: str | None, since_ms: float, is_test: Callable[[str], bool]
    ) -> None:
        """`is_test` knows the benchmark's own prompts, whose sessions are left out."""
        self._connection, self._since_ms, self._is_test = connection, since_ms, is_test
        self._scope = {"agentId": agent} if agent else {}
        self.total: int | None = None
        self.incomplete = False  # More transcripts had been replaced than were listed.

    async def _call(self, method: str, params: Json) -> Json:
        began = time.monotonic()
        try:
            return await self._connection.call(method, params)
        finally:
            await asyncio.sleep((time.monotonic() - began) * _REST_SHARE)

    async def sessions(self) -> AsyncIterator[PastSession]:
        listed = await self._list()
        replaced = await self._replaced(listed)
        self.total = len(listed) + len(replaced)
        for key, (has_spent, ours) in listed.items():
            try:
                yield PastSession() if ours else await self._read(key, has_spent)
            except (Refused, ValidationError):
                yield PastSession(damaged=True)
        for key in replaced:
            try:
                yield PastSession(earlier=await self._spends(key, float("inf")))
            except (Refused, ValidationError):
                yield PastSession(damaged=True)

    async def _list(self) -> dict[str, tuple[bool, bool]]:
        """For each session: whether it has used tokens, and whether it is the benchmark's."""
        minutes = int((time.time() * 1000 - self._since_ms) / 60_000) + 1
        wanted = {"activeMinutes": minutes, "includeGlobal": True, "includeUnknown": True, "limit": _PAGE}
        wanted_too = {"archived": "all"} if self._connection.release.stores_in_sqlite else {}
        found: dict[str, tuple[bool, bool]] = {}
        offset = 0
        while True:
            page = await self._call("sessions.list", self._scope | wanted | wanted_too | {"offset": offset})
            for row in rows(page, "sessions"):
                found[string(row, "key")] = (count(row, "totalTokens") > 0, bool(OWN_LABEL.match(string(row, "label"))))
            if not page.get("hasMore") or count(page, "nextOffset") <= offset:
                return found
            offset = count(page, "nextOffset")

    async def _replaced(self, listed: dict[str, tuple[bool, bool]]) -> list[str]:
        """Before 2026.8.1 a reset, by default daily, leaves a transcript that only the usage call lists."""
        if self._connection.release.stores_in_sqlite:
            return []
        start = datetime.fromtimestamp(self._since_ms / 1000, timezone.utc)
        dates = {"startDate": f"{start:%Y-%m-%d}", "endDate": f"{datetime.now(timezone.utc) + timedelta(1):%Y-%m-%d}"}
        agents = [string(row, "id") for row in rows(await self._call("agents.list", {}), "agents")]
        keys = []
        for scope in [self._scope] if self._scope else [{"agentId": agent} for agent in agents]:
            try:
                usage = await self._call("sessions.usage", scope | dates | {"limit": _MAX_USAGE_ROWS})
            except Refused:
                usage, self.incomplete = {}, True
            keys += [key for row in rows(usage, "sessions") if (key := string(row, "key")) not in listed]
            self.incomplete |= len(rows(usage, "sessions")) >= _MAX_USAGE_ROWS
        return keys

    async def _read(self, key: str, has_spent: bool) -> PastSession:
        messages: list[Json] = []
        for limit in _MESSAGE_LIMITS:
            stored = rows(await self._call("sessions.get", {"key": key, "limit": limit}), "messages")
            messages = [message for message in stored if moment(message)]
            if len(stored) < limit or not messages or messages[0]["timestamp"] < self._since_ms:
                break
        if not messages:
            return PastSession(damaged=has_spent or bool(stored))
        if self._is_test(text_of(messages[0])):
            return PastSession()
        if any(is_model_call(message) and not transcript.written_at(message) for message in messages):
            with suppress(Refused):  # Its turns then count as untimed.
                _add_end_times(messages, rows(await self._call("sessions.usage.timeseries", {"key": key}), "points"))
        first = messages[0]
        has_earlier = string(first, "__openclaw", "kind") == "reset" or count(first, "__openclaw", "seq") > 1
        before = first["timestamp"] if has_earlier else 0
        return PastSession(
            [past for past in transcript.turns(key, messages, self._connection.release) if past.at >= self._since_ms],
            [done for done in transcript.compactions(messages) if done.at >= self._since_ms],
            await self._spends(key, before) if before > self._since_ms else [],
        )

    async def _spends(self, key: str, before_ms: float) -> list[Spend]:
        """Each is put down to whatever opened the turn that it lies in."""
        series = rows(await self._call("sessions.usage.timeseries", {"key": key}), "points")
        points = [point for point in series if self._since_ms <= (moment(point) or 0) < before_ms]
        if not points:
            return []
        log = rows(await self._call("sessions.usage.logs", {"key": key, "limit": 1000}), "logs")
        asked = [row for row in log if row.get("role") == "user" and moment(row)]
        if asked and self._is_test(text_of(asked[0])):
            return []
        times = [row["timestamp"] for row in asked]
        origins = [transcript.origin_of(key), *(transcript.origin_of(key, text_of(row)) for row in asked)]
        return [
            transcript.spend(p["timestamp"], origins[bisect_right(times, p["timestamp"])], p, number(p, "cost"))
            for p in points
        ]


def _add_end_times(messages: list[Json], points: list[Json]) -> None:
    """2026.5.22 gives a model call's end only in its usage series, and only for a session of up to 200 calls."""
    ends = sorted((point["timestamp"], count(point, "totalTokens")) for point in points if moment(point))
    for message in filter(is_model_call, messages):
        index = bisect_right(ends, (message["timestamp"], -1))
        if index < len(ends) and ends[index][1] == count(message, "usage", "totalTokens"):
            message["__openclaw"] = table(message, "__openclaw") | {"recordTimestampMs": ends[index][0]}
