"""Watch the gateway, and turn the benchmark's own sessions into records. Other sessions' events are dropped."""

import asyncio
import time
from collections.abc import Callable

from ..base.shapes import Json, rows, string
from .client import Connection
from .folding import Observation, fold
from .trace import Trace, stream_of

# How long 2026.5.22 may take to begin a fallback attempt after it reported an error.
_FALLBACK_GRACE_S = 15.0
_MAX_MESSAGES = 20_000


class Recorder:
    def __init__(self, connection: Connection, count_tokens: Callable[[str], int]) -> None:
        self.connection = connection
        self._count_tokens = count_tokens
        self._traces: dict[str, Trace] = {}
        self._changed: asyncio.Future[None] | None = None
        self._disturbed = False
        # Sessions that belong to the benchmark although they are not being timed.
        self.own_sessions: set[str] = set()

    async def subscribe(self) -> None:
        self.connection.listeners.append(self._on_event)
        await self.connection.call("sessions.subscribe")

    def watch(self, trace: Trace) -> Trace:
        self._traces[trace.key] = trace
        self.own_sessions.add(trace.key)
        self._disturbed = False
        return trace

    def _on_event(self, event: str, payload: Json) -> None:
        key, stream = string(payload, "sessionKey"), stream_of(event, payload)
        if trace := self._traces.get(key):
            trace.feed(event, payload)
            if stream == "lifecycle":
                self.wake()
        elif key and stream and key not in self.own_sessions:
            self._disturbed = True

    def wake(self) -> None:
        if self._changed and not self._changed.done():
            self._changed.set_result(None)

    async def finish(self, trace: Trace, timeout_s: float, failure: Callable[[], str] = str) -> Observation:
        """Wait for the end of a watched run. `failure` reports one that was refused without any event."""
        began = time.monotonic()
        try:
            ended = await self._ends(trace, began + timeout_s, failure)
        finally:
            del self._traces[trace.key]
        gave_up_after_ms = None if ended else (time.monotonic() - began) * 1000
        disturbed, messages = self._disturbed, await self.messages(trace.key)
        seen = fold(trace, messages, self._count_tokens, gave_up_after_ms=gave_up_after_ms, failure=failure())
        if disturbed:
            seen.turn.marks.append("other_activity")
        return seen

    async def _ends(self, trace: Trace, deadline: float, failure: Callable[[], str]) -> bool:
        while not failure() and (trace.ending is None or trace.may_fall_back):
            self._changed = asyncio.get_running_loop().create_future()
            wait_s = _FALLBACK_GRACE_S if trace.may_fall_back else deadline - time.monotonic()
            if not await self.connection.until(self._changed, wait_s):
                return trace.ending is not None
        return True

    async def messages(self, key: str) -> list[Json]:
        return rows(await self.connection.ask("sessions.get", {"key": key, "limit": _MAX_MESSAGES}), "messages")
