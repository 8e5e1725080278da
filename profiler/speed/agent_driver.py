"""`clawprof start` and `next`: the agent spawns each test, and we watch. We only ever act to abort one."""

import asyncio
import time
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Literal

from ..core.errors import ClawprofError, Unavailable
from ..core.json_access import Json
from ..core.turn import ModelCall
from ..jobs.detached_worker import DetachedWorker
from ..openclaw import calling_runtime
from ..openclaw.events.live_usage import live_usage
from ..openclaw.events.messages import decode_messages
from ..openclaw.events.past_turns import past_turns
from ..openclaw.events.turn_builder import Observation
from ..openclaw.rpc import client, sessions, transcripts
from ..openclaw.rpc.identity import STOPPER
from ..openclaw.rpc.recorder import Recorder
from ..openclaw.rpc.spawns import Spawn, SpawnTracker
from ..openclaw.rpc.turn_request import LABEL_PREFIX, TurnRequest
from .measurement import initial_context, overlap
from .plan import BenchmarkPlan
from .preflight import Preflight

_MAX_ATTEMPTS = 3
# The agent's own model call may take as long as a test's.
_MIN_PATIENCE_S = 20
_SETTLE_TIMEOUT_S = 120


class AgentDriver:
    name: Literal["terminal", "agent"] = "agent"

    def __init__(self, worker: DetachedWorker, plan: BenchmarkPlan) -> None:
        self._worker, self._plan = worker, plan
        self._began_ms = time.time() * 1000
        self.chat_calls: list[ModelCall] = []
        self.chat_prep_ms: float | None = None
        self._looked = False
        self._stopper: asyncio.Task[client.Connection] | None = None
        self._connections = AsyncExitStack()

    @property
    def chat(self) -> str:
        return self._parent.key

    @property
    def chat_tokens(self) -> int:
        before_start = 2 * self._chat_prompt_tokens  # It has read the skill, and called `start`.
        return before_start + live_usage(self._parent.trace, self._chat_prompt_tokens).tokens

    def get_ready(self) -> None:
        """A run in which no test has to be aborted pairs no device that can write."""
        if self._stopper is None:
            connecting = client.connect(self._recorder.connection.endpoint, STOPPER)
            self._stopper = asyncio.create_task(self._connections.enter_async_context(connecting))

    async def stop_turn(self, key: str) -> None:
        self.get_ready()
        assert self._stopper
        try:
            await sessions.abort(await self._stopper, key)
        except ClawprofError as problem:
            raise Unavailable("cannot_abort") from problem

    def attach(self, recorder: Recorder, preflight: Preflight) -> None:
        self._recorder, self._facts = recorder, preflight.facts
        if policy := self._facts.withheld(self._facts.model, subagent=False).get("sessions_spawn"):
            raise Unavailable("spawn_not_allowed", policy=policy)
        self._chat_prompt_tokens = max(preflight.prompt_tokens, self._facts.active_chat_tokens)
        self._parent = SpawnTracker(recorder, LABEL_PREFIX + self._plan.run_id)

    async def perform(self, assignment: TurnRequest) -> Observation:
        altered: list[str] = []
        for attempt in range(_MAX_ATTEMPTS):
            # A label can be used only once.
            again = replace(assignment, label=f"{assignment.label}-{attempt + 1}") if attempt else assignment
            spawn = await self._have_spawned(again.spawn_arguments(self._facts.release), altered)
            seen = await self._recorder.finish(spawn.trace, assignment.timeout_s) if spawn.trace else None
            altered = spawn.altered(seen.task if seen else "")
            if seen and not altered:
                rivals = self._parent.model_calls(seen.spawned_at + seen.turn.end_ms)
                overlap.note_rivals(seen.turn, [(a - seen.spawned_at, b - seen.spawned_at) for a, b in rivals])
                await self._look_at_chat()
                return seen
            if not altered and attempt:
                raise Unavailable("spawn_refused")
        raise Unavailable("spawn_altered", arguments=", ".join(altered))

    async def _have_spawned(self, arguments: Json, altered: list[str]) -> Spawn:
        connection, spawn = self._recorder.connection, self._parent.expect(arguments)
        self._worker.ask_for_spawn(arguments, altered)
        while not await connection.until(spawn.attempted, 1):
            if self._worker.unattended_s() > max(self._plan.timeout_s, _MIN_PATIENCE_S):
                raise Unavailable("abandoned")
        self._worker.report_working()
        if not await connection.until(spawn.settled, _SETTLE_TIMEOUT_S):
            raise Unavailable("spawn_refused")
        return spawn

    async def _look_at_chat(self) -> None:
        """Once, early, while a fresh chat is still short."""
        if self._looked:
            return
        self._looked = True
        connection, facts = self._recorder.connection, self._facts
        stored = await initial_context.recent_rows(connection, self.chat)
        fresh = initial_context.since_fresh_start(decode_messages(stored), self._began_ms)
        self.chat_calls = initial_context.stored_calls(fresh)
        if fresh and not facts.own_runtime and (prompt := calling_runtime.first_prompt_tokens()):
            self.chat_calls = [ModelCall(start_ms=0, end_ms=0, input_tokens=prompt)]
        transcript = await transcripts.complete(connection, self.chat, stored, facts.runtime)
        turns = [past for past in past_turns(self.chat, transcript) if past.at <= self._began_ms]
        # A gateway's first turn is slow for reasons of its own, however long after its start it comes.
        started_at = self._began_ms - (facts.uptime_s or 0) * 1000
        warm = max([facts.last_turn_ended_at or 0, *(past.at for past in turns[:-1])]) > started_at
        if turns and turns[-1].prep_known and warm:  # The turn that asked for this run.
            self.chat_prep_ms = turns[-1].turn.prep_ms

    async def close(self) -> bool:
        if self._stopper:
            await asyncio.gather(self._stopper, return_exceptions=True)
        await self._connections.aclose()
        return True  # OpenClaw archives finished subagents by itself.
