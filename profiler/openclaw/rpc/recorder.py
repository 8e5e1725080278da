"""Watch the gateway, and turn the benchmark's own sessions into records. Other sessions' events are dropped."""

import asyncio
import time
from collections.abc import Callable

from ...core.errors import ClawprofError
from ...core.json_access import Json
from ..events.messages import OWN_RUNTIME, decode_messages
from ..events.missing_events import find_final_reply_time
from ..events.stream import Lifecycle, SessionEvent, decode_event
from ..events.trace import Trace
from ..events.turn_builder import Observation, build_turn
from . import transcripts
from .client import Connection

# How long 2026.5.22 may take to begin a fallback attempt after it reported an error.
_FALLBACK_GRACE_S = 15.0
# After this long without an event, the transcript is checked to see whether the turn is over.
_SILENCE_S = 15.0


class Recorder:
    def __init__(self, connection: Connection, count_tokens: Callable[[str], int], runtime: str = OWN_RUNTIME) -> None:
        self.connection, self._runtime = connection, runtime
        self._count_tokens = count_tokens
        self._traces: dict[str, Trace] = {}
        self._changed: asyncio.Future[None] | None = None
        self._saw_other_activity = False
        self._error: ClawprofError | None = None
        # Sessions that belong to the benchmark although they are not being timed.
        self.own_sessions: set[str] = set()
        self.runtime_sessions: set[str] = set()  # Another runtime's ids for the watched sessions.
        # Listeners get an event before the traces do, so that the event which identifies a child reaches its trace.
        self.listeners: list[Callable[[SessionEvent], None]] = []

    async def subscribe(self) -> None:
        self.connection.listeners.append(self._on_event)
        await self.connection.call("sessions.subscribe")

    def watch(self, trace: Trace) -> Trace:
        self._traces[trace.key] = trace
        self.own_sessions.add(trace.key)
        self._saw_other_activity, self._error = False, None
        return trace

    def get_trace(self, key: str) -> Trace | None:
        return self._traces.get(key)

    def fail_wait(self, error: ClawprofError) -> None:
        """End the wait for the watched turn with this error."""
        self._error = error
        self.wake()

    def _on_event(self, event: str, payload: Json) -> None:
        session_event = decode_event(event, payload)
        for listener in self.listeners:
            listener(session_event)
        if trace := self._traces.get(session_event.session):
            trace.add(session_event.event)
            if isinstance(session_event.event, Lifecycle):
                self.wake()
        elif session_event.session and session_event.is_work and session_event.session not in self.own_sessions:
            self._saw_other_activity = True

    def wake(self) -> None:
        if self._changed and not self._changed.done():
            self._changed.set_result(None)

    async def wait_for_turn(self, trace: Trace, timeout_s: float, failure: Callable[[], str] = str) -> Observation:
        """Wait for the end of a watched run. `failure` reports one that was refused without any event."""
        began = time.monotonic()
        try:
            ended = await self._wait_for_end(trace, began + timeout_s, failure)
        finally:
            del self._traces[trace.key]
        gave_up_after_ms = None if ended else (time.monotonic() - began) * 1000
        finished = trace.end_event is not None and trace.end_event.phase == "end"
        saw_other_activity = self._saw_other_activity
        stored = await transcripts.fetch_rows(self.connection, trace.key, needed=finished)
        transcript = await transcripts.load_transcript(self.connection, trace.key, stored, self._runtime)
        self.runtime_sessions |= transcript.log.sessions
        observation = build_turn(
            trace, transcript, self._count_tokens, gave_up_after_ms=gave_up_after_ms, failure=failure()
        )
        if saw_other_activity:
            observation.turn.marks.append("other_activity")
        return observation

    async def _wait_for_end(self, trace: Trace, deadline: float, failure: Callable[[], str]) -> bool:
        was_answered = False
        while not failure() and (trace.end_event is None or trace.may_fall_back):
            if self._error:
                raise self._error
            self._changed = asyncio.get_running_loop().create_future()
            latest_before = trace.latest_at
            wait_s = _FALLBACK_GRACE_S if trace.may_fall_back else min(deadline - time.monotonic(), _SILENCE_S)
            if await self.connection.wait_for(self._changed, wait_s):
                continue
            if trace.end_event or time.monotonic() >= deadline:
                return trace.end_event is not None
            stored = (
                await transcripts.fetch_rows(self.connection, trace.key) if trace.latest_at == latest_before else []
            )
            answered = find_final_reply_time(trace, decode_messages(stored))
            if answered and was_answered:  # The final event was lost.
                break
            was_answered = bool(answered)
        return True
