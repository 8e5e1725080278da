"""`clawprof start` and `next`: the agent spawns each test, and we only watch."""

import time
from dataclasses import replace
from typing import Literal

from ..base.problems import Unavailable
from ..base.shapes import Json
from ..jobs.worker import Worker
from ..openclaw import transcript
from ..openclaw.assignment import LABEL_PREFIX, Assignment
from ..openclaw.folding import Observation
from ..openclaw.recorder import Recorder
from ..openclaw.spawns import Parent, Spawn
from . import context, overlap
from .plan import Plan
from .preflight import Preflight

_MAX_ATTEMPTS = 3
# The agent's own model call may take as long as a test's.
_MIN_PATIENCE_S = 20
_SETTLE_TIMEOUT_S = 120


class AgentDriver:
    name: Literal["terminal", "agent"] = "agent"

    def __init__(self, worker: Worker, plan: Plan) -> None:
        self._worker, self._plan = worker, plan
        self._began_ms = time.time() * 1000
        self.context_tokens: int | None = None
        self.chat_prep_ms: float | None = None
        self._looked = False

    @property
    def chat(self) -> str:
        return self._parent.key

    def attach(self, recorder: Recorder, preflight: Preflight) -> None:
        if not preflight.facts.can_spawn:
            raise Unavailable("spawn_not_allowed")
        self._recorder, self._release = recorder, preflight.facts.release
        self._parent = Parent(recorder, LABEL_PREFIX + self._plan.run_id)

    async def perform(self, assignment: Assignment) -> Observation:
        altered: list[str] = []
        for attempt in range(_MAX_ATTEMPTS):
            # A label can be used only once.
            again = replace(assignment, label=f"{assignment.label}-{attempt + 1}") if attempt else assignment
            spawn = await self._have_spawned(again.spawn_arguments(self._release), altered)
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
        messages = await context.recent_messages(self._recorder.connection, self.chat)
        self.context_tokens = context.first_call(messages, self._began_ms)
        turns = [past for past in transcript.turns(self.chat, messages, self._release) if past.at <= self._began_ms]
        if turns and turns[-1].prep_known:  # The turn that asked for this run.
            self.chat_prep_ms = turns[-1].turn.prep_ms

    async def close(self) -> bool:
        return True  # The recorder only reads. OpenClaw archives finished subagents by itself.
