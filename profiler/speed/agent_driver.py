"""The driver of `clawprof start` and `next`. The agent spawns each test, and we only watch or abort it."""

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
from ..openclaw.benchmark_marks import LABEL_PREFIX
from ..openclaw.events.live_usage import estimate_live_usage
from ..openclaw.events.messages import decode_messages
from ..openclaw.events.past_turns import build_past_turns
from ..openclaw.events.turn_builder import Observation
from ..openclaw.rpc import client, sessions, transcripts
from ..openclaw.rpc.identity import STOPPER
from ..openclaw.rpc.recorder import Recorder
from ..openclaw.rpc.spawns import Spawn, SpawnTracker
from ..openclaw.rpc.turn_request import TurnRequest
from .measurement import initial_context, overlap
from .plan import BenchmarkPlan
from .preflight import Preflight

_MAX_ATTEMPTS = 3
# The agent's own model call may take as long as a test's.
_MIN_AGENT_WAIT_S = 20
_SPAWN_TIMEOUT_S = 120


class AgentDriver:
    name: Literal["terminal", "agent"] = "agent"

    def __init__(self, worker: DetachedWorker, plan: BenchmarkPlan) -> None:
        self._worker, self._plan = worker, plan
        self._started_ms = time.time() * 1000
        self.chat_calls: list[ModelCall] = []
        self.chat_prep_ms: float | None = None
        self.unstopped_sessions: set[str] = set()  # The tests that should have been stopped, and may still be running.
        self._has_read_chat = False
        self._abort_connection: asyncio.Task[client.Connection] | None = None
        self._connections = AsyncExitStack()

    @property
    def chat_key(self) -> str:
        return self._parent.parent_key

    @property
    def chat_tokens(self) -> int:
        before_start = 2 * self._chat_prompt_tokens  # It has read the skill, and called `start`.
        return before_start + estimate_live_usage(self._parent.parent_trace, self._chat_prompt_tokens).tokens

    @property
    def is_slow_to_stop(self) -> bool:
        return not self._facts.release.lets_others_abort

    def prepare_to_stop(self) -> None:
        """Start to open a connection that may abort turns.

        This is put off until it is needed, so that a run that aborts no test pairs no device with write access.
        """
        if self._abort_connection is None:
            connecting = client.connect(self._recorder.connection.endpoint, STOPPER)
            self._abort_connection = asyncio.create_task(self._connections.enter_async_context(connecting))

    async def stop_turn(self, key: str) -> None:
        self.prepare_to_stop()
        assert self._abort_connection
        trace = self._recorder.get_trace(key)
        try:
            await sessions.stop_subagent(await self._abort_connection, key)
        except ClawprofError as error:
            # A busy gateway lists a run as active long after its last event.
            if trace is None or trace.end_event is None:
                self.unstopped_sessions.add(key)
                raise Unavailable("cannot_abort") from error
        self.unstopped_sessions.discard(key)

    def attach(self, recorder: Recorder, preflight: Preflight) -> None:
        self._recorder, self._facts = recorder, preflight.facts
        if policy := self._facts.find_withheld_tools(self._facts.model, subagent=False).get("sessions_spawn"):
            raise Unavailable("spawn_not_allowed", policy=policy)
        self._chat_prompt_tokens = max(preflight.prompt_tokens, self._facts.active_chat_tokens)
        self._parent = SpawnTracker(recorder, LABEL_PREFIX + self._plan.run_id)

    async def run_turn(self, request: TurnRequest) -> Observation:
        if self.unstopped_sessions:  # A test that timed out is still running, and would slow this one down.
            raise Unavailable("cannot_abort")
        altered: list[str] = []
        for attempt in range(_MAX_ATTEMPTS):
            # A label can be used only once.
            relabelled = replace(request, label=f"{request.label}-{attempt + 1}") if attempt else request
            spawn = await self._request_spawn(relabelled.build_spawn_arguments(self._facts.release), altered)
            observation = await self._recorder.wait_for_turn(spawn.trace, request.timeout_s) if spawn.trace else None
            altered = spawn.find_altered_arguments(observation.task if observation else "")
            if observation and not altered:
                spawned_at = observation.spawned_at
                parent_calls = self._parent.list_model_calls(spawned_at + observation.turn.end_ms)
                overlap.record_parent_calls(
                    observation.turn, [(a - spawned_at, b - spawned_at) for a, b in parent_calls]
                )
                await self._fetch_chat_measurements()
                return observation
            if not altered and attempt:
                raise Unavailable("spawn_refused")
        raise Unavailable("spawn_altered", arguments=", ".join(altered))

    async def _request_spawn(self, arguments: Json, altered: list[str]) -> Spawn:
        connection, spawn = self._recorder.connection, self._parent.expect(arguments)
        self._worker.ask_for_spawn(arguments, altered)
        while not await connection.wait_for(spawn.attempted, 1):
            if self._worker.read_unattended_s() > max(self._plan.timeout_s, _MIN_AGENT_WAIT_S):
                raise Unavailable("abandoned")
        self._worker.report_working()
        if not await connection.wait_for(spawn.settled, _SPAWN_TIMEOUT_S):
            raise Unavailable("spawn_refused")
        return spawn

    async def _fetch_chat_measurements(self) -> None:
        """Fetch the chat's prompt size and preparation time, once and early, while a fresh chat is still short."""
        if self._has_read_chat:
            return
        self._has_read_chat = True
        connection, facts = self._recorder.connection, self._facts
        rows = await initial_context.fetch_recent_rows(connection, self.chat_key)
        fresh = initial_context.select_if_fresh(decode_messages(rows), self._started_ms)
        self.chat_calls = initial_context.extract_calls(fresh)
        if fresh and not facts.uses_own_runtime and (prompt := calling_runtime.read_first_prompt_tokens()):
            self.chat_calls = [ModelCall(start_ms=0, end_ms=0, input_tokens=prompt)]
        transcript = await transcripts.load_transcript(connection, self.chat_key, rows, facts.runtime)
        turns = [past for past in build_past_turns(self.chat_key, transcript) if past.at <= self._started_ms]
        # A gateway's first turn is slow for reasons of its own, however long after its start it comes.
        gateway_started_ms = self._started_ms - (facts.uptime_s or 0) * 1000
        is_warm = max([facts.last_turn_ended_at or 0, *(past.at for past in turns[:-1])]) > gateway_started_ms
        if turns and turns[-1].prep_known and is_warm:  # The last turn is the one that asked for this run.
            self.chat_prep_ms = turns[-1].turn.prep_ms

    async def close(self) -> bool:
        if self._abort_connection:
            await asyncio.gather(self._abort_connection, return_exceptions=True)
        await self._connections.aclose()
        return True  # OpenClaw archives finished subagents by itself.
