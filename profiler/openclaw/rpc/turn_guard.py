"""Stop a watched turn before it spends more than it may. OpenClaw itself lets a model call tools without end."""

import asyncio
from typing import Protocol

from ...core.errors import ClawprofError
from ..events.live_usage import estimate_live_usage
from ..events.stream import SessionEvent, ToolEnded, ToolEvent
from ..events.trace import Trace
from .recorder import Recorder

# The next request races the abort, so the turn is stopped while the allowance still covers this many requests.
_RESERVED_REQUESTS = 2


class Stopper(Protocol):
    @property
    def is_slow_to_stop(self) -> bool:
        """Whether a stop takes several calls, so that it has to begin earlier."""

    def prepare_to_stop(self) -> None:
        """Prepare to stop a turn soon."""

    async def stop_turn(self, key: str) -> None: ...


class TurnGuard:
    """Limits the tokens of the turn that the recorder watches, and of its subagents. Use it as a context manager."""

    def __init__(self, recorder: Recorder, stopper: Stopper, allowance: float, first_prompt_tokens: int) -> None:
        self._recorder, self._stopper = recorder, stopper
        self._allowance, self._first_prompt_tokens = allowance, first_prompt_tokens
        self._traces: dict[str, Trace] = {}
        self._stops: dict[str, asyncio.Task[None]] = {}
        self.limit_reached = False

    async def __aenter__(self) -> "TurnGuard":
        self._recorder.listeners.append(self._on_session_event)
        return self

    async def __aexit__(self, *_: object) -> None:
        """Stop all that the turn started, however the wait for it ended."""
        self._recorder.listeners.remove(self._on_session_event)
        self._stop_all()
        await asyncio.gather(*self._stops.values(), return_exceptions=True)

    @property
    def tokens(self) -> int:
        return sum(estimate_live_usage(trace, self._first_prompt_tokens).tokens for trace in self._traces.values())

    def _on_session_event(self, session_event: SessionEvent) -> None:
        if not (trace := self._recorder.get_trace(session_event.session) or self._traces.get(session_event.session)):
            return
        self._traces[trace.key] = trace
        trace.add(event := session_event.event)
        if isinstance(event, ToolEnded) and event.child_session:
            self._traces.setdefault(event.child_session, Trace(event.child_session))
        if isinstance(event, ToolEvent):
            self._check(trace)

    def _check(self, trace: Trace) -> None:
        requests = _RESERVED_REQUESTS * (2 if self._stopper.is_slow_to_stop else 1)
        projected = self.tokens + requests * estimate_live_usage(trace, self._first_prompt_tokens).next_prompt_tokens
        if projected > self._allowance * 0.6:
            self._stopper.prepare_to_stop()
        if projected > self._allowance:
            self.limit_reached = True
            self._stop_all()

    def _stop_all(self) -> None:
        for key, trace in self._traces.items():
            if trace.end_event is None and (key not in self._stops or self._stops[key].done()):
                self._stops[key] = asyncio.create_task(self._stop(key))

    async def _stop(self, key: str) -> None:
        try:
            await self._stopper.stop_turn(key)
        except ClawprofError as error:
            self._recorder.fail_wait(error)
