"""Watch the gateway, and turn the benchmark's own sessions into records. Other sessions' events are dropped."""

import asyncio
import time
from collections.abc import Callable

from ..base.shapes import Json, rows, string
from .client import Connection
from .folding import Observation, fold
from .gaps import answered_at
from .trace import Trace, stream_of

# How long 2026.5.22 may take to begin a fallback attempt after it reported an error.
_FALLBACK_GRACE_S = 15.0
# After so long without an event, the transcript is asked whether the turn is over.
_SILENCE_S = 15.0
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
        finished = string(trace.ending and trace.ending[1], "phase") == "end"
        disturbed, messages = self._disturbed, await self.messages(trace.key, needed=finished)
        seen = fold(trace, messages, self._count_tokens, gave_up_after_ms=gave_up_after_ms, failure=failure())
        if disturbed:
            seen.turn.marks.append("other_activity")
        return seen

    async def _ends(self, trace: Trace, deadline: float, failure: Callable[[], str]) -> bool:
        was_answered = False
        while not failure() and (trace.ending is None or trace.may_fall_back):
            self._changed = asyncio.get_running_loop().create_future()
            heard = trace.latest
            wait_s = _FALLBACK_GRACE_S if trace.may_fall_back else min(deadline - time.monotonic(), _SILENCE_S)
            if await self.connection.until(self._changed, wait_s):
                continue
            if trace.ending or time.monotonic() >= deadline:
                return trace.ending is not None
            answered = trace.latest == heard and answered_at(trace, await self.messages(trace.key))
            if answered and was_answered:  # Its last event is not going to come.
                break
            was_answered = bool(answered)
        return True

    async def messages(self, key: str, *, needed: bool = False) -> list[Json]:
        """A turn that failed early may have no session. For one that did not, a refusal is no fault of the model's."""
        request = self.connection.call if needed else self.connection.ask
        return rows(await request("sessions.get", {"key": key, "limit": _MAX_MESSAGES}), "messages")
