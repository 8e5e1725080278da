"""Stop a watched turn before it spends more than it may. OpenClaw itself lets a model call tools without end."""

import asyncio
from typing import Protocol

from ...core.errors import ClawprofError
from ..events.live_usage import live_usage
from ..events.stream import SessionEvent, ToolEnded, ToolEvent
from ..events.trace import Trace
from .recorder import Recorder

# The next request races the abort, so the turn is stopped while there is room for this many.
_REQUESTS_IN_HAND = 2


class Stopper(Protocol):
    def get_ready(self) -> None:
        """A turn may soon have to be stopped."""

    async def stop_turn(self, key: str) -> None: ...


class TurnGuard:
    """For the one turn that the recorder watches, with the subagents that it spawns. Use as a context manager."""

    def __init__(self, recorder: Recorder, stopper: Stopper, allowance: float, first_prompt_tokens: int) -> None:
        self._recorder, self._stopper = recorder, stopper
        self._allowance, self._first_prompt_tokens = allowance, first_prompt_tokens
        self._traces: dict[str, Trace] = {}
        self._stops: dict[str, asyncio.Task[None]] = {}
        self.tripped = False

    async def __aenter__(self) -> "TurnGuard":
        self._recorder.listeners.append(self._on_notice)
        return self

    async def __aexit__(self, *_: object) -> None:
        """Nothing that the turn began goes on after it, however the wait for it ended."""
        self._recorder.listeners.remove(self._on_notice)
        self._stop_all()
        await asyncio.gather(*self._stops.values(), return_exceptions=True)

    @property
    def tokens(self) -> int:
        return sum(live_usage(trace, self._first_prompt_tokens).tokens for trace in self._traces.values())

    def _on_notice(self, notice: SessionEvent) -> None:
        if not (trace := self._recorder.watched(notice.session) or self._traces.get(notice.session)):
            return
        self._traces[trace.key] = trace
        trace.add(event := notice.event)
        if isinstance(event, ToolEnded) and event.child_session:
            self._traces.setdefault(event.child_session, Trace(event.child_session))
        if isinstance(event, ToolEvent):
            self._check(trace)

    def _check(self, trace: Trace) -> None:
        foreseen = self.tokens + _REQUESTS_IN_HAND * live_usage(trace, self._first_prompt_tokens).next_prompt_tokens
        if foreseen > self._allowance * 0.6:
            self._stopper.get_ready()
        if foreseen > self._allowance:
            self.tripped = True
            self._stop_all()

    def _stop_all(self) -> None:
        for key, trace in self._traces.items():
            if trace.ending is None and (key not in self._stops or self._stops[key].done()):
                self._stops[key] = asyncio.create_task(self._stop(key))

    async def _stop(self, key: str) -> None:
        try:
            await self._stopper.stop_turn(key)
        except ClawprofError as problem:
            self._recorder.give_up(problem)
